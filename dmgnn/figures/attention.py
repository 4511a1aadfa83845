"""The workflow's job that draws the paper's visualisation. Only this figure runs a model."""

from __future__ import annotations

from pathlib import Path

import pyarrow.compute as pc

from dmgnn.asking.asker import Asker
from dmgnn.asking.scene import scene_of
from dmgnn.figures.panels import Panel, draw_panels
from dmgnn.figures.question import pick_question
from dmgnn.figures.style import short
from dmgnn.graphs.dual import DualGraphs
from dmgnn.parquet import read_table


def draw_attention(
    folders: list[Path],
    graphs: list[Path],
    questions: Path,
    panels: list[tuple[str, str]],
    question_id: str | None,
    title: str,
    png: Path,
    pdf: Path,
) -> None:
    """`panels` has the paper's name and the config's for each of `folders`."""
    tables = DualGraphs(*map(read_table, graphs))
    asked, rule = pick_question(questions, tables, question_id)
    image_id, answer = asked["image_id"], asked["answer"]
    graph = DualGraphs(*(table.filter(pc.field("image_id") == image_id) for table in tables))
    columns = []
    for (heading, name), folder in zip(panels, folders, strict=True):
        asker = Asker(folder)
        choices = asked["choices"] if asker.needs_choices else None
        seen = asker.ask_about(graph, asked["question"], choices)
        assert seen.attention is not None  # the ablation's models all read the graph
        columns.append(Panel(f"{heading} ({short(name, 24)})", seen.attention, seen.answers))
    draw_panels(
        [png, pdf],
        f"“{short(asked['question'], 240)}”   True answer: {short(answer or 'withheld', 60)}",
        f"Seed 0 of each model, on {title}. Question {asked['question_id']}, image {image_id}. "
        + rule,
        scene_of(graph),
        answer,
        columns,
    )
