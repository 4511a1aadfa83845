"""Painted landscapes with their graphs, a tiny random detector, and a generator trained on them."""

import random

import torch
from PIL import Image, ImageDraw

from dmgnn.datasets.ingest import ingest_questions, ingest_scenes
from dmgnn.datasets.sources import GQA_QUESTIONS, GQA_SCENES
from dmgnn.datasets.split import assign_roles
from dmgnn.generation.detections import detect_shard
from dmgnn.generation.train import train_generator
from dmgnn.graphs.dual import DualGraphs, write_dual_graphs
from dmgnn.vectors.embeddings import build_embeddings
from tests.archives import glove_text, write_zip

WIDTH, HEIGHT = 120, 80
TOPS = {"sky": "blue", "ceiling": "white"}
BOTTOMS = {"grass": "green", "sand": "yellow"}
PREDICATE_OF = {"sky": "above", "ceiling": "covering"}
WORDS = [*TOPS, *BOTTOMS, *TOPS.values(), *BOTTOMS.values(), "above", "covering", "what", "below"]
SETTINGS = {
    **{"side": 64, "precision": "float32", "device": "cpu", "pictures": 1000, "visual": True},
    **{"epochs": 40, "seed": 0, "objects": 20, "relations": 30},
}


def tiny_detector(folder):
    """D-FINE, as the default is, with random weights."""
    from transformers import DFineConfig, DFineForObjectDetection, RTDetrImageProcessor

    torch.manual_seed(0)
    backbone = {
        **{"model_type": "hgnet_v2", "out_indices": [2, 3, 4], "stem_channels": [3, 8, 8]},
        **dict.fromkeys(["stage_in_channels", "stage_mid_channels"], [8] * 4),
        **dict.fromkeys(["stage_out_channels", "hidden_sizes"], [8] * 4),
        **dict.fromkeys(["stage_num_blocks", "stage_numb_of_layers"], [1] * 4),
    }
    config = DFineConfig(
        backbone_config=backbone,
        id2label={0: "Person", 1: "Tennis ball"},
        **{"encoder_in_channels": [8] * 3, "decoder_in_channels": [16] * 3, "num_queries": 10},
        **dict.fromkeys(
            ["encoder_hidden_dim", "encoder_ffn_dim", "d_model", "decoder_ffn_dim"], 16
        ),
        **dict.fromkeys(
            ["encoder_attention_heads", "decoder_attention_heads", "decoder_layers"], 2
        ),
    )
    DFineForObjectDetection(config).save_pretrained(folder)
    RTDetrImageProcessor().save_pretrained(folder)
    return folder


def landscape(top, bottom):
    """The picture, and its graph in GQA's layout."""
    picture = Image.new("RGB", (WIDTH, HEIGHT), BOTTOMS[bottom])
    ImageDraw.Draw(picture).rectangle((0, 0, WIDTH, HEIGHT // 2), TOPS[top])
    half = {"x": 0, "w": WIDTH, "h": 36}
    edge = {"name": PREDICATE_OF[top], "object": "b"}
    objects = {
        "t": {"name": top, "y": 0, **half, "attributes": [TOPS[top]], "relations": [edge]},
        "b": {"name": bottom, "y": HEIGHT - 36, **half, "attributes": [BOTTOMS[bottom]]},
    }
    return picture, {"width": WIDTH, "height": HEIGHT, "objects": objects}


def write_landscapes(folder, splits):
    """GQA's archives, GloVe's and `pictures/`, for the image ids of each split."""
    (folder / "pictures").mkdir(parents=True, exist_ok=True)
    scenes, questions = ({split: {} for split in splits} for _ in range(2))
    for split, image_ids in splits.items():
        for image_id in map(str, image_ids):
            rng = random.Random(image_id)
            top, bottom = rng.choice(list(TOPS)), rng.choice(list(BOTTOMS))
            picture, scenes[split][image_id] = landscape(top, bottom)
            picture.save(folder / "pictures" / f"{image_id}.png")
            asked = {"imageId": image_id, "question": f"What is below the {top}?", "answer": bottom}
            questions[split][f"q{image_id}"] = asked
    for archive, records in ((GQA_SCENES, scenes), (GQA_QUESTIONS, questions)):
        write_zip(folder / archive.file, {archive.members[s]: records[s] for s in splits})
    write_zip(folder / "glove.6B.zip", {"glove.6B.50d.txt": glove_text(WORDS)})


def tiny_generator(folder):
    """Returns the generator's folder. It knows the pictures of `landscape`."""
    write_landscapes(folder, {"train": range(60), "val": range(60, 70)})
    names = ("scenes", "questions", "images", "embeddings", "shard", *DualGraphs._fields)
    scenes, questions, images, embeddings, shard, *graphs = (folder / f"{n}.parquet" for n in names)
    report, detector = folder / "report.json", tiny_detector(folder / "detector")
    ingest_scenes(folder / GQA_SCENES.file, GQA_SCENES.members, scenes, report)
    sets = [{"extra": None, "members": GQA_QUESTIONS.members}]
    ingest_questions([folder / GQA_QUESTIONS.file], sets, questions, report)
    assign_roles(scenes, questions, 0.1, images, report)
    write_dual_graphs(scenes, *graphs)
    vectors = folder / "glove.6B.zip", "glove.6B.50d.txt", 100
    build_embeddings(*vectors, scenes, questions, images, embeddings, report)
    detect_shard(detector, str(folder / "pictures"), 0, 1, 64, "float32", "cpu", shard)
    trained = folder / "generator"
    train_generator(graphs, images, embeddings, detector, [shard], SETTINGS, [], [], [], trained)
    return trained
