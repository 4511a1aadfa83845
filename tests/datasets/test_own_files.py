import json
import unicodedata
from collections import Counter

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dmgnn.datasets.gqa import scene_record
from dmgnn.datasets.own.questions import QuestionReader
from dmgnn.datasets.user_files import read_inputs, scene_row, scene_rows
from dmgnn.errors import DmgnnError
from tests.own_data import save

SUFFIXES = [".csv", ".json", ".jsonl", ".parquet"]
TRIPLES = "image_id,subject,predicate,object"
BOX = "subject_x,subject_y,subject_w,subject_h"
quick = settings(
    max_examples=30,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


@pytest.fixture
def write(tmp_path):
    def written(content, name="file.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return written


def question_rows(path, multiple_choice=False):
    return QuestionReader(multiple_choice).rows(path)


def meaning(scene):
    """What a model sees, in any order."""
    objects = [(o["name"], tuple(sorted(o["attributes"])), o["x"] or 0) for o in scene["objects"]]
    edges = [
        (objects[r["subject"]], r["predicate"], objects[r["object"]]) for r in scene["relations"]
    ]
    return sorted(objects), sorted(edges)


def meanings(path):
    return {row["image_id"]: meaning(row) for row in scene_rows(path, Counter())}


labels = st.sampled_from(["na", "none", "2", "café", 'a "b"', "x y", "=1+1", "null"])


@st.composite
def scenes(draw):
    objects = [
        {"id": str(at), "name": draw(labels), "attributes": draw(st.lists(labels, unique=True))}
        | dict.fromkeys("xywh", draw(st.none() | st.integers(1, 9999).map(lambda n: n / 4)))
        for at in range(draw(st.integers(1, 4)))
    ]
    ends = st.integers(0, len(objects) - 1)
    edges = draw(st.lists(st.tuples(ends, labels, ends), unique=True, max_size=5))
    relations = [dict(zip(("subject", "predicate", "object"), e, strict=True)) for e in edges]
    return {"objects": objects, "relations": relations}


def as_triples(image_id, scene):
    def end(side, entry):
        fields = entry | {"attributes": "|".join(entry["attributes"])}
        return {side: fields.pop("name")} | {f"{side}_{k}": v for k, v in fields.items()}

    objects, blank = scene["objects"], {"image_id": image_id, "predicate": None, "object": None}
    return [blank | end("subject", entry) for entry in objects] + [
        blank
        | {"predicate": r["predicate"]}
        | end("subject", objects[r["subject"]])
        | end("object", objects[r["object"]])
        for r in scene["relations"]
    ]


def as_genome(image_id, scene):
    return {
        "image_id": image_id,
        "objects": [o | {"object_id": int(o["id"])} for o in scene["objects"]],
        "relationships": [
            {"subject_id": r["subject"], "predicate": r["predicate"], "object_id": r["object"]}
            for r in scene["relations"]
        ],
    }


@quick
@given(st.dictionaries(st.sampled_from(["7", "007", "é 1"]), scenes(), min_size=1), st.randoms())
def test_every_layout_gives_the_same_graphs(tmp_path, write, graphs, rng):
    expected = {image_id: meaning(scene) for image_id, scene in graphs.items()}
    triples = [row for pair in graphs.items() for row in as_triples(*pair)]
    rng.shuffle(triples)
    genome = [as_genome(*pair) for pair in graphs.items()]
    keyed = {image_id: scene_record(scene) for image_id, scene in graphs.items()}
    paths = [save(tmp_path / f"triples{suffix}", triples) for suffix in SUFFIXES]
    paths += [save(tmp_path / f"genome{suffix}", genome) for suffix in (".json", ".jsonl")]
    paths += [save(tmp_path / "tabs.tsv", triples, delimiter="\t"), write(json.dumps(keyed), "gqa")]
    for path in paths:
        assert meanings(path) == expected, path.name
    for record, (image_id, scene) in zip(genome, graphs.items(), strict=True):
        for graph in (record, keyed[image_id], as_triples(image_id, scene)):
            assert meaning(scene_row(graph)) == expected[image_id]


texts = st.text(st.sampled_from('ab ,;|"\n\té'), max_size=8).map(lambda text: f"a{text}?")


@quick
@given(st.lists(st.tuples(texts, labels), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_every_layout_gives_the_same_questions(tmp_path, pairs, delimiter):
    rows = [{"image_id": "007", "question": asked, "answer": answer} for asked, answer in pairs]
    paths = [save(tmp_path / f"q{suffix}", rows, delimiter=delimiter) for suffix in SUFFIXES]
    first, *others = (list(question_rows(path)) for path in paths)
    assert [(row["question"].split(), row["answer"]) for row in first] == [
        (asked.split(), answer) for asked, answer in pairs
    ]
    assert len({row["question_id"] for row in first}) == len(rows)
    assert all(other == first for other in others)


CLEAN = 'image_id,question,answer\n007,"Café, or not?",no\n8,Who?,NA\n8,What?,None\n9,How many?,2\n'


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "sep=;\n" + CLEAN.replace(",", ";").replace("é;", "é,"),
        "My questions, 2026\n\n" + CLEAN.replace("\n", "\n,,\n\n"),
        CLEAN.replace("image_id,question,answer", "Image ID , QUESTION,Answer,,"),
        CLEAN.replace("image_id", "imageId").replace(",no", ", No ").replace(",2", ",2.0"),
        CLEAN.replace(',"', ' , "').replace('",', '" ,').replace("NA", "NA\u200b"),
        unicodedata.normalize("NFD", CLEAN),
        CLEAN.replace("\n9", "\nimage_id,question,answer\n9"),
        "\n".join("," + line for line in CLEAN.splitlines()),
    ],
)
def test_files_as_people_save_them(write, saved):
    clean = list(question_rows(write(CLEAN)))
    assert [row["answer"] for row in clean] == ["no", "na", "none", "2"]
    assert clean[0]["image_id"] == "007"
    assert list(question_rows(write(saved))) == clean


@pytest.mark.parametrize("suffix", SUFFIXES[1:])
def test_numbers_are_read_as_they_would_be_typed(tmp_path, suffix):
    rows = [{"image_id": 7.0, "question": "How many?", "answer": n} for n in (2.0, 2.5, None)]
    found = list(question_rows(save(tmp_path / f"q{suffix}", rows)))
    assert [(r["image_id"], r["answer"]) for r in found] == [("7", "2"), ("7", "2.5"), ("7", None)]


def test_gqas_own_fields_are_read_and_a_users_of_their_names_are_not(write):
    asked = {"imageId": "1", "question": "Who?", "isBalanced": False, "types": {"semantic": "rel"}}
    (row,) = question_rows(write(json.dumps({"q": asked}), "q.json"))
    assert (row["question_id"], row["is_balanced"], row["semantic"]) == ("q", False, "rel")
    (row,) = question_rows(write("image_id,question,types,is_balanced\n1,Who?,rel,FALSE"))
    assert (row["is_balanced"], row["semantic"]) == (False, None)


def test_made_ids_stay_when_other_rows_change(write):
    def ids(*rows):
        path = write("\n".join(["image_id,question", *rows]))
        return {row["question"]: row["question_id"] for row in question_rows(path)}

    assert ids("1,Who?", "1,Why?").items() <= ids("2,How?", "1,Why?", "1,Who?").items()


def test_choices_keep_their_text_and_lose_their_order(write):
    def chosen(header, cells):
        (row,) = question_rows(write(f"id,image,question,answer,{header}\nq,1,A?,{cells}"), True)
        return row["answer"], row["choices"]

    answer, choices = chosen("choices", "a dog,A cat| A Dog |NA")
    assert (answer, sorted(choices)) == ("A Dog", ["A Dog", "A cat", "NA"])
    assert chosen("Choice 1,Choice 2,Choice 3", "a dog,NA,A Dog,A cat") == (answer, choices)


@pytest.mark.parametrize(
    ("rows", "objects", "relations"),
    [
        ([",,,,,Man,on,cup", ",,,,,man ,on,cup", ",,,,,dog,,"], 3, 1),
        (["1,,,,,man,on,cup", "2,,,,,man,on,cup", "1.0,,,,,,near,cup"], 3, 3),
        ([",1,1,1,1,man,on,cup", ",2,1,1,1,man,on,cup"], 3, 2),
        ([",,,,,cup,on,man", ",1,1,1,1,man,,", "man,,,,,dog,,"], 3, 1),
    ],
)
def test_a_name_is_one_object_unless_ids_or_boxes_differ(write, rows, objects, relations):
    header = f"image_id,subject_id,{BOX},subject,predicate,object"
    (scene,) = scene_rows(write("\n".join([header, *(f"1,{row}" for row in rows)])), Counter())
    assert len({entry["id"] for entry in scene["objects"]}) == len(scene["objects"]) == objects
    assert len(scene["relations"]) == relations


def test_decimal_commas(write):
    header = f"{TRIPLES},{BOX}".replace(",", ";")
    (scene,) = scene_rows(write(f"{header}\n1;cup;;;12,345;0.125;1,5;2"), Counter())
    assert [scene["objects"][0][side] for side in "xywh"] == [12.345, 0.125, 1.5, 2]


def test_only_wanted_images_are_converted_and_repairs_are_counted(write):
    path = write(f"{TRIPLES},bbox\n1,Cup,on,mat,\n2,cup,on,,\n1,cup,on,mat,")
    repairs = Counter()
    assert [row["image_id"] for row in scene_rows(path, repairs, {"1"})] == ["1"]
    assert repairs == {
        "labels lower-cased or trimmed": 1,
        "repeated relations dropped": 1,
        "columns not read (bbox)": 1,
    }


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("g.csv", f"{TRIPLES}\n1,a,on,b\n\n1,a,on,", "line 4: it has the predicate 'on' and no"),
        ("g.csv", f"{TRIPLES}\n1,a,,b", "line 2: it has an object and no predicate"),
        ("g.csv", f"{TRIPLES}\n,a,on,b", "line 2: its image_id is empty"),
        ("g.csv", f"{TRIPLES},{BOX}\n1,a,,,1,2,3,", "part of a box, without subject_h"),
        ("g.csv", f'{TRIPLES},width\n1,a,,,"1,200"', "line 2: its width '1,200' should be"),
        ("g.csv", f"{TRIPLES},width\n1,a,,,1.200".replace(",", ";"), "line 2: its width 1.200"),
        ("g.csv", f"{TRIPLES},width\n1,a,,,5\n1,b,,,6", "line 3: the image's width is 6"),
        ("g.csv", f"{TRIPLES},subject_id\n1,a,,,x\n1,b,,,x", "'1': object 'x' is both 'a' and"),
        ("g.csv", f"{TRIPLES},subject_id\n1,a,,,x\n1,a,on,a,y", "2 objects are named 'a'"),
        ("g.csv", f"{TRIPLES},subject_id\n1,,,,x", "no row gives the name of object 'x'"),
        ("g.csv", "image_id,subject,object\n1,a,b", "none has predicate"),
        ("g.json", '{"1": {"objects": {}}, "1": {"objects": {}}}', "'1' occurs more than once"),
        ("g.json", '[{"image_id": 1, "objects": []}, {"ima', "JSON after record 1"),
        ("g.json", '{"1": {"objects": {}, "relationships": [1]}}', "list their own `relations`"),
        ("g.json", '{"1": {"objects": [{"relations": [1]}]}}', "graph's `relationships`"),
        ("g.json", '{"1": [["a", "b"]]}', "is no (subject, predicate, object)"),
        ("q.csv", "image_id,question\n1,Who?\n2, ", "line 3: its question is empty"),
        ("q.csv", "image_id,question\n1,?", "line 2: it has 0 words"),
        ("q.csv", "image_id,question\n1," + "a " * 501, "line 2: it has 501 words"),
        ("q.csv", "image_id,question\n1," + "a" * 10_001, "the limit is 10,000"),
        ("q.csv", "id,image_id,question\n5,1,Who?\n5,1,Why?", "line 3: the question id '5'"),
        ("q.csv", "image_id,question\n1,Red, or blue?", "line 2 has 3 cells"),
        ("q.csv", 'image_id,question\n1,"Who?\n2,Why?\n', "line 2 has a stray quote"),
        ("q.csv", "image_id,question,Question\n1,a,b", "'question' is there 2 times"),
        ("q.csv", "image_id,question\n1,Café?".encode("cp1252"), "line 2 is not UTF-8"),
        ("q.csv", "image_id,question\n1,Who?".encode("utf-16"), "line 1 is not UTF-8"),
        ("q.csv", "image_id,question\n", "has no records"),
        ("q.jsonl", '{"image_id": 1, "question": "a"}\n{"ima', "line 2 is not whole JSON"),
        ("q.jsonl", '{"image_id": 1, "question": "a\\ud800"}', "line 1: 'utf-8' codec"),
        ("q.json", '{"image_id": 1, "question": "a"}\n{}', "should be named .jsonl"),
        ("q.json", '[{"image_id": 1e20, "question": "a"}]', "record 1: the number 1e+20 has"),
        ("q.json", '[{"question": "a"}]', "record 1 lacks the field 'image_id'"),
        ("q.parquet", "PAR1", "not a whole Parquet file"),
        ("q.xlsx", "PK", "save it as CSV"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_bad_input_names_the_file_and_the_record(write, name, content, message):
    path = write(content, name)
    with pytest.raises(DmgnnError) as raised:
        list(scene_rows(path, Counter()) if name[0] == "g" else question_rows(path))
    (line,) = str(raised.value).splitlines()
    assert line.startswith(str(path))
    assert message in line


@quick
@given(st.sampled_from(SUFFIXES), st.floats(0, 1), st.binary(max_size=3), st.booleans())
def test_a_damaged_file_is_read_or_refused_and_never_crashes(tmp_path, suffix, at, junk, cut):
    row = {"image_id": 1, "subject": "a", "predicate": "on", "object": "b", "width": 1.5}
    path = save(tmp_path / f"g{suffix}", [row, row | {"image_id": 2}])
    whole = path.read_bytes()
    start = int(at * len(whole))
    path.write_bytes(whole[:start] + junk + (b"" if cut else whole[start + len(junk) :]))
    try:
        outcome = len(meanings(path))
    except DmgnnError as error:
        outcome = str(error)
    assert outcome in (1, 2) or outcome.startswith(str(path))


@pytest.mark.parametrize(
    ("in_graphs", "asked", "cause"),
    [
        ("007", "7", "'007' is, the same number with other zeros"),
        ("7", "7.0", "'7' is, the same number"),
        ("IMG", "img", "another letter case"),
        ("a", "photos/a.jpg", "but for a folder or a suffix"),
        ("123456789012", "1.23457E+11", "a rounded number"),
        ("a", "b", "its ids are like 'a'"),
    ],
)
def test_an_unknown_image_is_refused_with_its_likely_cause(write, in_graphs, asked, cause):
    graphs = write(f"{TRIPLES}\n{in_graphs},a,on,b", "g.csv")
    questions = write(f"image_id,question\n{in_graphs},Who?\n{asked},Who?", "q.csv")
    with pytest.raises(DmgnnError, match=f"q.csv: line 3 asks about image .*g.csv.*{cause}"):
        read_inputs(graphs, questions)


def test_a_graph_of_too_many_messages_is_refused_as_it_is_read(write):
    star = "".join(f"\n1,hub,near,thing {n}" for n in range(3200))
    with pytest.raises(DmgnnError, match=r"file\.csv: .*10,236,800 messages a step; the limit"):
        list(scene_rows(write(TRIPLES + star), Counter()))


def test_an_unquoted_comma_is_refused_though_it_pushes_out_only_a_blank(write):
    header = "image_id,subject,predicate,object,subject_attributes,object_attributes\n"
    whole, split = "7,man,near,dog,,\n", "7,man,holding,cup,tall,old,\n"
    for rows, line in ((whole + split, 3), (split + whole, 2)):
        with pytest.raises(DmgnnError, match=f"line {line} has 7 cells"):
            meanings(write(header + rows, "g.csv"))
    trailing = meanings(write(header + whole.replace("\n", ",\n"), "g.csv"))
    assert trailing == meanings(write(header + whole, "g.csv"))
