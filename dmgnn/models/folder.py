"""A trained model as a self-contained folder of safetensors and JSON."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from dmgnn.errors import DmgnnError
from dmgnn.files import read_json, replacing, write_json
from dmgnn.models.network import Network
from dmgnn.models.networks import build_network
from dmgnn.settings import ModelSettings
from dmgnn.text import Vocabulary

FORMAT_VERSION = 2  # version 1 has fewer settings, whose defaults describe it, and no temperature
_OF_BAD_CONTENT = (AttributeError, LookupError, RuntimeError, TypeError, ValueError)


@contextmanager
def _reading(folder: Path, part: str) -> Iterator[Path]:
    try:
        yield folder / part
    except (*_OF_BAD_CONTENT, OSError, SafetensorError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        cause = "there is no such file" if isinstance(error, FileNotFoundError) else cause
        raise DmgnnError(
            f"{folder} is not a whole model folder: {part}: {textwrap.shorten(cause, 200)}"
        ) from error


def _texts(values: Any) -> list[str]:
    if not isinstance(values, list) or not set(map(type, values)) <= {str}:
        raise ValueError("expected a list of texts")
    if len(set(values)) < len(values):  # which would move every later one to another's weights
        raise ValueError("a text is in its list twice")
    return values


def _settings(stored: Any) -> ModelSettings:
    settings = ModelSettings(**stored)
    for name, usual in asdict(ModelSettings()).items():
        value = getattr(settings, name)
        if not isinstance(value, (int, float) if isinstance(usual, float) else type(usual)):
            raise ValueError(f"its setting {name} is {value!r}")
    return settings


@dataclass(frozen=True)
class Model:
    settings: ModelSettings
    network: Network
    vocabulary: Vocabulary
    answers: list[str]
    seen_images: dict[str, list[str]]  # by role: learned from, and used to choose the checkpoint
    temperature: float = 1.0  # divides the answers' log-probabilities

    def save(self, folder: Path) -> None:
        # Copies, because cuDNN keeps an LSTM's weights in one buffer, which safetensors refuses.
        weights = {name: value.cpu().clone() for name, value in self.network.state_dict().items()}
        with replacing(folder / "weights.safetensors") as draft:
            draft.write_bytes(save(weights))
        write_json(folder / "words.json", list(self.vocabulary.words), indent=None)
        write_json(folder / "answers.json", self.answers, indent=None)
        write_json(folder / "images.json", self.seen_images, indent=None)
        # Last, so that a folder with this file is whole.
        description = {
            "format_version": FORMAT_VERSION,
            "settings": asdict(self.settings),
            "temperature": self.temperature,
        }
        write_json(folder / "model.json", description)

    @classmethod
    def load(cls, folder: Path, device: torch.device, kernel: str = "auto") -> Model:
        with _reading(folder, "model.json") as path:
            description = read_json(path)
            if description["format_version"] not in range(1, FORMAT_VERSION + 1):
                raise DmgnnError(
                    f"{folder} has format version {description['format_version']}, "
                    f"and this dmgnn reads 1 to {FORMAT_VERSION}"
                )
            settings = _settings(description["settings"])
            temperature = float(description.get("temperature", cls.temperature))
            if not 0 < temperature < math.inf:
                raise ValueError(f"its temperature is {temperature}")
        with _reading(folder, "words.json") as path:
            words = _texts(read_json(path))
        with _reading(folder, "answers.json") as path:
            answers = _texts(read_json(path))
        with _reading(folder, "images.json") as path:
            seen_images = {role: _texts(ids) for role, ids in read_json(path).items()}
        with _reading(folder, "weights.safetensors") as path:
            weights = load_file(path)
            if broken := [name for name, value in weights.items() if value.isnan().any()]:
                raise ValueError(f"{broken[0]} holds NaN")
            blank = torch.empty(len(words), weights["words.table"].shape[1])
        with _reading(folder, "weights.safetensors does not fit the JSON files"):
            network = build_network(settings, blank, len(answers), kernel)
            network.load_state_dict(weights)
        network.to(device).eval()
        return cls(settings, network, Vocabulary(words), answers, seen_images, temperature)

    def overlap(self, image_ids: list[str]) -> dict[str, int]:
        """How many of these images the model has seen, by role."""
        distinct = set(image_ids)
        return {role: len(distinct.intersection(ids)) for role, ids in self.seen_images.items()}
