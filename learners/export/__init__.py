"""A model written out as rules."""

from collections.abc import Iterable

from ...schemas.errors import BadInput
from ..features import Feature


def refuse_words(features: Iterable[Feature]) -> None:
    """Neither a database nor a reader could cut a text into words as the model does."""
    if columns := list(
        dict.fromkeys(feature["column"] for feature in features if feature["part"] in ("words", "length"))
    ):
        raise BadInput(
            f"This model reads the words in {' and '.join(columns)}, which cannot be exported. For a model that can, "
            'set deployment.export = "sql" and run again.'
        )
