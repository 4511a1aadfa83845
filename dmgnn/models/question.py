"""The question encoder: an LSTM's state after the last word."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor, nn

from dmgnn.devices import on_device
from dmgnn.models.words import WordVectors
from dmgnn.ragged import Ragged

_LENGTH_BUCKET = 8  # words; one long question should not make all the others as slow


class QuestionEncoder(nn.Module):
    def __init__(self, word_width: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.lstm = nn.LSTM(word_width, hidden)
        with torch.no_grad():  # an open forget gate lets the first words reach the last state
            self.lstm.get_parameter("bias_hh_l0")[hidden : 2 * hidden] += 2
        self.dropout = nn.Dropout(dropout)

    def forward(self, words: Ragged, vectors: WordVectors) -> Tensor:
        lengths = words.lengths
        bucket = (lengths - 1) // _LENGTH_BUCKET
        finals = []
        for members in (np.flatnonzero(bucket == value) for value in np.unique(bucket)):
            last = lengths[members] - 1
            # Padding repeats the last word; it comes after the state that is read.
            positions = words.ptr[members] + np.minimum(np.arange(last.max() + 1)[:, None], last)
            ids = on_device(words.values[positions], vectors.table)
            # Autocast would run it in float16 on CUDA, and fail on a CPU without bfloat16.
            with torch.autocast(ids.device.type, enabled=False):
                states, _ = self.lstm(vectors(ids))
            read = on_device(last * len(members) + np.arange(len(members)), states)
            finals.append(states.flatten(0, 1).index_select(0, read))
        restore = on_device(bucket.argsort(kind="stable").argsort(), vectors.table)
        encoded: Tensor = self.dropout(torch.cat(finals).index_select(0, restore))
        return encoded
