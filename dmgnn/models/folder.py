"""A trained model as a self-contained folder of safetensors and JSON."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from pathlib import Path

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
        try:
            description = read_json(folder / "model.json")
            if description["format_version"] not in range(1, FORMAT_VERSION + 1):
                raise DmgnnError(
                    f"{folder} has format version {description['format_version']}, "
                    f"and this dmgnn reads 1 to {FORMAT_VERSION}"
                )
            settings = ModelSettings(**description["settings"])
            temperature = float(description.get("temperature", cls.temperature))
            words, answers = read_json(folder / "words.json"), read_json(folder / "answers.json")
            seen_images = read_json(folder / "images.json")
            weights = load_file(folder / "weights.safetensors")
            blank = torch.empty(len(words), weights["words.table"].shape[1])
            network = build_network(settings, blank, len(answers), kernel)
            network.load_state_dict(weights)
        except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
            cause = " ".join(str(error).split())
            raise DmgnnError(f"{folder} is not a whole model folder: {cause}") from error
        network.to(device).eval()
        return cls(settings, network, Vocabulary(words), answers, seen_images, temperature)

    def overlap(self, image_ids: list[str]) -> dict[str, int]:
        """How many of these images the model has seen, by role."""
        distinct = set(image_ids)
        return {role: len(distinct.intersection(ids)) for role, ids in self.seen_images.items()}
