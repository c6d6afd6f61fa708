"""manifest.json: what a version is made of."""

import hashlib
from pathlib import Path

from pydantic import PositiveInt, ValidationError

from ..schemas.errors import BadInput
from ..schemas.record import Record

FORMAT = 2
MANIFEST = "manifest.json"


class Manifest(Record):
    format: PositiveInt
    created: str
    libraries: dict[str, str]
    fingerprint: str  # of the data
    brief_digest: str
    checksums: dict[str, str]  # SHA-256 by file name


class FormatNumber(Record):
    format: int


def damaged(folder: Path, what: str) -> BadInput:
    return BadInput(
        f"{folder} is damaged and was not used: {what}. Restore it from a copy, or use another version "
        "(`crispflow models` lists them)."
    )


def read_manifest(folder: Path) -> Manifest:
    try:
        text = (folder / MANIFEST).read_bytes()
        if (found := FormatNumber.model_validate_json(text).format) > FORMAT:
            raise BadInput(f"{folder} has format {found}, and this crispflow reads up to {FORMAT}. Upgrade crispflow.")
        return Manifest.model_validate_json(text)
    except (OSError, ValidationError):
        raise damaged(folder, f"{MANIFEST} cannot be read") from None


def read_verified(folder: Path, manifest: Manifest, name: str) -> bytes:
    try:
        content = (folder / name).read_bytes()
    except OSError:
        raise damaged(folder, f"{name} cannot be read") from None
    if checksum(content) != manifest.checksums.get(name):
        raise damaged(folder, f"{name} has changed since it was stored (its checksum differs)")
    return content


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
