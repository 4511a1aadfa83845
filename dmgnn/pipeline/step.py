"""A job that is chosen by the config: its function, its files and its settings."""

from __future__ import annotations

from typing import Any, NamedTuple


class Step(NamedTuple):
    function: str
    files: dict[str, str | list[str]]  # by the function's argument
    settings: dict[str, Any]

    @classmethod
    def of(cls, function: str, files: dict[str, Any], **settings: Any) -> Step:
        return cls(function, {name: path for name, path in files.items() if path}, settings)

    @property
    def paths(self) -> list[str]:
        lists = ([each] if isinstance(each, str) else each for each in self.files.values())
        return [path for paths in lists for path in paths]
