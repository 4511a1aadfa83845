"""Each generated question's meaning is run by brute force on the raw record."""

import random
import re
from collections import Counter
from itertools import islice

import pytest

from dmgnn.datasets.demo import write_demo
from dmgnn.datasets.generated.knowledge import ATTRIBUTE_KINDS, CATEGORIES
from dmgnn.datasets.generated.questions import Generator
from dmgnn.datasets.generated.scene import Description, Link, noun_key
from dmgnn.datasets.generated.wording import Wording
from dmgnn.datasets.gqa import scene_rows
from dmgnn.datasets.json_stream import keyed_records
from dmgnn.graphs.dual import dual_graphs
from dmgnn.parquet import row_batches
from tests.scenes import AWKWARD, real_scenes

MEMBERS = {name: set(map(noun_key, members)) for name, members in CATEGORIES.items()}


def sides(record, entry):
    def middle(start, size, whole):
        return sum(min(max(end / record[whole], 0), 1) for end in (start, start + size)) / 2

    across = middle(entry["x"], entry["w"], "width")
    down = middle(entry["y"], entry["h"], "height")
    found = {"left": across < 0.5, "right": across > 0.5, "top": down < 0.5, "bottom": down > 0.5}
    return {side for side, holds in found.items() if holds}


def linked(record, key, link):
    return any(
        relation["name"] == link.predicate
        and (subject if link.as_subject else relation["object"]) == key
        and fits(record, relation["object"] if link.as_subject else subject, link.other)
        for subject, entry in record["objects"].items()
        for relation in entry["relations"]
    )


def fits(record, key, it):
    entry = record["objects"][key]
    name = noun_key(entry["name"])
    called = {noun_key("thing"), name, noun_key(entry["name"].split()[-1])}
    called |= {noun_key(category) for category in MEMBERS if name in MEMBERS[category]}
    return (
        noun_key(it.noun) in called
        and (it.attribute is None or (it.attribute in entry["attributes"]) != it.negated)
        and (it.side is None or it.side in sides(record, entry))
        and (it.link is None or linked(record, key, it.link))
    )


def answers(record, operation, *arguments):
    """Every answer that the graph supports."""
    objects = record["objects"]
    context = {record.get("location"), record.get("weather")}

    def every(it):
        return [key for key in objects if fits(record, key, it)]

    def one(it):
        (key,) = every(it)
        return key

    def held(it):
        return set(objects[one(it)]["attributes"])

    def values(it, kind):
        return held(it) & set(ATTRIBUTE_KINDS[kind])

    def holding(it, other, options):
        held = [each for each in options if linked(record, one(it), Link(each, True, other))]
        return {each.removesuffix(" of").split()[-1] for each in held}

    def alike(it, noun, kind):
        others = (objects[key] for key in every(Description(noun)) if key != one(it))
        return {entry["name"] for entry in others if values(it, kind) & set(entry["attributes"])}

    found = {
        "alike": alike,
        "attribute": values,
        "choose attribute": lambda it, options: held(it) & set(options),
        "verify": lambda it, claimed: held(it) >= set(claimed),
        "name": lambda it: {objects[key]["name"] for key in every(it)},
        "choose name": lambda it, options: {n for n in options if every(it._replace(noun=n))},
        "exists": lambda it, denied: bool(every(it)) != denied,
        "and": lambda claims, denied: all(bool(every(it)) != denied for it in claims),
        "or": lambda claims, denied: any(bool(every(it)) != denied for it in claims),
        "verify relation": lambda it, link: linked(record, one(it), link),
        "choose relation": holding,
        "is on": lambda it, side: side in sides(record, objects[one(it)]),
        "side": lambda it, options: sides(record, objects[one(it)]) & set(options),
        "common": lambda a, b: {k for k in ATTRIBUTE_KINDS if values(a, k) & values(b, k)},
        "same": lambda a, b, kind, different: (values(a, kind) == values(b, kind)) != different,
        "scene is": lambda claimed: claimed in context,
        "scene": lambda kind: context & set(ATTRIBUTE_KINDS[kind]),
    }[operation](*arguments)
    return found if isinstance(found, set) else {"yes" if found else "no"}


@pytest.fixture(scope="module")
def generated():
    records = dict(islice(real_scenes().items(), 400)) | AWKWARD
    for number, key in enumerate(list(records)[:200]):
        location, weather = ["indoors", "outdoors"][number % 2], ["clear", "cloudy"][number % 3 > 0]
        records[key] = records[key] | {"location": location, "weather": weather}
    (batch,) = row_batches("scenes", scene_rows(records.items(), "test", Counter()), len(records))
    asked = Generator(dual_graphs(batch)).ask_all(15, random.Random(0))
    return [(records[image], question) for image, question in asked]


