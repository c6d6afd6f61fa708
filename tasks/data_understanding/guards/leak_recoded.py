"""Leaks that are the target under other labels."""

from collections.abc import Iterator

import numpy as np

from ....schemas.findings import Code
from ..development import Development
from .guard import Exclusion, development_guard, leak, needed_sample

RECODING_SKILL = 0.99
NUMBER_RECODING_SKILL = 0.999


@development_guard(Code.LEAK, order=10)
def recoded_targets(development: Development) -> Iterator[Exclusion]:
    needed_sample(development)
    classes = len(development.target.labels)
    for name, skill in development.skills().items():
        if skill >= (RECODING_SKILL if classes else NUMBER_RECODING_SKILL):
            values = len(np.unique(development.values(name)[~development.blank(name)]))
            if values <= (classes or len(np.unique(development.y))) and (
                classes or not development.study.facts[name].ordered
            ):
                yield leak(name, f"it is {development.target.name} under other labels")
