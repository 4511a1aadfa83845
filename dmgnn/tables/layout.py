"""What a reader sees of a comparison's rows: a few narrow tables, with notes."""

from __future__ import annotations

from collections.abc import Iterator

from dmgnn.evaluation.metrics import MAIN_TYPES
from dmgnn.tables.formats import Section, cell
from dmgnn.tables.rows import COUNTS, OTHER_METRICS, Row

_EXPLAINED = {
    "consistency": "Consistency's count is that of the run with the fewest.",
    "distribution": "Distribution is a chi-square distance: lower is better.",
    "coverage": "Coverage: percent of the true answers that are in the model's answer list.",
    "calibration_error": "Calibration error: points between confidence and accuracy.",
}


def _known(rows: list[Row], column: str) -> bool:
    return any(row.get(column) is not None for row in rows)


def _numbers(
    title: str, rows: list[Row], columns: list[str], notes: list[str], prefix: str = ""
) -> Section:
    def heading(column: str) -> str:
        counts = [row[key] for row in rows if row.get(key := f"questions_{column}")]
        return column.removeprefix(prefix) + (f" ({min(counts):,})" if counts else "")

    cells = [[row["model"], *(cell(row[column]) for column in columns)] for row in rows]
    return Section(title, ["model", *map(heading, columns)], cells, notes)


def _with_column(section: Section, heading: str, cells: list[str], *notes: str) -> Section:
    rows = [[*row, last] for row, last in zip(section.cells, cells, strict=True)]
    return Section(section.title, [*section.header, heading], rows, [*section.notes, *notes])


def interval(row: Row) -> str:
    if row["difference"] is None:
        return "reference"
    return "{difference:+.2f} ({difference_low:+.2f}, {difference_high:+.2f})".format_map(row)


def _overview(title: str, rows: list[Row], split: str, synthetic: bool) -> Section:
    questions, without_graph, seen = (max(row[name] for row in rows) for name in COUNTS)
    left_out = (
        f"Scene graphs: {rows[0]['scene_graphs']}. "
        f"Questions left out for lack of a graph: {without_graph:,}. "
        f"Images seen in training: {seen:,}."
    )
    if not questions:
        note = (
            f"Nothing can be scored: no balanced {split} question with a graph has an answer. "
            "Each run's answers are in evaluations/MODEL/seedN/submission.json."
        )
        return _numbers(title, rows, ["seeds", "parameters"], [note, left_out])
    forms = [form for form in ("binary", "open") if form in rows[0]]
    notes = [
        f"Percent right of {questions:,} {split} questions; question counts are in brackets.",
        left_out,
        "Figures are means over seeds, and accuracy_std is their sample deviation.",
    ]
    columns = ["seeds", "accuracy", "accuracy_std", *forms, "parameters"]
    section = _numbers(title, rows, columns, notes)
    if _known(rows, "difference"):
        section = _with_column(
            section,
            "difference (95% interval)",
            [interval(row) for row in rows],
            f"Differences are from {rows[0]['reference']}, with a paired bootstrap over images. "
            "The intervals leave out the spread over seeds.",
        )
    for dataset in {row["reported_on"] for row in rows} - {None}:  # one at most
        data = "This data is synthetic" if synthetic else "It used other questions"
        section = _with_column(
            section,
            f"reported ({dataset})",
            ["n/a" if row["reported"] is None else f"{row['reported']:g}" for row in rows],
            f"Reported: the paper's own figure. {data}, so the two are not comparable.",
        )
    return section


def _details(rows: list[Row], has_gqa_metrics: bool) -> Iterator[Section]:
    for kind in MAIN_TYPES:
        if columns := _columns(rows, f"{kind}_"):
            title = "By kind of question" if kind == "kind" else f"By {kind} type"
            yield _numbers(title, rows, columns, [], f"{kind}_")
    if columns := _columns(rows, "extra_"):
        note = "These questions are in none of the other figures."
        yield _numbers("On extra questions", rows, columns, [note], "extra_")
    if columns := [name for name in OTHER_METRICS if _known(rows, name)]:
        notes = [_EXPLAINED[name] for name in columns if name in _EXPLAINED]
        if has_gqa_metrics and (absent := [name for name in OTHER_METRICS if name not in columns]):
            notes.append(f"Not available: {', '.join(absent)}. Each metrics.json says why.")
        yield _numbers("Other metrics", rows, columns, notes)


def _columns(rows: list[Row], prefix: str) -> list[str]:
    return [name for name in rows[0] if name.startswith(prefix) and f"questions_{name}" in rows[0]]


def _beside_the_paper(rows: list[Row]) -> Iterator[Section]:
    rows = [row for row in rows if row["reported_on"]]
    figures = {
        name.removeprefix("reported_"): figure
        for row in rows
        for name, figure in row.items()
        if name.startswith("reported_") and name != "reported_on"
    }
    if figures:
        cells = [
            [name.removeprefix("kind_"), *(cell(row.get(name)) for row in rows), f"{figure:g}"]
            for name, figure in figures.items()
        ]
        header = ["figure", *(row["model"] for row in rows), f"reported ({rows[0]['reported_on']})"]
        yield Section("Beside the paper's other figures", header, cells, [])


def sections(title: str, rows: list[Row], split: str, data_format: str) -> list[Section]:
    overview = _overview(title, rows, split, synthetic=data_format == "demo")
    if not rows[0]["questions"]:
        return [overview]
    return [overview, *_details(rows, data_format == "gqa"), *_beside_the_paper(rows)]
