"""The tasks of deployment."""

from ...store import fingerprints
from ..artifacts import publish
from ..step import step
from . import evidence, explanation, refit, release

table_fingerprint = step(fingerprints.table_fingerprint)
refit_and_check = step(refit.refit_and_check)
explain_model = step(explanation.explain_model)
gather_evidence = step(evidence.gather_evidence)
store_version = step(release.store_version)


def publish_report(project: str, markdown: str) -> None:
    publish(project, "report", markdown)
