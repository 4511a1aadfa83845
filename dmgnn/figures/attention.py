"""The workflow's job that draws the paper's visualisation. Only this figure runs a model."""

from __future__ import annotations

from pathlib import Path

import pyarrow.compute as pc
import torch

from dmgnn.figures.canvas import short
from dmgnn.figures.panels import Panel, draw_panels
from dmgnn.figures.question import pick_question, scene_of
from dmgnn.figures.scene import Attention
from dmgnn.graphs.dual import DualGraphs
from dmgnn.graphs.store import GraphStore
from dmgnn.models.explain import explain
from dmgnn.models.folder import Model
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
        model = Model.load(folder, torch.device("cpu"), "scatter")  # one graph: nothing to compile
        store = GraphStore(graph, model.vocabulary)
        seen = explain(model, store, image_id, asked["question"], choices=asked["choices"])
        attention = Attention(seen.objects, seen.attributes, seen.relations)
        columns.append(Panel(f"{heading} ({short(name, 24)})", attention, seen.answers))
    draw_panels(
        [png, pdf],
        f"“{short(asked['question'], 240)}”   True answer: {short(answer or 'withheld', 60)}",
        f"Seed 0 of each model, on {title}. Question {asked['question_id']}, image {image_id}. "
        + rule,
        scene_of(graph),
        answer,
        columns,
    )
