import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dmgnn.errors import DmgnnError
from tests.examples import SCENES, examples_of, random_questions
from tests.scenes import scene

EXAMPLES = examples_of(SCENES, random_questions(SCENES))


@settings(derandomize=True, deadline=None, database=None)
@given(st.integers(1, 100), st.integers(1, 6000), st.none() | st.integers(1, 5), st.integers(0, 9))
def test_a_plan_has_each_question_once_within_its_budgets(questions, messages, per_image, seed):
    plan = EXAMPLES.plan(questions, messages, per_image, np.random.default_rng(seed))
    assert sorted(np.concatenate([b.questions for b in plan])) == list(range(len(EXAMPLES)))
    for batch in plan:
        assert (batch.images[batch.question_image] == EXAMPLES.images[batch.questions]).all()
        assert len(batch.questions) <= questions
        assert np.bincount(batch.question_image).max() <= (per_image or questions)
        assert EXAMPLES.graphs.messages[batch.images].sum() <= messages or len(batch.images) == 1


def test_with_room_each_graph_is_encoded_once():
    (batch,) = EXAMPLES.plan(1000, 10**6)
    assert sorted(batch.images) == list(range(len(SCENES)))
    graphs = EXAMPLES.graph_batch(batch)
    counted = sum(graphs.object_graph.messages) + sum(graphs.relation_graph.messages)
    assert EXAMPLES.graphs.messages.sum() == counted


def test_copies_of_large_graphs_are_limited():
    scenes = [scene(3, []), scene(3000, []), scene(3, []), scene(1500, [])]
    examples = examples_of(scenes, [(image, "what") for image in range(4) for _ in range(30)])
    plan = examples.plan(50, 10**6, copied=True)
    assert sorted(np.concatenate([batch.questions for batch in plan])) == list(range(120))
    for batch in plan:
        assert examples.graphs.parts[examples.images[batch.questions]].sum() <= 50_000
        assert 1 not in batch.images or len(batch.images) == 1


def test_and_more_so_for_long_questions():
    examples = examples_of([scene(300, [])], [(0, "what " * 500)] * 40)
    assert len(examples.plan(512, 10**6, copied=False)) == 1
    assert len(examples.plan(50, 10**6, copied=True)) == 8


def test_a_question_without_a_graph():
    with pytest.raises(DmgnnError, match="question '1' is about image '99'"):
        examples_of(SCENES, [(0, "what"), (99, "what")])
