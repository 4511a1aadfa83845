import json
import shutil
import unicodedata
import zipfile

import numpy as np
import pytest
import torch
from PIL import Image, ImageOps

from dmgnn.cli.main import main
from dmgnn.generation.boxes import overlaps
from dmgnn.generation.detector import Detector, fetch_detector
from dmgnn.generation.pictures import Picture, list_pictures
from dmgnn.generation.pixels import read_picture
from tests.generators import BOTTOMS, HEIGHT, PREDICATE_OF, TOPS, WIDTH, landscape, tiny_generator
from tests.scenes import REPOSITORY, real_data


@pytest.fixture(scope="module")
def generator(tmp_path_factory):
    """Moved away from all that it was made of."""
    made, kept = tmp_path_factory.mktemp("made"), tmp_path_factory.mktemp("kept") / "generator"
    tiny_generator(made).rename(kept)
    shutil.rmtree(made)
    return kept


def generate(generator, out, *arguments):
    return main(
        ["generate", "--generator", str(generator), "--out", str(out), *map(str, arguments)]
    )


def test_new_pictures_get_their_names_attributes_relations_and_drawings(generator, tmp_path):
    kinds = {f"{top} é {bottom}": (top, bottom) for top in TOPS for bottom in BOTTOMS}
    for name, kind in kinds.items():
        landscape(*kind)[0].save(tmp_path / unicodedata.normalize("NFD", f"{name}.PNG"))
    for _ in range(2):  # the drawings of the first run are no pictures to the second
        assert generate(generator, tmp_path / "graphs.json", tmp_path, "--draw", tmp_path) == 0
    graphs = json.loads((tmp_path / "graphs.json").read_text())
    assert graphs.keys() == kinds.keys()
    for name, (top, bottom) in kinds.items():
        assert (graphs[name]["width"], graphs[name]["height"]) == (WIDTH, HEIGHT)
        objects = graphs[name]["objects"]
        named = {entry["name"]: entry for entry in list(objects.values())[:2]}  # best first
        assert named.keys() == {top, bottom}
        assert named[top]["attributes"][0] == TOPS[top]
        assert named[top]["y"] < named[bottom]["y"]
        stated = [(r["name"], objects[r["object"]]["name"]) for r in named[top]["relations"]]
        assert (PREDICATE_OF[top], bottom) in stated
        assert named[bottom]["relations"] == []
        corner = Image.open(tmp_path / f"{name}.graph.jpg").getpixel((800, 560))
        assert np.allclose(corner, landscape(top, bottom)[0].getpixel((0, HEIGHT - 1)), atol=8)


def test_corrupt_pictures_are_reported_and_skipped(generator, tmp_path, caplog, capsys):
    landscape("sky", "sand")[0].save(tmp_path / "whole.jpg")
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "whole.jpg").read_bytes()[:-200])
    (tmp_path / "empty.png").touch()
    (tmp_path / "._whole.jpg").touch()
    assert generate(generator, tmp_path / "graphs.json", tmp_path) == 0
    assert list(json.loads(before := (tmp_path / "graphs.json").read_text())) == ["whole"]
    assert "cut.jpg cannot be read" in caplog.text
    assert "empty.png is not a picture" in caplog.text
    assert "could not be read: 2" in capsys.readouterr().err
    assert generate(generator, tmp_path / "graphs.json", tmp_path / "cut.jpg") == 1
    assert (tmp_path / "graphs.json").read_text() == before


def test_bad_arguments_get_one_line(generator, tmp_path, capsys):
    for name in ("a.png", "a.jpg"):
        landscape("sky", "sand")[0].save(tmp_path / name)
    damaged = shutil.copytree(generator, tmp_path / "damaged")
    (damaged / "weights.safetensors").write_bytes(b"")
    out, one = tmp_path / "graphs.json", tmp_path / "a.png"
    for arguments, cause in [
        ((generator, out, tmp_path), "would both be image 'a'"),
        ((generator, out, tmp_path / "none"), "there is no picture"),
        ((generator, one, one), "should be a .json file"),
        ((damaged, out, one), "not a whole generator folder"),
    ]:
        assert generate(*arguments) == 1
        (line,) = capsys.readouterr().err.splitlines()
        assert cause in line


def _turned(picture, path):
    exif = Image.Exif()
    exif[0x0112] = 6  # to be shown turned clockwise
    picture.transpose(Image.Transpose.ROTATE_90).save(path, "JPEG", exif=exif, quality=98)


def _see_through(picture, path):
    clear = picture.convert("RGBA")
    clear.paste((0, 0, 0, 0), (0, 0, WIDTH, HEIGHT // 2 + 1))  # the white ceiling
    clear.save(path, "PNG")


def _deep_grey(picture, path):
    Image.fromarray(257 * np.asarray(picture.convert("L"), np.uint16)).save(path, "PNG")


@pytest.mark.parametrize(
    ("save", "grey"),
    [
        (_turned, False),
        (_see_through, False),
        (_deep_grey, True),
        (lambda picture, path: picture.convert("L").save(path, "JPEG"), True),
        (lambda picture, path: picture.convert("CMYK").save(path, "JPEG"), False),
        (lambda picture, path: picture.quantize().save(path, "GIF"), False),
    ],
)
def test_a_picture_reads_the_same_however_it_is_stored(save, grey, tmp_path):
    picture = landscape("ceiling", "grass")[0]
    save(picture, tmp_path / "stored")
    image, size = read_picture(Picture("a", tmp_path / "stored"), 640)
    wanted = ImageOps.grayscale(picture).convert("RGB") if grey else picture
    assert size == image.size == (WIDTH, HEIGHT)
    assert np.abs(np.asarray(image, float) - np.asarray(wanted)).mean() < 3


def test_the_real_detector_finds_what_its_own_pipeline_finds(tmp_path):
    from transformers import pipeline

    archive = real_data("images/images_full.zip")
    pictures = list_pictures([archive])[:3]
    fetch_detector("facebook/detr-resnet-50", tmp_path)
    ours = Detector(tmp_path, 480, "float32", torch.device("cpu")).detect(pictures)
    theirs = pipeline("object-detection", str(tmp_path), device="cpu")
    theirs.image_processor.size = {"height": 480, "width": 480}
    checked = 0
    for picture, regions in zip(pictures, ours, strict=True):
        with zipfile.ZipFile(archive) as opened:
            image = Image.open(opened.open(picture.member)).convert("RGB")
        for found in theirs(image, threshold=0.97):
            box = torch.tensor([[*found["box"].values()]]) / torch.tensor(2 * image.size)
            overlap, nearest = overlaps(box, regions.boxes)[0].max(0)
            assert overlap > 0.7
            assert theirs.model.config.id2label[int(regions.classes[nearest])] == found["label"]
            checked += 1
    assert checked >= 3


def test_a_generator_of_format_version_1_gives_the_same_graph(tmp_path):
    landscape("ceiling", "sand")[0].save(tmp_path / "room.png")
    stored = REPOSITORY / "tests/stored/generator-v1"
    assert generate(stored / "generator", tmp_path / "graphs.json", tmp_path / "room.png") == 0
    found, wanted = (json.loads((f / "graphs.json").read_text()) for f in (tmp_path, stored))
    # Bands can tie for the best box of a name, so the boxes are not compared.
    assert facts(found["room"]) == facts(wanted["room"])


def facts(graph):
    objects = graph["objects"]
    return sorted(
        (
            o["name"],
            o["attributes"],
            [(r["name"], objects[r["object"]]["name"]) for r in o["relations"]],
        )
        for o in objects.values()
    )
