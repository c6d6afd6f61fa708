"""Guards. Each is one decorated function in a module of this package, and is found there when guards run."""

from .running import run_development_guards, run_table_guards

__all__ = ["run_development_guards", "run_table_guards"]
