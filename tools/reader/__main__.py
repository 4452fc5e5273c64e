"""Trains the reader, then CIRPLANT on its states: `python -m tools.reader`."""

import argparse
import random
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch.nn.functional import cross_entropy, pad
from torch.nn.utils.rnn import pad_sequence

from cirplant_core.composers.closer import scene as s
from cirplant_core.composers.closer.expectation import WEIGHTS_FILE as CIRPLANT_FILE
from cirplant_core.language import transformer as t
from cirplant_core.language.labels import COUNTS, CUES, ROLES
from cirplant_core.language.reader import WEIGHTS_FILE as READER_FILE
from cirplant_core.language.tokens import BUCKETS, word_pieces, word_spans

from .changes import as_detected, reference_for, target_for
from .grammar import UNLABELLED, Grammar, Sentence

_WIDTH, _SCENE_WIDTH, _BATCH = 80, 64, 96
_WORDS_ALONE, _PICTURE_ALONE, _WRONG_TAG = 0.08, 0.06, 0.1
_OF_FACTS = {*COUNTS, "more", "fewer", "closer", "farther", "brighter", "darker", "left", "right"}
Parameters = dict[str, torch.Tensor]


class Batch(NamedTuple):
    pieces: torch.Tensor
    roles: torch.Tensor
    cues: torch.Tensor
    silent: (
        torch.Tensor
    )  # Examples whose words CIRPLANT is not shown, and in which nothing is asked.
    pictures: torch.Tensor
    facts: torch.Tensor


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


def new_cirplant() -> Parameters:
    weights = _layers(3, _SCENE_WIDTH) | _linear("tokens", _WIDTH + s.TOKEN_WIDTH, _SCENE_WIDTH)
    weights |= _linear("steps", _SCENE_WIDTH, s.STEP_COUNT, gain=0)
    return weights | _linear("facts", _SCENE_WIDTH, sum(s.FACT_SIZES), gain=0)


def _batch(sentences: list[Sentence], rng: random.Random) -> Batch:
    def padded(rows: Iterator[object], filler: int) -> torch.Tensor:
        return pad_sequence([torch.tensor(row) for row in rows], True, filler)

    silent = [rng.random() < _PICTURE_ALONE for _ in sentences]
    asked = [[] if quiet else each.clauses for each, quiet in zip(sentences, silent, strict=True)]
    references = [reference_for(clauses, rng) for clauses in asked]
    targets = [target_for(*each, rng) for each in zip(references, asked, strict=True)]
    tags = [
        rng.choice(s.REGION_KINDS) if rng.random() < _WRONG_TAG else each.subject
        for each in references
    ]
    pictures = s.picture_tokens(as_detected(references, rng), [*map(s.REGION_KINDS.index, tags)])
    pictures[[rng.random() < _WORDS_ALONE for _ in sentences]] = 0
    return Batch(
        padded((word_pieces(each.text, word_spans(each.text)) for each in sentences), 0),
        padded((each.roles for each in sentences), UNLABELLED),
        padded((each.cues for each in sentences), UNLABELLED),
        torch.tensor(silent),
        torch.from_numpy(pictures),
        torch.from_numpy(s.facts(as_detected(targets, rng))),
    )


def batches(rng: random.Random, share_of_others: float = 1) -> Iterator[Batch]:
    """Every example is new. Those of like length go together, to spare padding.

    Of the sentences that say nothing of a count, a size or the light, only a share is kept.
    """

    def is_kept(sentence: Sentence) -> bool:
        labels = {label for clause in sentence.clauses for p in clause for label in p.labels}
        return share_of_others == 1 or bool(labels & _OF_FACTS) or rng.random() < share_of_others

    sentences = filter(is_kept, iter(Grammar(rng).sentence, None))
    while True:
        drawn = sorted(islice(sentences, 8 * _BATCH), key=lambda each: len(each.roles))
        for start in rng.sample(range(0, len(drawn), _BATCH), 8):
            yield _batch(drawn[start : start + _BATCH], rng)


def losses(reader: Parameters, cirplant: Parameters, batch: Batch) -> torch.Tensor:
    def hiding(padding: torch.Tensor) -> torch.Tensor:
        return torch.where(padding, t.HIDDEN, 0.0)[:, None, None]

    padding = batch.roles == UNLABELLED
    states = t.word_states(reader, batch.pieces, hiding(padding))
    tagging = [
        cross_entropy(t.linear(reader, name, states).transpose(1, 2), labels)
        for name, labels in (("roles", batch.roles), ("cues", batch.cues))
    ]
    tokens = torch.cat([pad(batch.pictures, (_WIDTH, 0)), pad(states, (0, s.TOKEN_WIDTH))], dim=1)
    no_region = pad(~batch.pictures[:, 1:].any(dim=2), (1, 0))
    hidden = hiding(torch.cat([no_region, padding | batch.silent[:, None]], dim=1))
    logits = (s.fact_logits(cirplant, tokens, hidden) + cirplant["usual"]).split(s.FACT_SIZES, 1)
    chances = torch.cat([each.log_softmax(1) for each in logits], dim=1)
    return torch.stack([*tagging, -chances.gather(1, batch.facts).mean()])


def _fit(reader: Parameters, cirplant: Parameters, examples: Iterator[Batch], steps: int) -> None:
    learnt = [each for each in (*reader.values(), *cirplant.values()) if each.requires_grad]
    optimiser = torch.optim.AdamW(learnt, weight_decay=0.02, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, steps, pct_start=0.08)
    recent = []
    for step in range(1, steps + 1):
        parts = losses(reader, cirplant, next(examples))
        optimiser.zero_grad()
        parts.sum().backward()
        torch.nn.utils.clip_grad_norm_(learnt, 1)
        optimiser.step()
        schedule.step()
        recent.append(parts.tolist())
        if step % 200 == 0:
            print(step, "roles, cues, facts:", np.mean(recent[-200:], axis=0).round(4), flush=True)


def _save(weights: Parameters, path: Path) -> None:
    save_file({name: values.detach().half() for name, values in weights.items()}, path)
    path.chmod(0o644)


def _learning(weights: Parameters) -> Parameters:
    return {name: values.requires_grad_() for name, values in weights.items()}


def _usual(examples: Iterator[Batch]) -> Parameters:
    seen = torch.cat([next(examples).facts for _ in range(64)])
    tally = seen.flatten().bincount(minlength=sum(s.FACT_SIZES))
    return {"usual": ((tally + 1) / len(seen)).log()}


def train_reader(steps: int, seed: int) -> None:
    """A CIRPLANT learns beside it, so that its states keep what that needs, and is then dropped."""
    torch.manual_seed(seed)
    reader, examples = _learning(new_reader()), batches(random.Random(seed))
    _fit(reader, _learning(new_cirplant()) | _usual(examples), examples, steps)
    _save(reader, READER_FILE)


def train_cirplant(steps: int, seed: int) -> None:
    torch.manual_seed(seed)
    reader = {name: values.float() for name, values in load_file(READER_FILE).items()}
    examples = batches(random.Random(seed + 1), share_of_others=0.25)
    _fit(reader, cirplant := _learning(new_cirplant()) | _usual(examples), examples, steps)
    _save(cirplant, CIRPLANT_FILE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    seed = parser.parse_args().seed
    train_reader(5000, seed)
    train_cirplant(3000, seed)


if __name__ == "__main__":
    main()
