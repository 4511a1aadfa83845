import json
from pathlib import Path

import pytest
from snakemake.cli import parse_args

from dmgnn.cli.main import main
from dmgnn.cli.run import snakemake_options
from dmgnn.pipeline.config_files import merged_config
from dmgnn.pipeline.plan import Plan
from dmgnn.resources import ROOT
from tests.archives import glove_text, prepare, small_dataset
from tests.own_data import NAMES, own_dataset, save

TRIPLES, QUESTIONS = own_dataset()
FILES = ["--scene-graphs", "graphs.csv", "--questions", "questions.csv"]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(Path("graphs.csv"), TRIPLES)
    save(Path("questions.csv"), QUESTIONS)


def initialised(*arguments):
    assert main(["init", *arguments]) == 0
    (dataset,) = Plan(merged_config([Path("dmgnn.yaml")], {})).run.values()
    return dataset


def test_init_writes_a_config_that_plans_and_never_overwrites_it(capsys):
    dataset = initialised()
    assert ("dmgnn-plus", 0) in dataset.experiments.runs()
    assert dataset.ingestion.questions.paths == ["questions.csv"]
    Path("dmgnn.yaml").write_text("edited")
    assert main(["init"]) == 1
    assert "is there already" in capsys.readouterr().err
    assert Path("dmgnn.yaml").read_text() == "edited"


def test_init_keeps_names_as_text():
    odd = save(Path('$a: "é" #1.csv'), TRIPLES).name
    dataset = initialised("007", "--scene-graphs", odd)
    assert (dataset.name, dataset.ingestion.scenes.paths) == ("007", [odd])
    assert dataset.ingestion.generated


@pytest.mark.parametrize("arguments", [["a b"], ["demo"], ["--questions", "gone.csv"]])
def test_init_writes_nothing_that_cannot_work(arguments):
    assert main(["init", *arguments]) == 1
    assert not Path("dmgnn.yaml").exists()


def parsed(*options):
    return parse_args(snakemake_options(list(options)))[1]


def test_run_takes_the_folders_config_unless_another_is_named():
    assert parsed().configfile == []
    assert parsed().keep_going  # as the packaged profile says
    Path("dmgnn.yaml").touch()
    given = parsed("train", "-n", "--cores", "3")
    assert (given.configfile, given.targets) == ([Path("dmgnn.yaml")], ["train"])
    assert (given.dryrun, given.cores) == (True, 3)
    assert parsed("--configfile", "config/gqa.yaml").configfile == [ROOT / "config/gqa.yaml"]
    assert parsed("--directory", "elsewhere").configfile == []
    Path("config").mkdir()
    Path("config/gqa.yaml").touch()
    assert parsed("--configfile=config/gqa.yaml").configfile == [Path("config/gqa.yaml")]


def test_run_finds_the_packaged_cluster_profile():
    assert parsed("--profile", "profiles/slurm").executor == "slurm"


def inspected(capsys, *arguments):
    assert main(["inspect", "--json", *arguments]) == 0
    (sections,) = json.loads(capsys.readouterr().out).values()
    return sections


def test_inspect_counts_what_is_there_and_writes_nothing(capsys):
    rows = [row | {"split": "train" if row["image_id"] < "020" else "test"} for row in QUESTIONS]
    rows[0] |= {"split": "test", "answer": " Zebra"}
    save(Path("questions.csv"), rows)
    save(Path("graphs.csv"), [*TRIPLES, TRIPLES[0], TRIPLES[0] | {"object": "hat"}])
    words = f"what color is on the red blue {' '.join(NAMES)}".replace("café", "").split()
    Path("glove.txt").write_text(glove_text(words))
    before = set(Path().iterdir())
    found = inspected(capsys, *FILES, "--vectors", "glove.txt")
    assert set(Path().iterdir()) == before

    assert found["Graphs"]["objects"] == {"median": 2, "most": 3, "in all": 49}
    assert found["Graphs"]["messages a step"]["most"] == 2
    asked = found["Questions"]
    assert (asked["questions"], asked["val"]) == (48, {"questions": 9, "images": 5})
    assert asked["train"]["questions"] + asked["holdout"]["questions"] == 38
    assert asked["left out for being on a val image"] == 1
    assert asked["images shared between splits"] == {"train and test": 1}
    assert asked["val answers among training's"] == pytest.approx(100 * 8 / 9)
    assert found["Word vectors"]["label words"]["without a vector"] == ["café"]
    assert found["Repairs to graphs"] == {"repeated relations dropped": 1}
    assert found["Repairs to questions"]["answers lower-cased or trimmed"] == 1


def test_inspect_reads_the_config_that_init_wrote(capsys):
    assert main(["inspect"]) == 1
    initialised("--scene-graphs", "graphs.csv")
    assert main(["inspect"]) == 0
    printed = capsys.readouterr().out
    assert "generated from the graphs" in printed
    assert "not downloaded yet" in printed


def test_inspect_summarises_files_too_small_to_train_on_and_says_so(capsys):
    save(Path("questions.csv"), QUESTIONS[:2])
    assert main(["inspect", *FILES]) == 1
    printed = capsys.readouterr()
    assert "Graphs" in printed.out
    assert "too few images" in printed.err


def test_inspect_reads_a_published_dataset_from_its_tables(capsys):
    assert main(["inspect", "--configfile", "config/gqa.yaml"]) == 1
    assert "dmgnn run ingest" in capsys.readouterr().err
    prepare(Path("results/gqa/data"), small_dataset())
    found = inspected(capsys, "--configfile", "config/gqa.yaml")
    assert (found["Graphs"]["graphs"], found["Questions"]["val"]["questions"]) == (50, 30)


@pytest.mark.parametrize("text", ["run: [mine", "", "run: [mine]"])
def test_inspect_refuses_a_broken_config_in_one_line(capsys, text):
    Path("dmgnn.yaml").write_text(text)
    assert main(["inspect"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "config" in line


def test_inspect_refuses_what_the_plan_refuses(capsys):
    own = {"format": "own", "pictures": ["."], "generator_from": "nothing"}
    Path("dmgnn.yaml").write_text(json.dumps({"run": ["mine"], "datasets": {"mine": own}}))
    assert main(["inspect"]) == 1
    assert "unknown dataset 'nothing'" in capsys.readouterr().err
