"""The workflow's job that writes one comparison's table, from its runs' files."""

from __future__ import annotations

from pathlib import Path

from dmgnn.evaluation.seeds import by_model
from dmgnn.files import read_json
from dmgnn.tables.formats import write_formats
from dmgnn.tables.layout import sections
from dmgnn.tables.paper import reported
from dmgnn.tables.rows import correctness, difference, paper_columns, scores


def write_tables(
    metrics: list[Path],
    answers: list[Path],
    folders: list[Path],
    models: list[str],
    comparison: str,
    title: str,
    split: str,
    data_format: str,
    scene_graphs: str,
    **paths: Path,
) -> None:
    """The lists have an entry for each run. The first model is the reference."""
    runs, answered, trained = (by_model(models, paths) for paths in (metrics, answers, folders))
    reference = correctness(answered[models[0]])
    paper_setting = "motif-vg" if (data_format, scene_graphs) == ("vg", "motifs") else data_format
    rows = []
    for model, files in runs.items():
        training = read_json(trained[model][0] / "training.json")
        own = reference if model == models[0] else correctness(answered[model])
        rows.append(
            {
                "model": model,
                **scores([read_json(path) for path in files]),
                "parameters": training["parameters"],
                "reference": models[0],
                **difference(own, reference, f"models {model} and {models[0]}"),
                "dataset": title,
                "scene_graphs": scene_graphs,
                "split": split,
                **paper_columns(reported(training["settings"], paper_setting, comparison)),
            }
        )
    heading = title if comparison == "accuracy" else f"{comparison.title()} on {title}"
    write_formats(rows, sections(heading, rows, split, data_format), paths)
