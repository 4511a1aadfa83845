import json
import zipfile
from collections import Counter
from types import SimpleNamespace

import polars as pl
import pytest

from dmgnn.datasets.answers import normalise_answer
from dmgnn.datasets.ingest_vg import ingest_questions, ingest_scenes
from dmgnn.datasets.roles import read_questions
from dmgnn.datasets.split import assign_roles
from dmgnn.datasets.vg_questions import v7w_rows, vg_rows
from dmgnn.errors import DmgnnError
from dmgnn.vectors.corpus import write_corpus
from dmgnn.vectors.embeddings import build_embeddings
from tests.archives import glove_text, small_genome, write_genome
from tests.scenes import real_data

FILES = {"vg": "question_answers.json", "v7w": "dataset_v7w_telling.json"}


def open_rows(*entries, repairs=None):
    return list(
        vg_rows([("1", {"qas": entries})], "q.json", Counter() if repairs is None else repairs)
    )


def choice_row(answer, decoys, split="test"):
    entry = {"question": "Who?", "answer": answer, "multiple_choices": decoys}
    return next(v7w_rows([("1", {"split": split, "qa_pairs": [entry]})], "q.json", Counter()))


def tables(folder, layout, files):
    given = write_genome(folder, files)
    paths = SimpleNamespace(**{n: folder / n for n in ("scenes", "questions", "images", "report")})
    ingest_scenes(given["scene_graphs.json"], given["image_data.json"], paths.scenes, paths.report)
    ingest_questions(given[FILES[layout]], layout, paths.questions, paths.report)
    assign_roles(paths.scenes, paths.questions, 0.1, paths.images, paths.report)
    return paths


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("The dog.", "dog"),
        ("Two.", "2"),
        ("None.", "0"),
        ("1,000", "1000"),
        ("t-shirt", "t shirt"),
        ("Red, white and  blue.", "red white and blue"),
        ("2.5 feet.", "2.5 feet"),
        ("11:32 A.M.", "11:32 am"),
        ("On a man's head.", "on man's head"),
        ('"WALK".', "walk"),
        ("Another theater.", "another theater"),
        ("A.", "a"),
        ("+.", "+"),
    ],
)
def test_answers_are_normalised(answer, expected):
    assert normalise_answer(answer) == expected


def test_kinds():
    kinds = {
        "What's that?": "what",
        "What color is it?": "color",
        "What is the colour of it?": "color",
        "What is colorful?": "what",
        "How many colors are there?": "how",
        " WHERE, then?": "where",
        "Whose is it?": "who",
        "When?": "when",
        "Why not?": "why",
        "Is it what I think?": None,
    }
    rows = open_rows(*({"question": question, "answer": "a"} for question in kinds))
    assert [row["kind"] for row in rows] == list(kinds.values())


def test_made_ids_are_distinct_and_outlast_other_questions():
    who, why = ({"question": text, "answer": "Me."} for text in ("Who?", "Why?"))
    repairs = Counter()
    rows = open_rows(why, who, {"question": " ?"}, who, who | {"qa_id": 5}, repairs=repairs)
    ids = [row["question_id"] for row in rows]
    assert len(set(ids)) == 4
    assert [open_rows(who)[0]["question_id"], "5"] == [ids[1], ids[3]]
    assert repairs == {
        "ids made for questions without a qa_id": 3,
        "questions without words, or too long, dropped": 1,
    }


def test_the_order_of_choices_is_the_same_whichever_is_right():
    choices = ["A man.", "Man.", "Two.", "2."]
    for right in choices:
        row = choice_row(right, [choice for choice in choices if choice != right])
        assert row["answer"] == right
        assert row["choices"] == choice_row(choices[0], choices[1:])["choices"]
        assert sorted(row["choices"]) == sorted(choices)


