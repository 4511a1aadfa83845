"""Adam for everything, or Muon for the hidden matrices and Adam for the rest."""

from __future__ import annotations

from collections import defaultdict

import torch
from torch import Tensor, nn
from torch.optim import AdamW, Optimizer

from dmgnn.settings import TrainingSettings

_MUON_SIDES = range(16, 513)  # outside it are gates, answer lists and word tables
_MOMENTUM = 0.9
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_ITERATIONS = 5


def orthogonalised(matrices: Tensor) -> Tensor:
    """[batch, rows, columns] with rows <= columns: every singular value is brought near 1."""
    a, b, c = _NEWTON_SCHULZ
    x = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    for _ in range(_ITERATIONS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


class Muon(Optimizer):
    """Jordan et al.'s optimiser, with steps as large as Adam's at the same rate.

    torch's own multiplies in bfloat16 and a matrix at a time, which is slow on most CPUs.
    """

    def __init__(self, matrices: list[nn.Parameter], rate: float, weight_decay: float) -> None:
        by_shape = defaultdict(list)
        for matrix in matrices:
            by_shape[tuple(sorted(matrix.shape))].append(matrix)
        groups = [{"params": group} for group in by_shape.values()]
        super().__init__(groups, {"lr": rate, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        def wide(matrix: Tensor) -> Tensor:
            return matrix.T if matrix.shape[0] > matrix.shape[1] else matrix

        for group in self.param_groups:
            matrices = group["params"]
            gradients = torch.stack(
                [wide(torch.zeros_like(m) if m.grad is None else m.grad) for m in matrices]
            )
            momentum = self.state[matrices[0]].setdefault("momentum", torch.zeros_like(gradients))
            momentum.lerp_(gradients, 1 - _MOMENTUM)
            updates = orthogonalised(gradients.lerp_(momentum, _MOMENTUM))
            size = 0.2 * group["lr"] * updates.shape[2] ** 0.5
            for matrix, update in zip(matrices, updates, strict=True):
                wide(matrix).mul_(1 - group["lr"] * group["weight_decay"]).sub_(update, alpha=size)


def build_optimizers(network: nn.Module, settings: TrainingSettings) -> list[Optimizer]:
    rate, decay = settings.learning_rate, settings.weight_decay
    hidden, matrices, vectors = (list[nn.Parameter]() for _ in range(3))
    for parameter in network.parameters():
        suits_muon = parameter.ndim == 2 and all(side in _MUON_SIDES for side in parameter.shape)
        if suits_muon and settings.optimizer == "muon":
            hidden.append(parameter)
        else:
            (matrices if parameter.ndim > 1 else vectors).append(parameter)
    groups = [{"params": matrices, "weight_decay": decay}, {"params": vectors, "weight_decay": 0}]
    adam = AdamW(groups, rate, fused=True)
    return [adam, Muon(hidden, rate, decay)] if hidden else [adam]
