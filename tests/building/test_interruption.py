import os
import signal
import subprocess
import sys

import pytest

# The command as it is, but with a query of minutes, and so little memory that it spills at once.
SCRIPT = """
import sys
from crispflow.cli import main
from crispflow.tables.building import engine, events
engine.MEMORY = "40MB"
endless = "CREATE TABLE long AS SELECT hash(range) FROM range(1000000000)"
events.Events.summarise = lambda self, *_: self._engine.query(endless)
sys.exit(main(sys.argv[1:]))
"""
BRIEF = """
tables.orders = {{ source = "{}/orders.csv", key = "customer_id", time = "ordered" }}
outcome = {{ table = "orders", within = "30d" }}
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_build_says_so_and_leaves_nothing(files, tmp_path, eventually, stop):
    (tmp_path / "shop.toml").write_text(BRIEF.format(files.as_posix()))
    (spill := tmp_path / "spill").mkdir()
    with subprocess.Popen(
        [sys.executable, "-c", SCRIPT, "build", "shop.toml", "--output", "built.csv"],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(spill)},
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job would ignore it
    ) as command:
        try:
            eventually(lambda: list(spill.glob("*/*")))
            command.send_signal(stop)
            _, errors = command.communicate(timeout=30)
        finally:
            command.kill()
    assert (command.returncode, "Interrupted" in errors, "Traceback" in errors) == (130, True, False)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["shop.toml", "spill"]
