import re
from html.parser import HTMLParser

import polars as pl
import pytest
import yaml

from dmgnn.errors import DmgnnError
from dmgnn.tables.paper import attention_panels, reported
from dmgnn.tables.write import write_tables
from tests.evaluation.cases import scored_run
from tests.scenes import REPOSITORY

QUESTIONS = [{"structural": "query"}, {"structural": "verify"}, {}, {}, {"image_id": "none"}]
CONFIG = yaml.safe_load((REPOSITORY / "config/config.yaml").read_text())
MODELS = {name: CONFIG["models"][name] for name in CONFIG["ablation"] + CONFIG["baselines"]}


def tabulated(
    folder,
    runs,
    questions=QUESTIONS,
    comparison="accuracy",
    data_format="gqa",
    scene_graphs="ground-truth",
):
    """The CSV's rows, and the text of the other formats. A run is a model and its predictions."""
    folders = [
        scored_run(folder / str(number), questions, predictions, MODELS.get(model))
        for number, (model, predictions) in enumerate(runs)
    ]
    paths = [folder / f"table.{suffix}" for suffix in ("csv", "md", "tex", "html")]
    write_tables(
        [each / "metrics.json" for each in folders],
        [each / "answers.parquet" for each in folders],
        folders,
        [model for model, _ in runs],
        *(comparison, "title", "val", data_format, scene_graphs),
        **dict(zip(("csv", "markdown", "latex", "html"), paths, strict=True)),
    )
    return pl.read_csv(paths[0]), *(path.read_text() for path in paths[1:])


def test_seeds_are_averaged_and_compared_with_the_first_model(tmp_path):
    runs = [("a", "yes no no no"), ("a", "yes yes yes no"), ("b", "no no no no")]
    table, markdown, latex, _ = tabulated(tmp_path, [*runs, ("c", "yes no yes no")])
    assert table.columns[:11] == [
        *("model", "seeds", "accuracy", "accuracy_std", "binary", "open", "structural_query"),
        *("structural_verify", "questions", "questions_without_graph", "images_seen_in_training"),
    ]
    assert table[:2, :6].rows() == [("a", 2, 50, 35.36, 50, 100), ("b", 1, 0, None, 0, 0)]
    assert table["difference"].to_list() == [None, -50, 0]
    assert table["difference_low"][1] < -50 < table["difference_high"][1] <= 0
    assert table["questions_without_graph", "parameters", "validity"].row(0) == (1, 1234, None)
    for text in (markdown, latex):
        assert "lack of a graph: 1." in text
        assert "35.36" in text


def test_equal_answers_differ_by_nothing(tmp_path):
    table, *_ = tabulated(tmp_path, [("a", "yes no yes no"), ("b", "yes red yes red")])
    assert table["difference", "difference_low", "difference_high"].row(1) == (0, 0, 0)


def test_runs_on_different_questions_are_refused(tmp_path):
    folders = [scored_run(tmp_path / str(n), [{}] * n, "yes " * n) for n in (1, 2)]
    files = ([each / name for each in folders] for name in ("metrics.json", "answers.parquet"))
    with pytest.raises(DmgnnError, match="b and a were scored on different questions"):
        write_tables(*files, folders, ["a", "b"], "accuracy", "", "val", "gqa", "ground-truth")


def test_each_configured_ablation_gets_the_papers_figure():
    found = {name: reported(own, "gqa", "ablation") for name, own in MODELS.items()}
    assert {name: each.figures["accuracy"] for name, each in found.items() if each} == {
        **{"dmgnn": 75.2, "base-obj": 35.4, "base-obj+mp": 39.3, "base-rel": 35.2},
        **{"base-rel+mp": 38.8, "dual": 67.9, "no-attributes": 71.6, "no-relations": 74.5},
        "no-question": 54.9,
    }
    assert list(attention_panels(MODELS).values()) == ["base-obj", "base-rel", "dual", "dmgnn"]
    assert reported({"hidden": 8, "steps": 1}, "vg", "ablation").figures == {"accuracy": 75.2}
    assert reported({"graphs": "object", "gates": "relu"}, "vg", "ablation") is None


def test_the_papers_figures_name_their_dataset(tmp_path):
    runs = [("dmgnn", "yes"), ("question-only", "no")]
    table, markdown, *_ = tabulated(tmp_path, runs, [{"kind": "who"}], data_format="vg")
    assert table["reported", "reported_kind_who", "reported_on"].rows() == [
        (75.4, 82.6, "Visual Genome, ground-truth graphs"),
        (None, None, None),
    ]
    assert re.search(r"\| who +\| +100.00 \| +82.6 \|", markdown)
    table, *texts = tabulated(tmp_path, runs, [{}], data_format="vg", scene_graphs="motifs")
    assert table["reported", "reported_on", "scene_graphs"].row(0) == (72.9, "Motif-VG", "motifs")
    assert all("Scene graphs: motifs." in text for text in texts)
    table, markdown, *_ = tabulated(tmp_path, runs, [{}], data_format="demo")
    assert table["reported"].to_list() == [None, None]
    assert "reported" not in markdown
    _, markdown, *_ = tabulated(tmp_path, runs, [{}], "ablation", "demo")
    assert "reported (Visual Genome)" in markdown
    assert "synthetic, so the two are not comparable" in markdown


def test_a_split_without_answers_says_so(tmp_path):
    table, *texts = tabulated(tmp_path, [("a", "yes"), ("b", "no")], [{"answer": None}])
    assert table["accuracy", "questions", "difference"].rows() == [(None, 0, None)] * 2
    assert all("Nothing can be scored" in text for text in texts)


@pytest.mark.parametrize(
    ("name", "in_csv", "in_markdown", "in_latex"),
    [
        ("a_b & 50%", "a_b & 50%", r"a_b \& 50%", r"a\_b \& 50\%"),
        ("=1+1", "'=1+1", "=1+1", "=1+1"),
        ("<b>|", "<b>|", r"\<b\>\|", r"\textless{}b\textgreater{}\textbar{}"),
        ("$x$ _y_", "$x$ _y_", r"\$x\$ \_y\_", r"\$x\$ \_y\_"),
        ("[a]\n\\b", "[a]\n\\b", r"\[a\] \\b", r"{[}a] \textbackslash{}b"),
    ],
)
def test_names_stay_text(tmp_path, name, in_csv, in_markdown, in_latex):
    table, markdown, latex, page = tabulated(tmp_path, [(name, "yes")], [{"semantic": name}])
    assert table["model"][0] == in_csv
    assert f"\n| {in_markdown} " in markdown
    assert f" {in_markdown} (1) |" in markdown
    assert f"\n{in_latex} & 1 & " in latex
    shown, parser = [], HTMLParser()
    parser.handle_data = lambda text: shown.append(text.strip())
    parser.feed(page)
    assert " ".join(name.split()) in shown
