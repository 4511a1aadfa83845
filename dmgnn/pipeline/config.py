"""Checks a workflow config against `schemas/config.json`, and fills in the defaults."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable
from contextlib import suppress
from difflib import get_close_matches
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from dmgnn.errors import DmgnnError
from dmgnn.files import read_json
from dmgnn.resources import ROOT

SCHEMA = read_json(ROOT / "schemas" / "config.json")
_SETTINGS = SCHEMA["$defs"]["setting_values"]["properties"]
LIKE = "like"  # in a model's entry: the model whose settings it starts from
_LITERALS = {"true": True, "false": False, "null": None, "none": None}


def unknown(kind: str, name: Any, known: Iterable[str]) -> str:
    nearest = get_close_matches(str(name), list(known), n=1, cutoff=0)
    return f"unknown {kind} {name!r}" + (f"; did you mean {nearest[0]!r}?" if nearest else "")


def _typed(value: Any, types: str | list[str]) -> Any:
    """YAML reads 1e-4 as text, and `--config` reads every nested value so."""
    if isinstance(value, str) and "string" not in types:
        with suppress(ValueError):
            value = float(value)
        value = _LITERALS.get(str(value).lower(), value)
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)  # which the schema refuses; no bound would catch a NaN
    if isinstance(value, float) and value.is_integer() and "integer" in types:
        return int(value)
    return float(value) if type(value) is int and "number" in types else value


def _resolved(schema: dict[str, Any]) -> dict[str, Any]:
    if "$ref" not in schema:
        return schema
    return SCHEMA["$defs"][schema["$ref"].rpartition("/")[2]] | schema


def is_sweep(setting: str, value: Any) -> bool:
    """A list of values. A setting that is itself a list is swept by a list of lists."""
    if _SETTINGS[setting].get("type") == "array":
        return isinstance(value, list) and any(isinstance(item, list) for item in value)
    return isinstance(value, list)


def _check(value: Any, schema: dict[str, Any], place: str) -> None:
    error = best_match(Draft202012Validator(SCHEMA).evolve(schema=schema).iter_errors(value))
    if error is None:
        return
    place = ".".join([place, *map(str, error.absolute_path)])
    if error.validator == "enum":
        raise DmgnnError(f"{place}: {unknown('value', error.instance, error.schema['enum'])}")
    if error.validator == "type" and error.validator_value == "boolean":
        raise DmgnnError(f"{place}: {unknown('value', error.instance, ['true', 'false'])}")
    raise DmgnnError(f"{place}: {error.message}")


def _setting(name: str, value: Any, place: str) -> Any:
    schema = _SETTINGS[name]
    if is_sweep(name, value):
        schema = {"type": "array", "minItems": 1, "uniqueItems": True, "items": schema}
    completed = _complete(value, schema, place)
    _check(completed, schema, place)
    return completed


def _complete(value: Any, schema: dict[str, Any], place: str) -> Any:
    schema = _resolved(schema)
    if value is None and schema.get("type") == "object":  # a YAML key with nothing under it
        value = {}
    if isinstance(value, list) and "items" in schema:
        return [_complete(item, schema["items"], place) for item in value]
    if not isinstance(value, dict) or "object" not in schema.get("type", ()):
        return _typed(value, schema.get("type", "string"))
    if schema.get("$ref") in ("#/$defs/settings", "#/$defs/model"):
        own = {key: value[key] for key in schema.get("properties", ()) if key in value}
        for key in value.keys() - _SETTINGS.keys() - own.keys():
            raise DmgnnError(f"{place}: {unknown('key', key, _SETTINGS)}")
        settings = (key for key in value if key not in own)
        return own | {key: _setting(key, value[key], f"{place}.{key}") for key in settings}
    properties, others = schema.get("properties", {}), schema["additionalProperties"]
    defaults = {key: part["default"] for key, part in properties.items() if "default" in part}
    completed = {}
    for key, item in (defaults | value).items():
        if key not in properties and not others:
            raise DmgnnError(f"{place}: {unknown('key', key, properties)}")
        completed[str(key)] = _complete(item, properties.get(key, others), f"{place}.{key}")
    return completed


def _mappings(entries: Any) -> dict[str, dict[str, Any]]:
    """The entries that have the right shape. The schema reports the others."""
    named = entries if isinstance(entries, dict) else {}
    return {name: entry for name, entry in named.items() if isinstance(entry, dict)}


def _check_names(config: dict[str, Any]) -> None:
    """Config files merge, so a change under a mistyped name would make a new, unused entry."""
    datasets, models = (_mappings(config.get(key)) for key in ("datasets", "models"))
    whole = [name for name, entry in datasets.items() if "format" in entry]
    for name in datasets.keys() - whole:
        if get_close_matches(name, whole):
            problem = unknown("dataset", name, whole)
            raise DmgnnError(f"config.datasets: {problem} A new dataset needs a `format`")
    mentioned = json.dumps([config | {"models": None}, list(models.values())], default=str)
    idle = [
        name
        for name, entry in models.items()
        if not entry.keys() & {LIKE, "architecture"} and json.dumps(name) not in mentioned
    ]
    for name in idle:
        if get_close_matches(name, others := models.keys() - idle, cutoff=0.75):
            raise DmgnnError(
                f"config.models: {unknown('model', name, others)} A new model that no dataset "
                f"lists needs `{LIKE}` or `architecture`"
            )


def _imply(dataset: dict[str, Any]) -> None:
    """The defaults that depend on other keys."""
    if dataset["format"] == "own" and "question_files" not in dataset:
        dataset["questions"] = "generated"
    imported = "motifs" if dataset["motifs"]["folders"] else "ground-truth"
    dataset.setdefault("scene_graphs", "generated" if "generator_from" in dataset else imported)


def check_config(config: dict[str, Any]) -> dict[str, Any]:
    completed: dict[str, Any] = _complete(config, SCHEMA, "config")
    _check_names(completed)
    _check(completed, SCHEMA, "config")
    for dataset in completed["datasets"].values():
        _imply(dataset)
    return completed
