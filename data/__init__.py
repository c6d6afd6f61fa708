"""The bundled examples: a table and a brief each. CREDITS.md says where the tables come from."""

from pathlib import Path


def examples() -> dict[str, Path]:
    """Each example's brief, by name."""
    return {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}
