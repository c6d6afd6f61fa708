"""The `crispflow` command. Commands import their work when they run, so that `--help` stays quick."""

from .app import main

__all__ = ["main"]
