"""`python -m tests.scale FOLDER`: time the workflow on the real slice, tiled to GQA's size.

Graphs repeat under new ids. Each question is a complete record from `gqa-eval`, with the text of
one of the slice's questions. Accuracy on this data means nothing. Needs Linux.
"""

import argparse
import json
import sys
import time
import zipfile
from contextlib import suppress
from itertools import cycle
from pathlib import Path

import psutil
import yaml

from dmgnn.datasets.sources import GQA_QUESTIONS, GQA_SCENES
from tests.scenes import REPOSITORY, real_data

SIZES = {"train": (72_000, 943_000), "val": (10_234, 132_062)}  # images, questions


def slice_records(archive):
    with zipfile.ZipFile(real_data(f"gqa/{archive.file}")) as opened:
        return [
            r for name in archive.members.values() for r in json.loads(opened.read(name)).values()
        ]


def write_object(archive, member, pairs):
    with archive.open(member, "w", force_zip64=True) as stream:
        for position, (key, text) in enumerate(pairs):
            stream.write(f'{", " if position else "{"}"{key}": {text}'.encode())
        stream.write(b"}")


def tile(folder, factor):
    scenes = cycle([json.dumps(record) for record in slice_records(GQA_SCENES)])
    complete = json.loads(real_data("gqa-eval/questions.json").read_text()).values()
    # Each answer in two spellings, since GQA has about twice as many as the slice.
    changes = [
        {"question": record["question"], "answer": record["answer"] + suffix, "imageId": "@"}
        for record in slice_records(GQA_QUESTIONS)
        for suffix in ("", " too")
    ]
    asked = cycle([json.dumps(a | b) for a, b in zip(cycle(complete), changes, strict=False)])
    options = {"mode": "w", "compression": zipfile.ZIP_DEFLATED, "compresslevel": 1}
    with (
        zipfile.ZipFile(folder / GQA_SCENES.file, **options) as graph_archive,
        zipfile.ZipFile(folder / GQA_QUESTIONS.file, **options) as question_archive,
    ):
        for split, sizes in SIZES.items():
            images, questions = (round(factor * size) for size in sizes)
            graphs = ((f"{split}{n}", next(scenes)) for n in range(images))
            write_object(graph_archive, GQA_SCENES.members[split], graphs)
            records = (
                (f"{split}{n}", next(asked).replace('"@"', f'"{split}{n % images}"'))
                for n in range(questions)
            )
            write_object(question_archive, GQA_QUESTIONS.members[split], records)


def measure(folder, target):
    """Wall seconds, and the highest sum of resident memory over Snakemake and all its jobs."""
    command = [sys.executable, "-m", "snakemake", target, "-s", REPOSITORY / "Snakefile"]
    command += ["--cores", "all", "--configfile", "config.json"]
    started, peak = time.perf_counter(), 0
    with psutil.Popen(command, cwd=folder) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.2)
    if process.returncode:
        sys.exit(process.returncode)
    print(f"{target}: {time.perf_counter() - started:.1f} s, peak {peak / 1e9:.2f} GB", flush=True)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.scale", description=__doc__)
    parser.add_argument("folder", type=Path, help="a new folder to work in")
    parser.add_argument("--factor", type=float, default=1.0, help="times GQA's size")
    parser.add_argument("--targets", nargs="+", default=["graphs", "train"])
    parser.add_argument("--no-cap", action="store_true", help="set questions_per_image to null")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True)
    tile(arguments.folder, arguments.factor)
    full = yaml.safe_load((REPOSITORY / "config" / "gqa.yaml").read_text())["datasets"]["gqa"]
    dataset = {
        "format": "gqa",
        "source": ".",
        "vectors": {"source": str(real_data("glove").resolve())},
        "holdout": 0.001 / min(arguments.factor, 1),  # so that the epoch has nearly every question
        "models": ["dmgnn"],
        "settings": full["settings"] | {"epochs": 1},
    }
    if arguments.no_cap:
        dataset["settings"]["questions_per_image"] = None
    config = {"run": ["tiled"], "datasets": {"tiled": dataset}}
    (arguments.folder / "config.json").write_text(json.dumps(config))
    for target in arguments.targets:
        measure(arguments.folder, target)


main()
