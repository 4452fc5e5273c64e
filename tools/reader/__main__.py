"""Trains the reader: `python -m tools.reader`."""

import argparse
import random
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch
from safetensors.torch import save_file
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from cirplant_core.language import transformer as t
from cirplant_core.language.cues import CUES, ROLES
from cirplant_core.language.reader import WEIGHTS_FILE
from cirplant_core.language.tokens import BUCKETS, word_pieces, word_spans

from .grammar import UNLABELLED, Grammar, Sentence

_WIDTH, _BATCH, _STEPS = 80, 96, 8000
Parameters = dict[str, torch.Tensor]


class Batch(NamedTuple):
    pieces: torch.Tensor
    roles: torch.Tensor
    cues: torch.Tensor


def _linear(name: str, inputs: int, outputs: int, gain: float = 1) -> Parameters:
    weight = torch.randn(inputs, outputs) * gain / inputs**0.5
    return {f"{name}.weight": weight, f"{name}.bias": torch.zeros(outputs)}


def _layers(count: int, width: int) -> Parameters:
    weights: Parameters = {}
    for name in (f"layer{number}" for number in range(count)):
        weights |= _linear(f"{name}.attend", width, 3 * width, 0.7)
        weights |= _linear(f"{name}.mix", width, width, 0.5)
        weights |= _linear(f"{name}.widen", width, 2 * width)
        weights |= _linear(f"{name}.narrow", 2 * width, width, 0.5)
    return weights


def new_reader() -> Parameters:
    weights = _layers(4, _WIDTH) | _linear("roles", _WIDTH, len(ROLES))
    weights |= _linear("cues", _WIDTH, len(CUES)) | {"pieces": 0.05 * torch.randn(BUCKETS, _WIDTH)}
    # The heads start on the word before, the word after, and further off on each side.
    offsets = torch.arange(-t.REACH - 1, t.REACH + 2.0)
    centres, slopes = torch.tensor([[-1, 1, -2, 2], [3, 3, 0.6, 0.6]])[..., None]
    bias = -slopes * (offsets - centres).abs()
    bias[:, [0, -1]] = t.HIDDEN
    return weights | {f"{name}.offsets": bias.clone() for name in t.layer_names(weights)}


def _batch(sentences: list[Sentence]) -> Batch:
    def padded(rows: Iterator[object], filler: int) -> torch.Tensor:
        return pad_sequence([torch.tensor(row) for row in rows], True, filler)

    return Batch(
        padded((word_pieces(each.text, word_spans(each.text)) for each in sentences), 0),
        padded((each.roles for each in sentences), UNLABELLED),
        padded((each.cues for each in sentences), UNLABELLED),
    )


def batches(rng: random.Random) -> Iterator[Batch]:
    """Every example is new. Those of like length go together, to spare padding."""
    sentences = iter(Grammar(rng).sentence, None)
    while True:
        drawn = sorted(islice(sentences, 8 * _BATCH), key=lambda each: len(each.roles))
        for start in rng.sample(range(0, len(drawn), _BATCH), 8):
            yield _batch(drawn[start : start + _BATCH])


def losses(reader: Parameters, batch: Batch) -> torch.Tensor:
    hidden = torch.where(batch.roles == UNLABELLED, t.HIDDEN, 0.0)[:, None, None]
    states = t.word_states(reader, batch.pieces, hidden)
    tagging = [
        cross_entropy(t.linear(reader, name, states).transpose(1, 2), labels)
        for name, labels in (("roles", batch.roles), ("cues", batch.cues))
    ]
    return torch.stack(tagging)


def trained(steps: int, seed: int) -> Parameters:
    torch.manual_seed(seed)
    reader = {name: values.requires_grad_() for name, values in new_reader().items()}
    optimiser = torch.optim.AdamW(reader.values(), weight_decay=0.02, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, steps, pct_start=0.08)
    recent = []
    for step, batch in enumerate(islice(batches(random.Random(seed)), steps), 1):
        parts = losses(reader, batch)
        optimiser.zero_grad()
        parts.sum().backward()
        torch.nn.utils.clip_grad_norm_(reader.values(), 1)
        optimiser.step()
        schedule.step()
        recent.append(parts.tolist())
        if step % 200 == 0:
            print(step, "roles, cues:", np.mean(recent[-200:], axis=0).round(4), flush=True)
    return reader


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    reader = trained(_STEPS, parser.parse_args().seed)
    save_file({name: values.detach().half() for name, values in reader.items()}, WEIGHTS_FILE)
    WEIGHTS_FILE.chmod(0o644)


if __name__ == "__main__":
    main()
