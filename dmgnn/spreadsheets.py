"""CSV that a spreadsheet can open safely."""

from __future__ import annotations

import polars as pl


def inert_csv(table: pl.DataFrame, decimals: int) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    inert = pl.col(pl.String).str.replace(r"^(\s*[=+\-@])", "'${1}")
    return table.with_columns(inert).write_csv(float_precision=decimals)
