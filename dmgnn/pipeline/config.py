"""Checks a workflow config against `schemas/config.json`, and fills in the defaults."""

from __future__ import annotations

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


def _complete(value: Any, schema: dict[str, Any], place: str) -> Any:
    if "$ref" in schema:
        schema = SCHEMA["$defs"][schema["$ref"].rpartition("/")[2]] | schema
    if value is None and schema.get("type") == "object":  # a YAML key with nothing under it
        value = {}
    if isinstance(value, list) and "items" in schema:
        return [_complete(item, schema["items"], place) for item in value]
    if not isinstance(value, dict) or schema.get("type") != "object":
        return _typed(value, schema.get("type", "string"))
    properties, others = schema.get("properties", {}), schema["additionalProperties"]
    defaults = {key: part["default"] for key, part in properties.items() if "default" in part}
    completed = {}
    for key, item in (defaults | value).items():
        if key not in properties and not others:
            raise DmgnnError(f"{place}: {unknown('key', key, properties)}")
        completed[str(key)] = _complete(item, properties.get(key, others), f"{place}.{key}")
    return completed


def check_config(config: dict[str, Any]) -> dict[str, Any]:
    completed: dict[str, Any] = _complete(config, SCHEMA, "config")
    error = best_match(Draft202012Validator(SCHEMA).iter_errors(completed))
    if error is None:
        return completed
    place = ".".join(["config", *map(str, error.absolute_path)])
    if error.validator == "enum":
        raise DmgnnError(f"{place}: {unknown('value', error.instance, error.schema['enum'])}")
    raise DmgnnError(f"{place}: {error.message}")
