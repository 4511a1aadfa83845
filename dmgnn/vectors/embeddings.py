"""GloVe's text format to the embedding table, with its coverage of the training text."""

from __future__ import annotations

import io
import logging
from collections import Counter
from collections.abc import Container, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dmgnn.datasets.archives import describe, open_member
from dmgnn.errors import DmgnnError
from dmgnn.files import write_json
from dmgnn.parquet import write_table
from dmgnn.text import split_words
from dmgnn.vectors.corpus import count_words

log = logging.getLogger(__name__)

Vectors = dict[str, NDArray[np.float32]]


def parse_glove(lines: Iterable[str], common_words: int, needed: Container[str]) -> Vectors:
    """The first `common_words` words, since GloVe lists the commonest first, and `needed` ones.

    Words that `split_words` never gives are skipped, and the first of a repeated word is kept.
    """
    vectors: Vectors = {}
    width = 0
    for number, line in enumerate(lines, 1):
        if not width:
            width = max(len(line.split()) - 1, 0)
            if width == 1 and line.split()[0].isdigit():  # word2vec's header: count and width
                width = 0
                continue
        head = line.partition(" ")[0]
        if (len(vectors) >= common_words and head not in needed) or not line.strip():
            continue
        # From the right and at plain spaces: some words hold spaces, and some are other blanks.
        word, *numbers = line.rstrip().rsplit(" ", width)
        if len(numbers) != width or not width:
            raise ValueError(f"line {number} has {len(numbers)} numbers, not {width or 'any'}")
        if word in vectors or split_words(word) != [word]:
            continue
        try:
            vectors[word] = np.array(numbers, np.float32)
        except ValueError as error:
            raise ValueError(f"line {number}: {error}") from error
        if not np.isfinite(vectors[word]).all():
            raise ValueError(f"line {number} has a number that is not finite")
    if not vectors:
        raise ValueError("it has no word vectors")
    return vectors


def _coverage(counts: Counter[str], vectors: Vectors) -> dict[str, Any]:
    missing = Counter({word: count for word, count in counts.items() if word not in vectors})
    return {
        "words": len(counts),
        "words_without_vector": len(missing),
        "percent_of_text_covered": 100 - 100 * missing.total() / max(counts.total(), 1),
        "commonest_missing": [word for word, _ in missing.most_common(20)],
    }


def build_embeddings(
    vectors: Path,
    member: str | None,
    common_words: int,
    scenes: Path,
    questions: Path,
    images: Path,
    table: Path,
    report: Path,
) -> None:
    counts = count_words(scenes, questions, images)
    needed = {word for words in counts.values() for word in words}
    with open_member(vectors, member) as stream:
        try:
            found = parse_glove(io.TextIOWrapper(stream, "utf-8-sig"), common_words, needed)
        except ValueError as error:
            raise DmgnnError(f"{describe(vectors, member)}: {error}") from error
    matrix = np.stack(list(found.values()))
    rows = pa.FixedSizeListArray.from_arrays(matrix.reshape(-1), matrix.shape[1])
    write_table(table, "embeddings", pa.table({"word": list(found), "vector": rows}))
    coverage = {kind: _coverage(words, found) for kind, words in counts.items()}
    write_json(report, {"words": len(found), "width": matrix.shape[1], "coverage": coverage})
    shares = (f"{c['percent_of_text_covered']:.2f}% of {kind}" for kind, c in coverage.items())
    log.info("%s vectors cover %s words", f"{len(found):,}", ", ".join(shares))
