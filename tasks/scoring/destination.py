"""Score files as outputs."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from ...schemas.building import AS_OF
from ...schemas.contract import SCORE_TITLE
from ...store import Project
from ...store.batches import REJECTED
from ...store.model import StoredModel
from ...tables import name_key
from ...tables.workbook_output import LEGEND
from ..outputs import Output


def score_output(path: Path, project: Project, model: StoredModel, carry: Sequence[str]) -> Output:
    """One that was written from another workspace may be replaced too, if it has no column that would be lost."""
    copied = {name_key(name) for name in (*model.contract.carried(), *carry, AS_OF, "rank")}

    def looks_ours(file: Path) -> bool:
        titles = [str(title) for title in _titles(file)]
        others = {name_key(title.removeprefix("input_")) for title in titles if not SCORE_TITLE.fullmatch(title)}
        return file.name.endswith(REJECTED) or (titles[-2:] == ["warnings", "model_version"] and others <= copied)

    return Output(path, "score", project.folder.absolute().parent, looks_ours)


def score_files(project: Project, digests: Iterable[str]) -> list[Path]:
    """The champion's scores of those batches, and the notes on any that were rejected."""
    folder = project.folder / "scores"
    return [path for digest in digests for end in (".csv", REJECTED) for path in folder.glob(f"*-{digest}{end}")]


def _titles(path: Path) -> list[str]:
    """No titles for a file that we cannot have written, such as a workbook that has gained a sheet."""
    try:
        match Path(path.name.lower().removesuffix(".gz")).suffix:
            case ".parquet":
                from pyarrow.parquet import read_schema

                return read_schema(path).names
            case ".xlsx":
                sheets = pd.read_excel(path, sheet_name=None, nrows=0, engine="openpyxl")
                [sheet] = (sheet for name, sheet in sheets.items() if name != LEGEND)
                return list(sheet)
            case ".jsonl" | ".ndjson":
                return list(pd.read_json(path, lines=True, nrows=1))
            case suffix:
                return list(pd.read_csv(path, sep="\t" if suffix == ".tsv" else ",", nrows=0))
    except Exception:  # each reader has errors of its own, and they all mean the same here
        return []
