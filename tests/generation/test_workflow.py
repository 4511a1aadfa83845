import json
import shutil

import polars as pl
import pytest
import yaml
from PIL import Image

from dmgnn.datasets.own.splits import draw
from dmgnn.errors import DmgnnError
from dmgnn.pipeline.plan import Plan
from tests.archives import TINY
from tests.generation.test_motifs_output import INFO, RIDER
from tests.generators import HEIGHT, SETTINGS, landscape, tiny_detector, write_landscapes
from tests.scenes import REPOSITORY
from tests.workflow.running import planned, snakemake

LEARNING = TINY | {"epochs": 40, "learning_rate": 0.02, "steps": 0, "decay_at": []}
REPORTED = range(10)  # by `painted`, and training images of `annotated`


def landscapes(source, **own):
    vectors = {"source": source}
    data = {"format": "gqa", "source": source, "vectors": vectors, "holdout": 0.2}
    return data | {"pictures": ["a/pictures"], "models": ["dmgnn"], "settings": LEARNING} | own


CONFIG = {
    "run": ["painted"],
    "datasets": {
        "annotated": landscapes("a", generator=SETTINGS | {"detector": "detector"}),
        "painted": landscapes("b", scene_graphs="generated", generator_from="annotated"),
        "unasked": {"format": "own", "pictures": ["c/pictures"], "generator_from": "annotated"},
    },
}


def test_from_pictures_to_tables_without_learning_from_a_reported_image(tmp_path):
    write_landscapes(tmp_path / "a", {"train": range(60), "val": range(60, 70)})
    write_landscapes(tmp_path / "b", {"train": range(10, 70), "val": REPORTED})
    write_landscapes(tmp_path / "c", {"train": range(10, 30), "val": []})
    for image_id in range(60, 70):
        picture = tmp_path / f"a/pictures/{image_id}.png"
        was_grass = Image.open(picture).getpixel((0, HEIGHT - 1))[0] == 0
        landscape("sky", "sand" if was_grass else "grass")[0].save(picture)
    (tmp_path / "a/pictures/0.png").write_text("damaged")
    tiny_detector(tmp_path / "detector")
    printed = snakemake(tmp_path, "tables", "graph_sources", config=CONFIG)
    results = tmp_path / "results"

    assert "0.png is not a picture" in printed
    learned = set(map(int, json.loads((results / "annotated/generator/images.json").read_text())))
    roles = pl.read_parquet(results / "annotated/data/images.parquet").filter(role="train")
    drawn = {int(i) for i, split in draw(map(str, range(10, 30)), 0.1).items() if split == "val"}
    assert drawn
    assert learned == set(map(int, roles["image_id"])) - set(REPORTED) - drawn
    row = pl.read_csv(results / "painted/tables/accuracy.csv").row(0, named=True)
    assert (row["scene_graphs"], row["questions"], row["questions_without_graph"]) == (
        "generated",
        9,
        1,
    )
    recall = pl.read_csv(results / "annotated/tables/scene_graphs.csv").filter(model="Motifs")
    assert recall["R@20"].to_list() == [100, 100, 0, 0]  # PredCls, then SGDet
    true = pl.read_parquet(results / "annotated/evaluations/dmgnn/seed0/answers.parquet")
    lost = pl.read_csv(results / "annotated/tables/graph_sources.csv").row(0, named=True)
    assert (lost["questions"], lost["ground-truth"]) == (10, true["accuracy"].mean())
    assert (lost["ground-truth"], lost["generated"]) == (100, 0)  # the pictures lie
    assert lost["difference"] == -100

    assert planned(tmp_path, "tables", config=CONFIG) == {}
    fewer = json.loads(json.dumps(CONFIG))
    fewer["datasets"]["annotated"]["generator"]["objects"] = 5
    again = planned(tmp_path, "tables", config=fewer)
    assert "train_generator" in again
    assert "detect_shard" not in again

    for cache in (".snakemake", "resources/detections"):  # as when results/ alone is copied
        shutil.rmtree(tmp_path / cache)
    landscape("sky", "sand")[0].save(tmp_path / "a/pictures/0.png")
    assert "ingest_scenes" in planned(tmp_path, "tables", config=CONFIG)


def plan_of(**datasets):
    config = yaml.safe_load((REPOSITORY / "config/config.yaml").read_text())
    config["datasets"] |= datasets
    return Plan(config | {"run": list(datasets)[-1:]})


def test_a_changed_picture_is_detected_again_with_its_shard_alone(tmp_path):
    for number in range(2500):
        (tmp_path / f"{number}.jpg").touch()

    def shards():
        dataset = {"format": "gqa", "pictures": [str(tmp_path)]}
        return plan_of(own=dataset).datasets["own"].generation.shards

    before = shards()
    (tmp_path / "17.graph.jpg").touch()  # a drawing
    assert shards() == before
    Image.new("RGB", (4, 4)).save(tmp_path / "17.jpg")
    assert len(before) == 4
    assert sum(before[path] != shard for path, shard in shards().items()) == 1


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"generator_from": "gqq"}, "did you mean 'gqa'"),
        ({"generator_from": "own"}, "no ground-truth graphs"),
        ({"generator": {"objects": 3}}, "set it on gqa"),
        ({"pictures": []}, "needs its `pictures`"),
        ({"pictures": ["nowhere"]}, "there is no picture, folder or zip archive nowhere"),
    ],
)
def test_a_generator_that_cannot_be_trained_is_refused(changes, cause):
    gqa = {"format": "gqa", "pictures": ["official"]}
    with pytest.raises(DmgnnError, match=cause):
        plan_of(gqa=gqa, own=gqa | {"scene_graphs": "generated", "generator_from": "gqa"} | changes)


def test_the_shipped_configs_plan(tmp_path):
    folder = tmp_path / "resources" / "motifs"
    folder.mkdir(parents=True)
    (folder / "custom_data_info.json").write_text(json.dumps(INFO))
    (folder / "custom_prediction.json").write_text(json.dumps({"0": RIDER}))
    configs = [REPOSITORY / f"config/{name}.yaml" for name in ("gqa", "gqa-testdev", "motif-vg")]
    testdev = planned(tmp_path, files=configs[:2])
    assert (testdev["detect_shard"], testdev["train_generator"]) == (128, 1)
    assert testdev["train_model"] == 3
    assert planned(tmp_path, "ingest", files=configs[2:])["download_archive"] == 2


def test_the_slices_agree_on_the_generators_data():
    own, lent = (
        yaml.safe_load((REPOSITORY / f"tests/slices/{name}.yaml").read_text())["datasets"][
            "gqa-slice"
        ]
        for name in ("gqa", "v7w")
    )
    assert lent == {
        key: value
        for key, value in own.items()
        if key not in ("models", "seeds", "model_settings", "settings")
    }
