"""A model folder as an MLflow pyfunc model, and logging that to a run."""

from __future__ import annotations

import shutil
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from dmgnn.files import digest, read_json, sha256
from dmgnn.resources import PACKAGE, TABLE_SCHEMAS

if TYPE_CHECKING:
    from mlflow import MlflowClient

URI_TAG = "model_uri"
_ARTIFACT = "model"
_LOGGED_TAG = "dmgnn.model_sha256"
# What answering imports. dmgnn is not among them: on PyPI that name is anyone's.
_REQUIRED = ["ijson", "mlflow", "numba", "numpy", "pyarrow", "safetensors", "torch"]
_EXAMPLE = {
    "scene_graph": {
        "objects": {
            "1": {"name": "man", "relations": [{"name": "holding", "object": "2"}]},
            "2": {"name": "cup", "attributes": ["red"]},
        }
    },
    "question": "What is the man holding?",
}


def _requirements(folder: Path) -> list[str]:
    is_gat = read_json(folder / "model.json")["settings"].get("architecture") == "gat"
    names = _REQUIRED + ["torch-geometric"] * is_gat
    return [f"{name}=={version(name).partition('+')[0]}" for name in names]  # PyPI has no +cpu


def _copy_package(into: Path) -> Path:
    """Laid out as an installed wheel is, so that it finds its schemas."""
    copy = into / PACKAGE.name
    shutil.copytree(PACKAGE, copy, ignore=shutil.ignore_patterns("__pycache__", "bundled"))
    shutil.copytree(TABLE_SCHEMAS, copy / "bundled/schemas/tables")
    return copy


def save_model(folder: Path, destination: Path) -> None:
    """With its signature and requirements stated, MLflow neither loads it nor starts a process."""
    import pandas as pd  # type: ignore[import-untyped]
    from mlflow.models import ModelSignature
    from mlflow.pyfunc import save_model as save_pyfunc
    from mlflow.types.schema import AnyType, Array, ColSpec, DataType, Schema

    inputs: list[Any] = [ColSpec(AnyType(), "scene_graph"), ColSpec(DataType.string, "question")]
    outputs: list[Any] = [
        ColSpec(DataType.string, "prediction"),
        ColSpec(DataType.float, "confidence"),
    ]
    has_choices = not read_json(folder / "answers.json")
    # Declared for every model: MLflow would drop the column unseen, and it must be refused.
    inputs.append(ColSpec(Array(DataType.string), "choices", required=has_choices))
    example = _EXAMPLE | ({"choices": ["a cup", "a dog"]} if has_choices else {})
    with TemporaryDirectory() as scratch:
        save_pyfunc(
            str(destination),
            python_model=Path(__file__).with_name("from_code.py"),
            artifacts={"model": str(folder)},
            code_paths=[str(_copy_package(Path(scratch)))],
            model_config={"device": "auto"},
            signature=ModelSignature(Schema(inputs), Schema(outputs)),
            input_example=pd.DataFrame([example]),
            pip_requirements=_requirements(folder),
        )


def log_pyfunc(client: MlflowClient, run_id: str, folder: Path) -> None:
    """As `runs:/<run_id>/model`, unless it is there already."""
    content = digest([sha256(folder / name) for name in ("model.json", "weights.safetensors")])
    tags = client.get_run(run_id).data.tags
    if tags.get(_LOGGED_TAG) == content and client.list_artifacts(run_id, _ARTIFACT):
        return
    with TemporaryDirectory() as scratch:
        save_model(folder, saved := Path(scratch, _ARTIFACT))
        client.log_artifacts(run_id, str(saved), _ARTIFACT)
    client.set_tag(run_id, URI_TAG, f"runs:/{run_id}/{_ARTIFACT}")
    client.set_tag(run_id, _LOGGED_TAG, content)  # last, so that a killed upload is repeated
