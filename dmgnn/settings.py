"""Model and training settings with their defaults. `schemas/config.json` says what each means."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

from dmgnn.errors import DmgnnError

# The settings that only some architectures read.
READ_BY = {
    name: architectures.split()
    for architectures, names in {
        "dmgnn": "explicit_attributes explicit_relations question_in_classifier",
        "dmgnn dmgnn-plus": "hidden steps graphs messages gates kernel",
        "dmgnn dmgnn-plus gat": "heads",
        "dmgnn dmgnn-plus gat question-only": "question_hidden dropout",
        "dmgnn dmgnn-plus gat question-only choices-only": "classifier_hidden epochs optimizer "
        "learning_rate schedule decay_at weight_decay gradient_clip batch_questions "
        "batch_messages questions_per_image precision",
        "dmgnn-plus gat": "layers object_hidden learned_words boxes",
        "dmgnn-plus": "word_matches hops pointing",
    }.items()
    for name in names.split()
}


@dataclass(frozen=True)
class _Settings:
    @classmethod
    def pick(cls, values: dict[str, Any]) -> Self:
        """From a flat mapping that may hold the other kind of settings too."""
        names = {field.name for field in fields(cls)}
        return cls(**{name: value for name, value in values.items() if name in names})


@dataclass(frozen=True)
class ModelSettings(_Settings):
    architecture: str = "dmgnn"
    hidden: int = 50
    steps: int = 5
    graphs: str = "both"
    messages: str = "bigru"
    gates: str = "sigmoid"
    explicit_attributes: bool = True
    explicit_relations: bool = True
    question_in_classifier: bool = True
    layers: int = 3
    object_hidden: int = 64
    learned_words: int = 4000
    boxes: bool = True
    word_matches: bool = True
    hops: bool = True
    pointing: bool = True
    question_hidden: int = 100
    heads: int = 5
    classifier_hidden: int = 256
    dropout: float = 0.2
    answers: int = 2000

    def check(self, place: str) -> None:
        if self.architecture in READ_BY["heads"] and self.question_hidden % self.heads:
            raise DmgnnError(
                f"{place}: question_hidden ({self.question_hidden}) should be a multiple "
                f"of heads ({self.heads})"
            )


@dataclass(frozen=True)
class TrainingSettings(_Settings):
    epochs: int = 15
    optimizer: str = "adam"
    learning_rate: float = 1e-3
    schedule: str = "steps"
    decay_at: Sequence[float] = (0.3, 0.6, 0.8)
    weight_decay: float = 0.0
    gradient_clip: float = 5.0
    batch_questions: int = 256
    batch_messages: int = 150_000
    questions_per_image: int | None = 4  # more cost accuracy: see docs/results.md
    use_extra_questions: bool = True
    generated_questions: float = 0.0
    repeats: int = 1
    calibrate: bool = False
    device: str = "auto"
    kernel: str = "auto"
    precision: str = "float32"


def in_effect(settings: dict[str, Any]) -> dict[str, Any]:
    """Without those that the architecture does not read, which must not cause a training."""
    architecture = settings.get("architecture", ModelSettings.architecture)
    return {
        name: value
        for name, value in settings.items()
        if name not in READ_BY or architecture in READ_BY[name]
    }
