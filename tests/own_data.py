"""A user's own small dataset, and the ways in which it can be saved."""

import csv
import json
import random

import pyarrow as pa
import pyarrow.parquet as pq

NAMES = ["man", "dog", "cup", "table", "café chair"]
COLORS = ["red", "blue"]


def own_dataset(images=24):
    """Triples and questions, as rows. The ids have leading zeros."""
    rng, triples, questions = random.Random(0), [], []
    for image_id in (f"{number:03}" for number in range(images)):
        top, bottom = rng.sample(NAMES, 2)
        color = rng.choice(COLORS)
        about = {"image_id": image_id}
        triple = {"subject": top, "predicate": "on", "object": bottom, "subject_attributes": color}
        triples.append(about | triple)
        questions += [
            about | {"question": f"What is on the {bottom}?", "answer": top},
            about | {"question": f"What color is the {top}?", "answer": color},
        ]
    return triples, questions


def save(path, rows, **dialect):
    """In the layout that its suffix names."""
    columns = list(dict.fromkeys(name for row in rows for name in row))
    if path.suffix == ".parquet":
        pq.write_table(pa.table({name: [row.get(name) for row in rows] for name in columns}), path)
    elif path.suffix == ".json":
        path.write_text(json.dumps(rows), encoding="utf-8")
    elif path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    else:
        with path.open("w", encoding="utf-8", newline="") as stream:
            writer = csv.DictWriter(stream, columns, **dialect)
            writer.writeheader()
            writer.writerows(rows)
    return path
