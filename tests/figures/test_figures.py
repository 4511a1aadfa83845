import hashlib

import numpy as np
import pyarrow as pa
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

from dmgnn.asking.scene import Scene, scene_of
from dmgnn.errors import DmgnnError
from dmgnn.figures.by_type import draw_accuracy_by_type
from dmgnn.figures.curves import draw_learning_curves
from dmgnn.figures.panels import Panel, attended_rows, draw_panels
from dmgnn.figures.question import pick_question
from dmgnn.figures.ring import MAX_OBJECTS, ring
from dmgnn.graphs.dual import DualGraphs
from dmgnn.models.explaining.shares import Attention
from dmgnn.parquet import schema, write_table
from tests.evaluation.cases import scored_run

AWKWARD = r"_a $\nonsense$"  # as mathematics it fails to draw, and legends skip a leading _


@pytest.fixture
def saved(monkeypatch):
    """The figures that get saved."""
    figures, save = [], Figure.savefig

    def watched(figure, *arguments, **options):
        figures.append(figure)
        save(figure, *arguments, **options)

    monkeypatch.setattr(Figure, "savefig", watched)
    return figures


def texts(figure):
    return [text.get_text() for text in figure.findobj(Text)]


def test_bars_are_means_over_seeds(tmp_path, saved):
    questions = [{"kind": "who"}, {"kind": "who"}, {"kind": AWKWARD}]
    runs = enumerate(["yes yes no", "yes no no", "no no yes"])
    metrics = [scored_run(tmp_path / str(n), questions, said) / "metrics.json" for n, said in runs]
    png, pdf = tmp_path / "a.png", tmp_path / "a.pdf"
    draw_accuracy_by_type(metrics, ["a", "a", AWKWARD], "title", "val", png, pdf)
    bars = {a.get_title(): [round(bar.get_width()) for bar in a.patches] for a in saved[0].axes}
    assert bars == {
        "all\n3 questions": [50, 33],
        "who\n2 questions": [75, 0],
        f"{AWKWARD}\n1 question": [0, 100],
    }
    assert (png.read_bytes()[1:4], pdf.read_bytes()[1:4]) == (b"PNG", b"PDF")


def test_a_split_without_answers_says_so(tmp_path, saved):
    metrics = scored_run(tmp_path, [{"answer": None}], "yes") / "metrics.json"
    draw_accuracy_by_type([metrics], ["a"], "title", "test", tmp_path / "a.png", tmp_path / "a.pdf")
    assert "Nothing can be scored: the test questions have no answers." in texts(saved[0])


def test_curves_are_the_histories(tmp_path, saved):
    counted = scored_run(tmp_path / "counted", [{}], "yes", {"architecture": "commonest"})
    folders = [scored_run(tmp_path / "trained", [{}], "yes"), counted]
    draw_learning_curves(
        folders, [AWKWARD, "commonest"], "t", tmp_path / "a.png", tmp_path / "a.pdf"
    )
    loss, accuracy = ([list(line.get_ydata()) for line in a.lines] for a in saved[0].axes)
    assert (loss, accuracy) == ([[2, 1]], [[40, 30], [40, 40]])
    assert [text.get_text() for text in saved[0].legends[0].get_texts()] == [AWKWARD, "commonest"]


def graphs(*rows):
    plain = {"subjects": [0], "predicates": ["on"], "objects": [1]}
    nodes = pa.Table.from_pylist([plain | row for row in rows], schema("object_graph"))
    return DualGraphs(nodes, None, pa.table({"objects": [[1]], "attributes": [["red"]]}))


def test_rows_are_named_by_what_they_stand_for():
    row = {"names": ["cup", "cup"], "boxes": [0.5, 0, 1, 1, 0, 0, 0.5, np.nan]}
    scene = scene_of(graphs(row))
    attention = Attention(np.array([0.1, 0]), np.array([0.2]), np.array([0.4]))
    assert [(label, round(share, 6)) for label, share, _ in attended_rows(scene, attention)] == [
        ("cup 1 → on → cup 2", 0.4),
        ("null row", 0.3),
        ("cup 2: red", 0.2),
        ("cup 1", 0.1),
    ]
    places = ring(scene, [attention])
    assert places[1][0] < 0 < places[0][0]


@pytest.mark.parametrize("size", [0, 1, 60])
def test_any_graph_can_be_drawn(tmp_path, saved, size):
    relations = [(n, AWKWARD, other) for n in range(size) for other in (n, (n + 1) % size)]
    scene = Scene([f"thing{n}" for n in range(size)], np.zeros((size, 4)), [], relations)
    attention = Attention(np.arange(size) / 4000, np.zeros(0), np.full(len(relations), 0.004))
    panel = Panel("Obj", attention, [(AWKWARD, 0.7), ("no", 0.3)])
    draw_panels([tmp_path / "a.png"], AWKWARD, "", scene, "no", [panel])
    shown = texts(saved[0])
    assert "no ✓" in shown
    assert {text for text in shown if text in scene.names} == set(scene.names[-MAX_OBJECTS:])
    assert any("most attended objects" in text for text in shown) == (size > MAX_OBJECTS)


def test_the_question_is_picked_by_its_hash_or_by_name(tmp_path):
    tables = graphs(*({"image_id": str(size), "names": ["cup"] * size} for size in (2, 25)))
    plain = {"image_id": "2", "split": "val", "is_balanced": True}
    ids = sorted("abcdefg", key=lambda key: hashlib.sha256(key.encode()).digest())
    unfit = [{"image_id": "25"}, {"split": "train"}, {"extra": "x"}, {"is_balanced": False}]
    changes = zip(ids, [*unfit, {"image_id": "none"}, {}, {}], strict=True)
    rows = [plain | {"question_id": key} | change for key, change in changes][::-1]
    path = tmp_path / "questions.parquet"
    write_table(path, "questions", pa.Table.from_pylist(rows, schema("questions")))
    assert pick_question(path, tables, None)[0]["question_id"] == ids[5]
    assert pick_question(path, tables, ids[0])[0]["image_id"] == "25"
    with pytest.raises(DmgnnError, match=f"figure_question: .* no question '{ids[4]}'"):
        pick_question(path, tables, ids[4])
