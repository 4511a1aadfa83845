import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from dmgnn.vectors.embeddings import parse_glove
from tests.archives import prepare, small_dataset
from tests.scenes import REPOSITORY, WORDS


def parsed(text, common_words=10, needed=()):
    vectors = parse_glove(text.splitlines(keepends=True), common_words, needed)
    return {word: vector.tolist() for word, vector in vectors.items()}


def test_the_quirks_of_published_files():
    text = ", 0 0\nthe 1 2\r\nThe 3 3\nat name@domain.com 4 4\n"
    text += ". . . 5 5\n\n\xa0 9 9\nthe 6 6\nat 7 8 \n"
    assert parsed(text) == {"the": [1, 2], "at": [7, 8]}


def test_a_word2vec_header_is_not_a_vector():
    assert parsed("2 3\na 1 2 3\n7 4 5 6\n") == {"a": [1, 2, 3], "7": [4, 5, 6]}


def test_the_cap_spares_needed_words():
    assert list(parsed("a 1 1\nb 2 2\nc 3 3\nd 4 4\n", 2, {"d"})) == ["a", "b", "d"]


@pytest.mark.parametrize("line", ["b 1", "b 1 x", "b 1 nan"])
def test_a_bad_line_is_named(line):
    with pytest.raises(ValueError, match="line 2"):
        parsed(f"a 1 2\n{line}\n")


def test_coverage_is_reported(tmp_path):
    paths = prepare(tmp_path, small_dataset())
    assert pl.read_parquet(paths.embeddings)["word"].to_list() == WORDS
    coverage = json.loads((tmp_path / "coverage.json").read_text())["coverage"]["answer"]
    train = pl.read_parquet(paths.images).filter(role="train")
    answers = pl.read_parquet(paths.questions).join(train, on="image_id")["answer"]
    words = " ".join(answers).split()
    assert coverage["commonest_missing"] == ["zzyzx"]
    assert coverage["percent_of_text_covered"] == pytest.approx(
        100 * (1 - words.count("zzyzx") / len(words))
    )


def test_fitted_vectors_repeat_and_follow_context(tmp_path):
    lines = [f"the {pet} eats fresh food" for pet in ("cat", "dog")]
    lines += [f"a {vehicle} needs more fuel" for vehicle in ("car", "bus")]
    (tmp_path / "corpus.txt").write_text("\n".join(lines * 100))

    def fit(name):
        script = REPOSITORY / "workflow" / "scripts" / "fit_glove.py"
        options = ["--width=8", "--window=5", "--epochs=200", "--seed=1"]
        subprocess.run([sys.executable, script, "corpus.txt", name, *options], cwd=tmp_path)
        return parsed((tmp_path / name).read_text(), 100)

    vectors = fit("first.txt")
    assert vectors == fit("second.txt")

    def distance(a, b):
        return np.linalg.norm(np.subtract(vectors[a], vectors[b]))

    assert max(distance("cat", "dog"), distance("car", "bus")) < distance("cat", "car")
