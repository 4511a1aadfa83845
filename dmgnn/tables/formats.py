"""Tables as CSV, Markdown, LaTeX and HTML, in each of which any name stays plain text."""

from __future__ import annotations

import html
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
from tabulate import tabulate

from dmgnn.files import write_text
from dmgnn.spreadsheets import inert_csv

_LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    # At the start of a row these would be read as arguments of the `\\` before it.
    "[": "{[}",
    "*": "{*}",
}
_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; margin: 1.5em; background: white; color: #111 }
h1 { font-size: 1.35em } h2 { font-size: 1.1em; margin-top: 1.6em } p { max-width: 60em }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .3em .7em; border-bottom: 1px solid #ddd } td { white-space: nowrap }
th { border-bottom: 2px solid #555; text-align: left }
"""


class Section(NamedTuple):
    title: str
    header: list[str]
    cells: list[list[str]]  # the first column holds names, and the others numbers
    notes: list[str]


def cell(value: Any) -> str:
    if value is None:
        return "n/a"
    return f"{value:.2f}" if isinstance(value, float) else f"{value:,}"


def csv(rows: list[dict[str, Any]]) -> str:
    return inert_csv(pl.DataFrame(rows, infer_schema_length=None), decimals=2)


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _markdown_text(text: str) -> str:
    # An underscore between two letters means nothing in Markdown.
    special = r"[\\`*|<>\[\]&$~#]|(?<![^\W_])_|_(?![^\W_])"
    return re.sub(special, r"\\\g<0>", _one_line(text))


def _latex_text(text: str) -> str:
    escaped = _one_line(text).translate(str.maketrans(_LATEX))
    return re.sub(r"(?<![^\s(])-(?=\d)", "$-$", re.sub("-(?=-)", "-{}", escaped))


def _grid(section: Section, style: str, escape: Callable[[str], str]) -> str:
    return tabulate(
        [[escape(cell) for cell in row] for row in section.cells],
        [escape(name) for name in section.header],
        tablefmt=style,
        disable_numparse=True,
        colalign=["left", *["right"] * (len(section.header) - 1)],
    )


def markdown(sections: list[Section]) -> str:
    parts = []
    for position, section in enumerate(sections):
        parts += [
            f"{'##' if position else '#'} {_markdown_text(section.title)}",
            _grid(section, "pipe", _markdown_text),
            "\n".join(map(_markdown_text, section.notes)),
        ]
    return "\n\n".join(filter(None, parts)) + "\n"


def latex(sections: list[Section]) -> str:
    def line(cells: list[str]) -> str:
        return " & ".join(map(_latex_text, cells)) + r" \\"

    lines = [r"% Needs \usepackage{booktabs,graphicx}."]
    for section in sections:
        caption = _latex_text(" ".join([f"{section.title}.", *section.notes]))
        lines += [
            r"\begin{table}[htbp]\centering",
            rf"\caption{{{caption}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{l{'r' * (len(section.header) - 1)}}}",
            *(r"\toprule", line(section.header), r"\midrule", *map(line, section.cells)),
            *(r"\bottomrule", r"\end{tabular}}", r"\end{table}", ""),
        ]
    return "\n".join(lines)


def web_page(sections: list[Section]) -> str:
    """Snakemake's report displays HTML, and only offers the other formats for download."""
    title = html.escape(sections[0].title)
    parts = [f'<!doctype html><meta charset="utf-8"><title>{title}</title><style>{_STYLE}</style>']
    for position, section in enumerate(sections):
        tag = "h2" if position else "h1"
        parts += [
            f"<{tag}>{html.escape(section.title)}</{tag}>",
            _grid(section, "html", _one_line),  # which escapes
            f"<p>{'<br>'.join(map(html.escape, section.notes))}</p>",
        ]
    return "\n".join(parts) + "\n"


def write_formats(
    rows: list[dict[str, Any]], sections: list[Section], paths: dict[str, Path]
) -> None:
    write_text(paths["csv"], csv(rows))
    for name, layout in (("markdown", markdown), ("latex", latex), ("html", web_page)):
        write_text(paths[name], layout(sections))
