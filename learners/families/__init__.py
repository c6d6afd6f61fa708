"""One module a model family. Each is found by its presence here."""

import pkgutil
from functools import cache
from importlib import import_module

from ..learner import Learner, State


@cache
def families() -> dict[str, type[Learner]]:
    """Every family by its name, which is also its module's. The baseline and the vote are among them."""
    found = (family(module.name) for module in pkgutil.iter_modules(__path__))
    return {learner.name: learner for learner in found if learner}


def family(name: str) -> type[Learner] | None:
    """Imports no other family, nor its libraries."""
    if name not in (module.name for module in pkgutil.iter_modules(__path__)):
        return None
    values = vars(import_module(f".{name}", __name__)).values()
    learners = (value for value in values if isinstance(value, type) and issubclass(value, Learner))
    return next((learner for learner in learners if vars(learner).get("name") == name), None)


def restore_learner(state: State) -> Learner:
    if (learner := family(state["family"])) is None:
        raise KeyError(state["family"])
    return learner.restore(state)
