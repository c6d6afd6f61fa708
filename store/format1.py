"""Format 1's model.skops, read as the plain state of format 2. Nothing that the file names is imported or run."""

import io
import json
import zipfile
from types import SimpleNamespace
from typing import Any

import numpy as np

from ..learners.binary_trees import as_arrays
from ..learners.learner import State

FILES = ("model.skops",)


def unpack(content: bytes) -> State:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return _plain(json.loads(archive.read("schema.json")), archive)


def _plain(node: dict[str, Any], archive: zipfile.ZipFile) -> Any:
    """An object becomes its attributes."""
    match node["__loader__"]:
        case "JsonNode":
            return json.loads(node["content"])
        case "ListNode" | "TupleNode":
            return [_plain(part, archive) for part in node["content"]]
        case "DictNode":
            return {name: _plain(part, archive) for name, part in node["content"].items()}
        case "NdArrayNode":
            return np.load(io.BytesIO(archive.read(node["file"])))[()]
        case "ObjectNode" | "TreeNode":
            package, _, module = node["__module__"].rpartition(".")
            attributes = _plain(node["content"], archive)
            return _learner(module, attributes) if package == "crispflow.learners.families" else attributes
    raise ValueError(f"format 1 has no {node['__loader__']}")


def _learner(family: str, attributes: State) -> State:
    fitted = _fitted(attributes)
    if family in ("c45", "oner"):
        fitted |= _fitted(fitted.pop("tree" if family == "c45" else "rule"))
    elif family == "cart":
        tree = {name: fitted.pop(name) for name in ("feature", "cut", "blank_goes_right", "children", "value")}
        fitted["tree"] = tree | {"roots": np.zeros(1, np.intp)}
    elif family in ("forest", "bagging", "adaboost"):
        ensemble = _fitted(fitted.pop("forest", None) or fitted.pop("ensemble"))
        fitted["trees"] = as_arrays([_tree(**member["tree_"]) for member in ensemble["estimators"]])
        fitted |= {"present": ensemble.get("classes"), "weights": ensemble.get("estimator_weights")}
    return {"family": family, "fitted": fitted} | {name: attributes[name] for name in ("settings", "levels", "classes")}


def _fitted(attributes: State) -> State:
    return {name[:-1]: value for name, value in attributes.items() if name.endswith("_")}


def _tree(nodes: np.ndarray, values: np.ndarray, **_: int) -> SimpleNamespace:
    fields = {name: nodes[name] for name in ("feature", "threshold", "missing_go_to_left")}
    return SimpleNamespace(
        **fields, children_left=nodes["left_child"], children_right=nodes["right_child"], value=values
    )
