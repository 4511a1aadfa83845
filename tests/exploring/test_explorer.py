"""What the page shows, without a browser."""

import json
import sys
from xml.etree.ElementTree import fromstring

import numpy as np
import pytest
from PIL import Image

import dmgnn
from dmgnn.asking.scene import scene_of
from dmgnn.cli.main import main
from dmgnn.datasets.user_files import graph_tables, scene_row
from dmgnn.exploring.cards import answer_card
from dmgnn.exploring.explorer import open_explorer
from dmgnn.exploring.picture_view import picture_view
from dmgnn.generation.pictures import Picture
from dmgnn.models.explaining.shares import Attention
from tests.exploring.results import QUESTIONS, scored_model
from tests.scenes import AWKWARD
from tests.untrained import GRAPH, untrained_model


def explorer_of(model, scene_graphs=None, pictures=()):
    return open_explorer(model, None, "cpu", scene_graphs, list(pictures))


def texts(html, path):
    return [each.text for each in fromstring(html).findall(path)]


def test_a_users_graph_comes_first_and_does_not_inherit_the_runs_answers(tmp_path):
    (tmp_path / "own.json").write_text(json.dumps({"awkward": GRAPH}))
    explorer = explorer_of(scored_model(tmp_path), tmp_path / "own.json")
    assert explorer.ids == ["awkward", "plain"]
    assert "man → near → dog" in explorer.show("awkward", None, "", "")
    assert not explorer.questions_about("awkward")
    assert "truth right" in explorer.show("plain", None, QUESTIONS[0][1], "")
    assert "no graph of image 'other'" in explorer.show("other", None, "", "")


def test_untyped_multiple_choice_mistakes_are_grouped_by_first_word(tmp_path):
    explorer = explorer_of(scored_model(tmp_path, choices=["a dog", "red"], typed=False))
    counts = {name: len(rows) for name, rows in explorer.scored.mistakes.items()}
    assert counts == {"all": 3, "first word: is": 2, "first word: what": 1}
    assert sorted(
        texts(explorer.mistake("first word: what", 0), ".//*[@class='answers']//span")
    ) == ["a dog", "red"]
    assert "picks among choices" in explorer.show("plain", None, "What is it?", "")
    assert texts(explorer.show("plain", None, "What is it?", "\nman\n"), ".//strong") == ["man"]


def test_a_damaged_picture_leaves_the_graph_to_ask_about(tmp_path):
    (tmp_path / "plain.jpg").write_text("no picture")
    explorer = explorer_of(scored_model(tmp_path), pictures=[tmp_path / "plain.jpg"])
    html = explorer.show("plain", None, "Is it red?", "")
    assert "plain.jpg is not a picture" in html
    assert texts(html, ".//strong")


@pytest.mark.parametrize("architecture", ["dmgnn-plus", "question-only"])
def test_any_graph_can_be_drawn(tmp_path, architecture):
    asker = dmgnn.load(untrained_model(tmp_path, architecture))
    for graph in [*AWKWARD.values(), [("man", "on", "man")]]:
        row, answer = scene_row(graph), asker.ask(graph, "what is on the table")
        html = answer_card(row, None, "what", answer, None)
        assert "nan" not in html
        assert len(texts(html, ".//circle")) == min(len(row["objects"]), 24)


@pytest.mark.parametrize("size", [{"width": 200, "height": 100}, {}])
def test_a_box_lies_on_its_place_in_the_picture(tmp_path, size):
    """Without a stated size, boxes are in the picture's own pixels."""
    Image.new("RGB", (400, 200) if size else (200, 100)).save(tmp_path / "a.png")
    row = scene_row({"objects": GRAPH["objects"], **size})
    attention = Attention(np.array([0, 0.9, 0]), np.zeros(3), np.zeros(2))
    scene, picture = scene_of(graph_tables([row])), Picture("a", tmp_path / "a.png")
    drawing = picture_view(row, scene, attention, picture)
    (dog,) = drawing.findall("rect[@class='noticed']")
    scale = float(drawing.find("image").get("width")) / 200
    found = [float(dog.get(side)) / scale for side in ("x", "y", "width", "height")]
    assert found == pytest.approx([60, 50, 40, 30], abs=0.01)


def test_ask_finds_the_runs_graphs_too(tmp_path, capsys):
    model = scored_model(tmp_path)
    assert main(["ask", f"--model={model}", "--image-id=plain", "Is it red?"]) == 0
    assert capsys.readouterr().out == f"{dmgnn.load(model).ask(GRAPH, 'Is it red?')}\n"
    assert main(["ask", f"--model={model}", "Is it red?"]) == 1
    assert "--image-id such as 'plain'" in capsys.readouterr().err


def test_what_is_missing_is_named(tmp_path, capsys, monkeypatch):
    command = ["explore", f"--model={untrained_model(tmp_path)}", "--no-browser"]
    assert main(command) == 1
    assert "give --scene-graphs or --generator" in capsys.readouterr().err
    monkeypatch.setitem(sys.modules, "gradio", None)
    assert main(command) == 1
    assert "pip install '.[explore]'" in capsys.readouterr().err
