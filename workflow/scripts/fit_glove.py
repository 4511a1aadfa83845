"""Fit GloVe on lines of words, and write GloVe's text format, commonest word first.

This also runs in a Python 3.8 environment that has glove-python and not dmgnn.
"""

import argparse
from collections import Counter
from pathlib import Path
from platform import python_version
from typing import Iterator, List

from glove import Corpus, Glove


def sentences(path: Path) -> Iterator[List[str]]:
    with path.open(encoding="utf-8") as lines:
        for line in lines:
            yield line.split()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("vectors", type=Path)
    for setting in ("--width", "--window", "--epochs", "--seed"):
        parser.add_argument(setting, type=int, required=True)
    arguments = parser.parse_args()

    counts = Counter(word for words in sentences(arguments.corpus) for word in words)
    rows = {word: row for row, (word, _) in enumerate(counts.most_common())}
    corpus = Corpus(dictionary=rows)
    corpus.fit(sentences(arguments.corpus), window=arguments.window)
    glove = Glove(no_components=arguments.width, random_state=arguments.seed)
    # Threads update the vectors without locks, so only one thread repeats exactly.
    glove.fit(corpus.matrix, epochs=arguments.epochs, no_threads=1)

    draft = arguments.vectors.with_suffix(".draft")
    with draft.open("w", encoding="utf-8") as out:
        for word, row in rows.items():
            print(word, *(f"{value:.6f}" for value in glove.word_vectors[row]), file=out)
    draft.replace(arguments.vectors)
    print(f"fitted {len(rows)} words of width {arguments.width} on Python {python_version()}")


if __name__ == "__main__":
    main()
