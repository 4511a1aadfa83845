import random
import re
from collections import Counter
from itertools import islice

from dmgnn.datasets.demo import write_demo
from dmgnn.datasets.gqa import scene_rows
from dmgnn.datasets.json_stream import keyed_records
from dmgnn.datasets.question_generator import ATTRIBUTE_KINDS, generate_questions
from tests.scenes import AWKWARD, real_scenes


def answers_from_text(record, text):
    """Every answer that the graph supports, found from the question's wording alone."""
    objects = record["objects"]
    triples = {(s, r["name"], r["object"]) for s in objects for r in objects[s]["relations"]}

    def name(key):
        return objects[key]["name"]

    def values(key, kind):
        return set(objects[key]["attributes"]) & set(ATTRIBUTE_KINDS[kind])

    found = set()
    for key in objects:
        if match := re.fullmatch(rf"Is the {re.escape(name(key))} (\w+)\?", text):
            found.add("yes" if match[1] in objects[key]["attributes"] else "no")
        for kind in ATTRIBUTE_KINDS:
            if text == f"What {kind} is the {name(key)}?":
                found |= values(key, kind)
    for subject, predicate, target in triples:
        if text == f"What is the {name(subject)} {predicate}?":
            found.add(name(target))
        if text == f"What is {predicate} the {name(target)}?":
            found.add(name(subject))
        for kind in ATTRIBUTE_KINDS:
            if text == f"What {kind} is the thing that the {name(subject)} is {predicate}?":
                found |= values(target, kind)
        opening = f"The {name(subject)} is {predicate} something. What is that "
        if text.startswith(opening):
            found |= {name(o) for s, p, o in triples if s == target and text == f"{opening}{p}?"}
    return found


def test_questions_on_real_graphs_have_one_right_answer():
    records = dict(islice(real_scenes().items(), 200)) | AWKWARD
    kinds = Counter()
    for row in scene_rows(records.items(), "test", Counter()):
        for question in generate_questions(row, 10, random.Random(0)):
            assert answers_from_text(records[row["image_id"]], question.text) == {question.answer}
            kinds[question.detailed] += 1
    assert len(kinds) == 5
    assert min(kinds.values()) > 50


def test_the_demo_is_seeded_and_right(tmp_path):
    def made(name, seed):
        paths = (tmp_path / f"{name}-scenes.zip", tmp_path / f"{name}-questions.zip")
        write_demo(200, seed, *paths)
        return [path.read_bytes() for path in paths]

    assert made("a", 0) == made("b", 0) != made("c", 1)
    scenes = dict(keyed_records(tmp_path / "a-scenes.zip", "train_sceneGraphs.json"))
    asked = dict(keyed_records(tmp_path / "a-questions.zip", "train_balanced_questions.json"))
    for record in asked.values():
        assert answers_from_text(scenes[record["imageId"]], record["question"]) == {
            record["answer"]
        }
    answers = Counter(record["answer"] for record in asked.values())
    assert 0.8 < answers["yes"] / answers["no"] < 1.25
    assert any(record["types"]["detailed"] == "two_hops" for record in asked.values())
