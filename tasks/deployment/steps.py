"""The tasks of deployment."""

from ...store import fingerprints
from ..artifacts import publish
from ..step import step
from . import evidence, refit, release

table_fingerprint = step(fingerprints.table_fingerprint)
refit_on_all_rows = step(refit.refit_on_all_rows)
gather_evidence = step(evidence.gather_evidence)
store_version = step(release.store_version)


def publish_report(stored: release.Release) -> None:
    publish(stored.story.result.name, "report", stored.markdown)
