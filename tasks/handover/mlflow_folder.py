"""A version as a folder that `mlflow.pyfunc.load_model` opens: plain data and source code, with no pickle."""

import hashlib
import logging
import os
import re
import shutil
import warnings
from collections.abc import Iterator
from importlib import import_module
from importlib.metadata import requires, version
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from ...schemas.errors import BadInput
from ...store.bundle import read_bundle
from ...store.files import writing_to
from . import mlflow_loader

PACKAGES = ("schemas", "tables", "learners", "measures", "selection", "judging", "sql", "store")  # all that scores
NOT_FOR_SCORING = {"cyclopts", "fastapi", "httpx", "imbalanced-learn", "jinja2", "prefect", "psutil", "rich", "uvicorn"}
# What a model is loaded from. The version's other files, its reports and its holdout, hold rows of the table.
MODEL_FILES = ("model.*", "manifest.json", "brief.toml", "contract.json", "result.json", "reference.json", "probe.json")


def export_mlflow(folder: Path, path: Path) -> None:
    """`folder` is the version's. The export appears whole or not at all, and replaces nothing."""
    if not find_spec("mlflow"):
        raise BadInput("This needs MLflow. Install crispflow[mlflow].")
    if path.exists() and not (path.is_dir() and not any(path.iterdir())):
        raise BadInput(f"{path} exists, and what it holds would be lost. Give a new folder as the --output.")
    if not path.absolute().parent.is_dir():
        raise BadInput(f"Cannot write {path}: there is no folder {path.parent}.")
    model = read_bundle(folder)
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    from mlflow.models import ModelSignature
    from mlflow.pyfunc import save_model
    from mlflow.types import ParamSchema, ParamSpec

    logging.getLogger("mlflow.utils.environment").setLevel(logging.ERROR)  # it warns where pip is not installed
    types = {int: "long", bool: "boolean", str: "string"}
    parameters = [ParamSpec(name, types[type(value)], value) for name, value in mlflow_loader.PARAMETERS.items()]
    with (
        writing_to(path),
        TemporaryDirectory(prefix=".crispflow-", dir=path.absolute().parent) as temporary,
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", ".*An input example was not provided")  # it would be a row of the table
        data, draft = Path(temporary, "version"), Path(temporary, "draft")
        data.mkdir()
        for file in (file for pattern in MODEL_FILES for file in folder.glob(pattern)):
            shutil.copyfile(file, data / file.name)
        code = _copy_code(Path(temporary))
        save_model(
            str(draft),
            loader_module=f"{code.name}.tasks.handover.mlflow_loader",
            data_path=str(data),
            code_paths=[str(code)],
            # No schema for the inputs: MLflow would refuse or convert cells that the model's contract can read.
            signature=ModelSignature(params=ParamSchema(parameters)),
            pip_requirements=list(_requirements()),
            metadata={"project": model.result.name, "version": model.version, "decision": model.result.decision},
        )
        if path.exists():
            path.rmdir()
        draft.rename(path)


def _copy_code(folder: Path) -> Path:
    """Under a name made from its content, so that it never clashes with another crispflow in the same process."""
    root, here = __name__.partition(".")[0], Path(__file__).parent
    sources = {Path("tasks/handover/mlflow_loader.py"): here / "mlflow_loader.py"}
    for package in PACKAGES:
        home = Path(import_module(f"{root}.{package}").__path__[0])
        sources |= {package / file.relative_to(home): file for file in sorted(home.rglob("*.py"))}
    contents = {name: file.read_bytes() for name, file in sources.items()}
    contents |= {Path(package, "__init__.py"): b"" for package in ("", "tasks", "tasks/handover")}
    code = folder / f"{root}_{hashlib.sha256(b''.join(contents.values())).hexdigest()[:12]}"
    for name, content in contents.items():
        (code / name).parent.mkdir(parents=True, exist_ok=True)
        (code / name).write_bytes(content)
    return code


def _requirements() -> Iterator[str]:
    """The libraries that scoring needs, each at the version that it runs on here."""
    needed = (re.split(r"[^\w.-]", line)[0] for line in requires("crispflow") or () if ";" not in line)
    for name in ("mlflow-skinny", *needed):
        if name not in NOT_FOR_SCORING:
            yield f"{name}=={version(name)}"