def test_a_decoy_of_the_answers_own_words_is_not_wrong():
    row = choice_row("T-shirt.", ["t shirt", "Hat.", "Coat."])
    assert sorted(row["choices"]) == ["Coat.", "Hat.", "T-shirt.", "T-shirt."]


@pytest.mark.parametrize(
    ("read", "message"),
    [
        (lambda: choice_row("a", ["b", "c"]), "has 2 wrong choices, not 3"),
        (lambda: choice_row("a", "bcd"), "expected a list"),
        (lambda: choice_row("a", ["b", "c", "d"], "dev"), "train, val or test, not 'dev'"),
        (lambda: open_rows({"answer": "a"}), "lacks the field 'question'"),
        (lambda: open_rows({"question": "Who?", "image_id": 2}), "has the image_id '2'"),
    ],
)
def test_bad_questions(read, message):
    with pytest.raises(DmgnnError, match=f"q.json: image '1'.*{message}"):
        read()


def test_images_are_split_7_1_2_and_keep_their_role_among_more(tmp_path):
    many, few = (
        dict(pl.read_parquet(tables(tmp_path, "vg", small_genome(n)).images).rows())
        for n in (3000, 100)
    )
    shares = {role: count / len(many) for role, count in Counter(many.values()).items()}
    assert shares == pytest.approx({"train": 0.7, "holdout": 0.1, "val": 0.2}, abs=0.02)
    assert few.items() <= many.items()


def test_visual7w_keeps_its_own_splits(tmp_path):
    files = small_genome()
    images = files[FILES["v7w"]]["images"]
    del images[0]  # a graph that no question asks about
    paths = tables(tmp_path, "v7w", files)
    for role, split in {"train": "train", "holdout": "val", "val": "test"}.items():
        found = read_questions(paths.questions, paths.images, role, ["image_id"])["image_id"]
        own = [str(each["image_id"]) for each in images[:-1] if each["split"] == split]
        assert Counter(found.to_pylist()) == Counter(own * 2)
    assert len(pl.read_parquet(paths.images)) == 58
    report = json.loads(paths.report.read_text())
    assert report["left out"]["train questions without a graph"] == 2
    assert list(report["unmatched"].values()) == [1, 1]


def test_only_training_choices_join_the_training_text(tmp_path):
    files = small_genome()
    for image in files[FILES["v7w"]]["images"]:
        image["qa_pairs"][0]["multiple_choices"][0] = f"{image['split']}word."
    paths = tables(tmp_path, "v7w", files)
    inputs = (paths.scenes, paths.questions, paths.images)
    words = ["valword", "trainword", "testword"]
    (tmp_path / "glove").write_text(glove_text(words))
    build_embeddings(tmp_path / "glove", None, 0, *inputs, tmp_path / "table", paths.report)
    assert pl.read_parquet(tmp_path / "table")["word"].to_list() == ["trainword"]
    write_corpus(*inputs, tmp_path / "corpus")
    assert set((tmp_path / "corpus").read_text().split()) & set(words) == {"trainword"}


def test_the_real_visual7w_slice_arrives_whole(tmp_path):
    archive = real_data("vg/dataset_v7w_telling.zip")
    ingest_questions(archive, "v7w", tmp_path / "table", tmp_path / "report")
    with zipfile.ZipFile(archive) as opened:
        images = json.loads(opened.read(FILES["v7w"]))["images"]
    pairs = [pair for image in images for pair in image["qa_pairs"]]
    rows = pl.read_parquet(tmp_path / "table").to_dicts()
    assert Counter(row["split"] for row in rows) == {"train": 11203, "val": 2008}
    assert [(row["answer"], row["kind"], len(row["choices"])) for row in rows] == [
        (pair["answer"].strip(), pair["type"], 4) for pair in pairs
    ]
    places = Counter(row["choices"].index(row["answer"]) for row in rows)
    assert [places[n] / len(rows) for n in range(4)] == pytest.approx([0.25] * 4, abs=0.015)
