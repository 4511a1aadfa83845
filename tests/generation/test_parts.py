"""The generator's arithmetic against plain references."""

import random
from collections import Counter
from itertools import permutations
from statistics import fmean

import pytest
import torch
from torchvision.ops import box_iou, nms

from dmgnn.datasets.user_files import graph_tables, scene_row
from dmgnn.generation.annotations import Graph, commonest_labels, encoded
from dmgnn.generation.boxes import distinct, overlaps
from dmgnn.generation.detector import pooled
from dmgnn.generation.frequencies import Frequencies, probabilities
from dmgnn.generation.generator import Pairs
from dmgnn.generation.motifs import Batch, Motifs, Objects
from dmgnn.generation.recall import KS, Recall

NAMES, PREDICATES = 3, 5


def random_boxes(count):
    corners = torch.rand(count, 2) * 0.6
    return torch.cat([corners, corners + 0.05 + 0.35 * torch.rand(count, 2)], 1)


def random_graph(seed, most=14):
    rng = random.Random(seed)
    count = rng.randint(1, most)
    names = [rng.randrange(NAMES) for _ in range(count)]
    triples = [
        (s, o, (names[s] + rng.randrange(3)) % PREDICATES)
        for s, o in permutations(range(count), 2)
        if rng.random() < 0.3
    ]
    relations = torch.tensor(triples, dtype=torch.int64).view(-1, 3)
    return Graph(str(seed), torch.tensor(names), random_boxes(count), None, relations)


@pytest.mark.parametrize("seed", range(5))
def test_overlaps_and_suppression_match_torchvision(seed):
    torch.manual_seed(seed)
    boxes, scores = random_boxes(40), torch.rand(40)
    torch.testing.assert_close(overlaps(boxes, boxes[:7]), box_iou(boxes, boxes[:7]))
    assert distinct(boxes, scores, 0.3, 12).tolist() == nms(boxes, scores, 0.3)[:12].tolist()


def test_pooling_is_the_mean_inside_the_box():
    torch.manual_seed(0)
    maps, (left, top, right, bottom) = torch.randn(3, 4, 5), (7, 13, 41, 22)
    fine = maps.repeat_interleave(10, 1).repeat_interleave(10, 2)
    box = torch.tensor([[left / 50, top / 40, right / 50, bottom / 40]])
    torch.testing.assert_close(pooled(maps, box)[0], fine[:, top:bottom, left:right].mean((1, 2)))


def test_frequencies_approach_the_counted_shares():
    graphs = [random_graph(seed) for seed in range(300)]
    pairs, triples = Counter(), Counter()
    for graph in graphs:
        names = graph.names.tolist()
        pairs.update(permutations(names, 2))
        triples.update((names[s], names[o], p) for s, o, p in graph.relations.tolist())
    frequencies = Frequencies.count(graphs, NAMES + 1, PREDICATES)
    chances = probabilities(frequencies(*torch.tensor(list(pairs)).T))
    counted = [
        [triples[*pair, p] / count for p in range(PREDICATES)] for pair, count in pairs.items()
    ]
    torch.testing.assert_close(chances, torch.tensor(counted), atol=1e-3, rtol=0)
    assert frequencies(torch.tensor([NAMES]), torch.tensor([0])).isfinite().all()  # never seen
    balanced = frequencies.balanced(chances)
    torch.testing.assert_close(balanced[:, 2:].sum(1), chances[:, 2:].sum(1))


def test_relations_depend_on_neither_the_batch_nor_the_order_of_objects():
    torch.manual_seed(0)
    motifs = Motifs(torch.randn(NAMES, 6), PREDICATES, 4).eval()
    torch.nn.init.normal_(motifs.predicate.weight)
    own, larger = (
        Objects(torch.randint(NAMES, (n,)), random_boxes(n), torch.randn(n, 4)) for n in (5, 9)
    )
    backwards = Objects(*(part.flip(0) for part in own))
    alone = motifs(Batch.of([own]), torch.tensor([[0, 1, 4]]), 0)
    together = motifs(Batch.of([larger, backwards]), torch.tensor([[1, 3, 0]]), 0)
    torch.testing.assert_close(alone, together, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("with_sides", [False, True])
def test_recall_matches_its_definition(with_sides):
    torch.manual_seed(0)
    recall, first = Recall(with_sides), 0 if with_sides else 2
    by_image, by_predicate = [], {}
    for graph in map(random_graph, range(25)):
        found = random.Random(graph.image_id).randint(1, 13)
        ends = torch.tensor(list(permutations(range(found), 2)), dtype=torch.int64).view(-1, 2)
        chances, scores = torch.rand(len(ends), PREDICATES), torch.rand(found)
        stands_for = torch.rand(found, len(graph.names)) < 0.15
        recall.add(graph.relations, Pairs(ends, chances), scores, stands_for)

        ranked = sorted(
            (
                -max(row[first:]) * scores[s].item() * scores[o].item(),
                s,
                o,
                row.index(max(row[first:])),
            )
            for (s, o), row in zip(ends.tolist(), chances.tolist(), strict=True)
        )
        same, hits = stands_for.tolist(), {}
        for s, o, p in graph.relations.tolist():
            right = [q == p and same[a][s] and same[b][o] for _, a, b, q in ranked]
            if p >= first:
                hits.setdefault(p, []).append([any(right[:k]) for k in KS])
        if hits:
            every = [hit for own in hits.values() for hit in own]
            by_image.append([*map(fmean, zip(*every, strict=True))])
        for p, own in hits.items():
            by_predicate.setdefault(p, []).append([*map(fmean, zip(*own, strict=True))])
    figures = recall.figures()
    assert figures["images"] == len(by_image)
    assert 0 < figures["R@20"] < figures["R@100"] < 100
    for at, k in enumerate(KS):
        means = [fmean(image[at] for image in images) for images in by_predicate.values()]
        assert figures[f"R@{k}"] == pytest.approx(100 * fmean(i[at] for i in by_image), abs=1e-3)
        assert figures[f"mR@{k}"] == pytest.approx(100 * fmean(means), abs=1e-3)


def test_an_object_without_a_box_is_left_out_with_its_relations():
    box = {"x": 0, "y": 0, "w": 5, "h": 10}
    on = [{"name": "on", "object": end} for end in "gh"]
    objects = {
        "g": {"name": "grass", "attributes": ["green"]},
        "m": {"name": "man", **box, "attributes": ["tall"], "relations": on},
        "h": {"name": "horse", **box},
    }
    tables = graph_tables([scene_row({"width": 10, "height": 10, "objects": objects})])
    (graph,) = encoded(tables, labels := commonest_labels(tables))
    assert [labels.names[name] for name in graph.names] == ["man", "horse"]
    assert graph.boxes.tolist() == [[0, 0, 0.5, 1]] * 2
    assert graph.attributes.tolist() == [[0, labels.attributes.index("tall")]]
    assert graph.relations.tolist() == [[0, 1, labels.predicates.index("on")]]
