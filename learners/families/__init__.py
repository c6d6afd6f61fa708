"""One module a model family. Each is found by its presence here."""

import pkgutil
from functools import cache
from importlib import import_module

from ..learner import Learner


@cache
def families() -> dict[str, type[Learner]]:
    """Every family by its name, which is also its module's. The baseline and the vote are among them."""
    found: dict[str, type[Learner]] = {}
    for module in pkgutil.iter_modules(__path__):
        for value in vars(import_module(f".{module.name}", __name__)).values():
            if isinstance(value, type) and issubclass(value, Learner) and vars(value).get("name") == module.name:
                found[module.name] = value
    return found
