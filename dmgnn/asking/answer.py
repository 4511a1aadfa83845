"""A model's answer to one question, and how it is printed."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

from dmgnn.asking.scene import Scene, part_labels
from dmgnn.models.explaining.shares import Attention

NO_GRAPH_READ = "This model does not read the graph, so it attends to nothing in it."
_LISTED = 5  # of each kind of part
_NOTICEABLE = 0.01


class Share(NamedTuple):
    label: str
    share: float


@dataclass(frozen=True, eq=False, repr=False)
class Answer:
    answers: list[Share]  # the likeliest first, with their probabilities
    scene: Scene
    attention: Attention | None  # None if the model reads no graph
    unknown_words: list[str]  # those of the question that have no vector

    @property
    def text(self) -> str:
        return self.answers[0].label

    @property
    def confidence(self) -> float:
        return self.answers[0].share

    def _ranked(self, *kinds: int) -> list[Share]:
        if self.attention is None:
            return []
        labels = part_labels(self.scene)
        parts = [
            Share(labels[kind][position], share)
            for kind in kinds
            for position, share in enumerate(self.attention[kind].tolist())
            if share > 0
        ]
        return sorted(parts, key=lambda part: -part.share)

    @property
    def objects(self) -> list[Share]:
        """The most attended first; likewise `attributes` and `relations`."""
        return self._ranked(0)

    @property
    def attributes(self) -> list[Share]:
        return self._ranked(1, 3)

    @property
    def relations(self) -> list[Share]:
        return self._ranked(2)

    def highlights(self) -> dict[str, list[Share]]:
        """The few parts of each kind that are worth a reader's look."""
        kinds = {kind: getattr(self, kind) for kind in ("objects", "attributes", "relations")}
        return {
            kind: [part for part in parts[:_LISTED] if part.share >= _NOTICEABLE]
            for kind, parts in kinds.items()
        }

    def notes(self) -> list[str]:
        notes = [NO_GRAPH_READ] if self.attention is None else []
        if not self.scene.names:
            notes.append("The graph has no objects.")
        if self.unknown_words:
            notes.append(f"The model has no vector for: {', '.join(self.unknown_words)}.")
        return notes

    def as_dict(self) -> dict[str, Any]:
        """What JSON can hold."""
        attention = {
            kind: [part._asdict() for part in getattr(self, kind)] for kind in self.highlights()
        }
        return {
            "answers": [{"answer": text, "confidence": share} for text, share in self.answers],
            "attention": None if self.attention is None else attention,
            "unknown_words": self.unknown_words,
        }

    def __repr__(self) -> str:
        return f"<Answer {self.text!r}, {self.confidence:.1%}>"

    def __str__(self) -> str:
        attended = {f"Attended {kind}": parts for kind, parts in self.highlights().items()}
        lines = []
        for heading, parts in ({"Answers": self.answers} | attended).items():
            if parts:
                lines += [heading, *(f"{share:8.1%}  {_shown(label)}" for label, share in parts)]
        return "\n".join(lines + self.notes())


def _shown(label: str) -> str:
    """A terminal would act on a control character."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in label)
