"""A version's files: writing them, and reading them back only if they are whole."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.metadata import version as installed
from pathlib import Path
from platform import python_version

from ..learners.predictor import Predictor
from ..schemas.brief import Brief
from ..schemas.brief_file import build_brief, to_toml
from ..schemas.contract import Contract
from ..schemas.errors import BadInput
from ..schemas.monitoring import Reference
from ..schemas.results import RunResult
from . import format1, plain_state
from .files import unfinished, write_durably
from .fingerprints import brief_digest
from .manifest import FORMAT, MANIFEST, Manifest, checksum, damaged, read_manifest, read_verified
from .model import StoredModel
from .plain_state import pack, unpack
from .privacy import without_rare_levels
from .probe import Probe, make_probe

LIBRARIES = ("crispflow", "numpy", "scipy", "pandas", "scikit-learn", "lightgbm", "prefect")
CODECS = {1: format1, FORMAT: plain_state}  # by format: the `FILES` of the model, and how to `unpack` them


@dataclass(frozen=True, repr=False, eq=False)
class Bundle:
    """A fitted model, ready to be stored."""

    brief: Brief
    contract: Contract
    predictor: Predictor
    reference: Reference
    row_files: Mapping[str, bytes] = field(default_factory=dict)  # by name: the holdout, and the rows that were fitted


def library_versions() -> dict[str, str]:
    return {"python": python_version(), **{name: installed(name) for name in LIBRARIES}}


def stage_bundle(folder: Path, bundle: Bundle, result: RunResult, html: str, markdown: str) -> None:
    """Write the version under its unfinished name, and prove that it loads."""
    state, arrays = pack(bundle.predictor.state())
    contract = without_rare_levels(bundle.contract, bundle.predictor)
    texts = {
        "model.json": state,
        "brief.toml": to_toml(bundle.brief),
        "contract.json": contract.model_dump_json(indent=1),
        "result.json": result.model_dump_json(indent=1),
        "reference.json": bundle.reference.model_dump_json(),
        "probe.json": make_probe(bundle.predictor, contract).model_dump_json(),
        "report.html": html,
        "report.md": markdown,
    }
    files = {name: text.encode() for name, text in texts.items()} | {
        "model.npz": arrays,
        **bundle.row_files,
    }
    manifest = Manifest(
        format=FORMAT,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        libraries=result.libraries,
        fingerprint=result.fingerprint,
        brief_digest=brief_digest(bundle.brief),
        checksums={name: checksum(content) for name, content in files.items()},
    )
    staging = unfinished(folder)
    staging.mkdir()
    for name, content in {**files, MANIFEST: manifest.model_dump_json(indent=1)}.items():
        write_durably(staging / name, content)
    read_bundle(staging)


def as_loaded(predictor: Predictor, contract: Contract) -> tuple[Predictor, Contract]:
    """What `read_bundle` would give back, with no file written."""
    (state, arrays), contract = pack(predictor.state()), without_rare_levels(contract, predictor)
    return Predictor.restore(unpack(state.encode(), arrays)), Contract.model_validate_json(contract.model_dump_json())


def read_contract(folder: Path) -> Contract:
    return Contract.model_validate_json(read_verified(folder, read_manifest(folder), "contract.json"))


def read_bundle(folder: Path) -> StoredModel:
    manifest = read_manifest(folder)

    def read(name: str) -> bytes:
        return read_verified(folder, manifest, name)

    codec = CODECS[manifest.format]
    parts = [read(name) for name in codec.FILES]
    probe = Probe.model_validate_json(read("probe.json"))
    contract = read_contract(folder)
    try:
        predictor = Predictor.restore(codec.unpack(*parts))
        agrees = probe.agrees_with(predictor, contract)
    except BadInput:
        raise  # it is whole, but this machine lacks something
    except Exception as error:
        raise damaged(folder, f"its model cannot be loaded ({type(error).__name__})") from error
    if not agrees:
        then = ", ".join(f"{name} {number}" for name, number in manifest.libraries.items())
        raise damaged(
            folder, f"it no longer gives its stored predictions for its probe rows (it was stored with {then})"
        )
    return StoredModel(
        brief=build_brief(tomllib.loads(read("brief.toml").decode())),
        contract=contract,
        result=RunResult.model_validate_json(read("result.json")),
        predictor=predictor,
        reference=Reference.model_validate_json(read("reference.json")),
    )
