"""The work, one package a phase. Each package's `steps` module holds what its flow calls."""

import os

# Prefect reads this as it is imported, which nothing of ours does before this package.
if os.environ.get("PREFECT_SERVER_ANALYTICS_ENABLED", "").lower() not in ("1", "true", "yes", "on"):
    os.environ.setdefault("DO_NOT_TRACK", "1")
# LightGBM's idle threads otherwise spin, which makes a fit many times slower whenever the cores are shared.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
