"""`dmgnn compare`"""

from __future__ import annotations

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tabulate import tabulate

from dmgnn.tracking.differences import compare
from dmgnn.tracking.lookup import find_runs

Comparison = dict[str, Any]


def _text(value: Any) -> str:
    """Control characters are escaped, so that no name or question can steer the terminal."""
    text = value if isinstance(value, str) else json.dumps(value)
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def _table(headers: list[str], rows: list[list[Any]], align: str = "left") -> str:
    cells = [list(map(_text, row)) for row in rows]
    aligned = ["left", *[align] * (len(headers) - 1)]
    return tabulate(cells, headers, disable_numparse=True, colalign=aligned)


def _heading(found: Comparison) -> str:
    lines = [
        f"{side.upper()}: {run['dataset']}/{run['name']}, "
        + (f"mean of {run['seeds']} seeds, " if run["seeds"] > 1 else "")
        + f"from {run['from']}"
        for side, run in ((side, found[side]) for side in "ab")
    ]
    lines.append(f"Scored on {found['questions']:,} questions about {found['images']:,} images.")
    return "\n".join(map(_text, lines))


def _settings(found: Comparison) -> str:
    rows = [[name, each["a"], each["b"]] for name, each in found["settings"].items()]
    lines = [_table(["setting", "A", "B"], rows) if rows else "The settings are the same."]
    for label, names in (
        ("Only A has", found["only_a"]),
        ("Only B has", found["only_b"]),
        ("Trained on different data", found["data"]),
    ):
        if names:
            lines.append(_text(f"{label}: {', '.join(names)}"))
    return "\n".join(lines)


def _metric(name: str, row: dict[str, Any]) -> list[str]:
    digits = 0 if name in ("parameters", "questions_per_second") else 2
    means = [
        f"{row[side]:,.{digits}f}" + (f" ± {std:.2f}" if std is not None and digits else "")
        for side, std in ((side, row[f"{side}_std"]) for side in "ab")
    ]
    cells = [name, *means, f"{row['difference']:+z,.{digits}f}"]
    if not row["interval"]:
        return [*cells, "", "", ""]
    low, high = row["interval"]
    mark = "*" if low > 0 or high < 0 else ""
    return [*cells, f"[{low:+z.2f}, {high:+z.2f}]", mark, f"{row['questions']:,}"]


def _metrics(found: Comparison) -> str:
    rows = [_metric(name, row) for name, row in found["metrics"].items()]
    return (
        _table(["metric", "A", "B", "B - A", "95% interval", "", "questions"], rows, "right")
        + "\nIntervals cover the choice of images, not of seeds; * leaves out zero."
        + (
            "\n± is the deviation over seeds."
            if found["a"]["seeds"] + found["b"]["seeds"] > 2
            else ""
        )
    )


def _flips(found: Comparison, direction: str, title: str) -> str:
    def said(question: dict[str, Any], side: str) -> str:
        seeds, prediction = found[side]["seeds"], question[f"{side}_prediction"]
        votes = f" ({question[f'{side}_seeds_right']}/{seeds} right)" if seeds > 1 else ""
        return f"{side.upper()}: {prediction}{votes}"

    count, questions = found[direction]["count"], found[direction]["questions"]
    more = f" (the {len(questions):,} clearest; --flips all lists them all)"
    lines = [f"{title}: {count:,}" + (more if 0 < len(questions) < count else "")]
    for each in questions:
        lines.append(f"  {each['question']}  [{each['question_id']}, image {each['image_id']}]")
        lines.append(f"      {said(each, 'a')}    {said(each, 'b')}")
    return "\n".join(map(_text, lines))


def run(a: str, b: str, flips: int | None, as_json: bool) -> None:
    with TemporaryDirectory() as scratch:
        first, second = find_runs([a, b], Path(scratch))
        found = compare(first, second, flips)
    if as_json:
        print(json.dumps(found, indent=2))
        return
    parts = [_heading(found), _settings(found), _metrics(found)]
    parts.append(_flips(found, "fixed", "Wrong in A, right in B"))
    parts.append(_flips(found, "broken", "Right in A, wrong in B"))
    print(*parts, sep="\n\n")