def test_questions_on_real_graphs_have_one_right_answer(generated):
    for record, question in generated:
        assert answers(record, *question.meaning) == {question.answer}, question
    sorts = Counter(question.meaning[0] for _, question in generated)
    assert len(sorts) == 17
    assert min(sorts.values()) >= 10


def descriptions(value):
    if isinstance(value, Description):
        yield value
    if isinstance(value, tuple | list):
        for part in value:
            yield from descriptions(part)


def test_the_text_says_what_is_meant(generated):
    hops = Counter()
    for _, question in generated:
        text, parts = question.text.lower(), list(descriptions(question.meaning))
        hops[sum(it.link is not None for it in parts)] += 1
        assert (" not " in text) == any(it.negated for it in parts), question
        for it in parts:
            assert it.noun in ("thing", "person") or it.noun in text or "is this" in text, question
            assert (it.attribute or "") in text or it.attribute == "large", question
            assert (it.side or "") in text, question
            assert not it.link or it.link.predicate.removeprefix("to the ").split()[0] in text
    assert hops[2] > 100


def test_a_relation_is_worded_in_its_direction():
    def phrases(as_subject):
        it = Description("cup", link=Link("on", as_subject, Description("box", "red")))
        return {Wording(random.Random(seed)).the(it) for seed in range(99)}

    boxes = ("the red box", "the box that is red")
    assert phrases(True) == {f"the cup {be}on {box}" for be in ("", "that is ") for box in boxes}
    assert phrases(False) == {f"the cup {w}{box} is on" for w in ("", "that ") for box in boxes}


@pytest.mark.parametrize("sort", ["verify", "exists", "and", "or", "verify relation"])
def test_yes_is_as_common_as_no(generated, sort):
    counts = Counter(question.answer for _, question in generated if question.meaning[0] == sort)
    assert 0.4 < counts["yes"] / counts.total() < 0.6


def test_nouns_are_one_only_with_their_plurals():
    same = "man men,horse horses,bus buses,knife knives,cookie cookies,berry berries,ski skis"
    same += ",tomato tomatoes,giraffe giraffes,roof roofs,shelf shelves,couch couches,toy toys"
    apart = "man mane,batter battery,can cane,bean beanie,cook cookie,pan pane,leg leggings"
    for pairs, expected in ((same, True), (apart, False)):
        for one, other in map(str.split, pairs.split(",")):
            assert (noun_key(one) == noun_key(other)) == expected, one


def texts_and_answers(records):
    (batch,) = row_batches("scenes", scene_rows(records.items(), "test", Counter()), len(records))
    return [q[:2] for _, q in Generator(dual_graphs(batch)).ask_all(300, random.Random(0))]


def test_a_users_own_labels_give_no_false_or_blank_question():
    objects = {
        "a": {
            "name": "table",
            "attributes": ["big", ""],
            "relations": [{"name": "", "object": "b"}],
        },
        "b": {"name": "cup", "attributes": ["large"], "relations": [{"name": "on", "object": "c"}]},
        "c": {"name": "", "attributes": ["red"]},
    }
    sky = [{"objects": objects, "weather": weather} for weather in ("cloudy", "sunny")]
    asked = texts_and_answers(dict(zip("12", sky, strict=True)))
    assert {answer for text, answer in asked if text == "Is the table big?"} == {"yes"}
    assert {answer for text, answer in asked if "weather" in text} == {"cloudy", "sunny"}
    for text, answer in asked:
        assert answer
        assert not re.search(r"  | [?,]", text), text


def test_a_clause_after_two_nouns_is_about_both(generated):
    joint = [q for _, q in generated if q.meaning[0] in ("and", "or") and " that " in q.text]
    assert len(joint) > 50
    for question in joint:
        first, second = question.meaning[1]
        assert first[1:] == second[1:], question


def test_the_demo_is_seeded(tmp_path):
    def made(name, seed):
        paths = (tmp_path / f"{name}-scenes.zip", tmp_path / f"{name}-questions.zip")
        write_demo(200, seed, *paths)
        return [path.read_bytes() for path in paths]

    assert made("a", 0) == made("b", 0) != made("c", 1)
    scenes = dict(keyed_records(tmp_path / "a-scenes.zip", "train_sceneGraphs.json"))
    asked = dict(keyed_records(tmp_path / "a-questions.zip", "train_balanced_questions.json"))
    assert {record["imageId"] for record in asked.values()} == scenes.keys()
