"""Trains the reader: `python -m tools.reader`.

Every sentence is drawn afresh from the grammar, so there are no epochs, and nothing is held out.
"""

import argparse
import random
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch
from safetensors.torch import save_file
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from cirplant_core.language import transformer
from cirplant_core.language.cues import CUES, ROLES
from cirplant_core.language.reader import WEIGHTS_FILE
from cirplant_core.language.tokens import BUCKETS, word_pieces, word_spans

from .grammar import UNLABELLED, Grammar, Sentence

_WIDTH = 80
_LAYERS = 4
_BATCH = 96
_BATCHES_SORTED_TOGETHER = 8
_STEPS = 8000
_REPORT_EVERY = 200
Parameters = dict[str, torch.Tensor]


class Batch(NamedTuple):
    """Sentences padded to one length, with a row for each."""

    pieces: torch.Tensor
    roles: torch.Tensor
    cues: torch.Tensor


def new_reader() -> Parameters:
    """Random weights, under the names that `language/transformer.py` reads."""
    weights: Parameters = {}
    for number in range(_LAYERS):
        weights |= _new_linear(f"layer{number}.attend", _WIDTH, 3 * _WIDTH, gain=0.7)
        weights |= _new_linear(f"layer{number}.mix", _WIDTH, _WIDTH, gain=0.5)
        weights |= _new_linear(f"layer{number}.widen", _WIDTH, 2 * _WIDTH)
        weights |= _new_linear(f"layer{number}.narrow", 2 * _WIDTH, _WIDTH, gain=0.5)
    weights |= _new_linear("roles", _WIDTH, len(ROLES))
    weights |= _new_linear("cues", _WIDTH, len(CUES))
    weights["pieces"] = 0.05 * torch.randn(BUCKETS, _WIDTH)
    for number in range(_LAYERS):
        weights[f"layer{number}.offsets"] = _new_offset_bias()
    return weights


def _new_linear(name: str, inputs: int, outputs: int, gain: float = 1) -> Parameters:
    weight = torch.randn(inputs, outputs) * gain / inputs**0.5
    return {f"{name}.weight": weight, f"{name}.bias": torch.zeros(outputs)}


def _new_offset_bias() -> torch.Tensor:
    """[heads, offsets]: what is added to attention, by how far one word is from another."""
    offsets = torch.arange(-transformer.REACH - 1, transformer.REACH + 2.0)
    # The heads start on the word before, the word after, and further off on each side.
    centres = torch.tensor([-1.0, 1.0, -2.0, 2.0])[:, None]
    slopes = torch.tensor([3.0, 3.0, 0.6, 0.6])[:, None]
    bias = -slopes * (offsets - centres).abs()
    bias[:, [0, -1]] = (
        transformer.HIDDEN
    )  # The outermost stand for every word that is out of reach.
    return bias


def draw_batches(rng: random.Random) -> Iterator[Batch]:
    """Endless batches of new sentences. Those of like length go together, to spare padding."""
    grammar = Grammar(rng)
    while True:
        sentences = [grammar.draw_sentence() for _ in range(_BATCHES_SORTED_TOGETHER * _BATCH)]
        sentences.sort(key=lambda sentence: len(sentence.roles))
        starts = range(0, len(sentences), _BATCH)
        for start in rng.sample(starts, len(starts)):
            yield _as_batch(sentences[start : start + _BATCH])


def _as_batch(sentences: list[Sentence]) -> Batch:
    pieces = [word_pieces(sentence.text, word_spans(sentence.text)) for sentence in sentences]
    return Batch(
        pieces=_padded(pieces, 0),
        roles=_padded([sentence.roles for sentence in sentences], UNLABELLED),
        cues=_padded([sentence.cues for sentence in sentences], UNLABELLED),
    )


def _padded(rows: Sequence[object], filler: int) -> torch.Tensor:
    tensors = [torch.tensor(row) for row in rows]
    return pad_sequence(tensors, batch_first=True, padding_value=filler)


def batch_losses(reader: Parameters, batch: Batch) -> torch.Tensor:
    """The loss of the roles, and that of the cues."""
    is_padding = batch.roles == UNLABELLED
    attention_bias = torch.where(is_padding, transformer.HIDDEN, 0.0)[:, None, None]
    states = transformer.word_states(reader, batch.pieces, attention_bias)

    def loss(head: str, labels: torch.Tensor) -> torch.Tensor:
        logits = transformer.linear(reader, head, states)
        return cross_entropy(logits.transpose(1, 2), labels)

    return torch.stack([loss("roles", batch.roles), loss("cues", batch.cues)])


def train_reader(steps: int, seed: int) -> Parameters:
    torch.manual_seed(seed)
    reader = {name: values.requires_grad_() for name, values in new_reader().items()}
    optimiser = torch.optim.AdamW(reader.values(), weight_decay=0.02, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, max_lr=4e-3, total_steps=steps, pct_start=0.08
    )
    batches = islice(draw_batches(random.Random(seed)), steps)
    history = []
    for step, batch in enumerate(batches, 1):
        losses = batch_losses(reader, batch)
        optimiser.zero_grad()
        losses.sum().backward()
        torch.nn.utils.clip_grad_norm_(reader.values(), 1)
        optimiser.step()
        schedule.step()
        history.append(losses.tolist())
        if step % _REPORT_EVERY == 0:
            recent = np.mean(history[-_REPORT_EVERY:], axis=0)
            print(step, "roles, cues:", recent.round(4), flush=True)
    return reader


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    reader = train_reader(_STEPS, options.seed)
    save_file({name: values.detach().half() for name, values in reader.items()}, WEIGHTS_FILE)
    WEIGHTS_FILE.chmod(0o644)


if __name__ == "__main__":
    main()
