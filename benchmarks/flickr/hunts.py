"""Cuts the held-out hunts, dialogues.json, from the photos' captions.

The published figures rest on exactly these hunts, so every word list, seed and random draw here
must stay as it is, and in its order.
"""

import heapq
import random
import re
from collections.abc import Iterable, Mapping

from .folder import Hunt, HuntTurn

Captions = Mapping[str, list[str]]

_HUNTS = 500  # Of each kind.
_TURNS = 3
_DECOY_TURNS = 2
_FAR_SEED = 0
_NEAR_SEED = 10
_FAR_PHRASES = 5  # A far hunt's goal must offer this many phrases, of which three are said.
_LOOK_ALIKES = 3  # A near hunt starts from one of this many.

# A phrase starts at a preposition, which it keeps, or at a connective, which it drops.
_PREPOSITIONS = frozenset(
    """across against along around at behind beside by down from in inside into near next on onto
    outside over through toward towards under with""".split()
)
_CONNECTIVES = frozenset("and are as is that while who".split())
_FILLERS = frozenset(
    """a an be each for front has her him his it its of off one other out some the their them there
    this to up very""".split()
)
_BOUNDARIES = _PREPOSITIONS | _CONNECTIVES
_FUNCTION_WORDS = _BOUNDARIES | _FILLERS
_WORD = re.compile(r"[a-z]+(-[a-z]+)*")


def _split(text: str) -> list[str]:
    return [match.group() for match in _WORD.finditer(text.lower())]


def _stems(words: Iterable[str]) -> frozenset[str]:
    """The words that carry meaning, with plurals folded."""
    return frozenset(word.rstrip("s") for word in words if word not in _FUNCTION_WORDS)


def cut_phrases(caption: str) -> list[str]:
    """The caption's phrases of two to four words, such as "a dog" and "in the snow"."""
    pieces = []
    piece: list[str] = []
    for word in _split(caption):
        if word in _BOUNDARIES and _stems(piece):
            pieces.append(piece)
            piece = []
        if not piece and word in _CONNECTIVES:
            continue
        piece.append(word)
    pieces.append(piece)
    return [" ".join(words) for words in pieces if 2 <= len(words) <= 4 and _stems(words)]


def _draw_turns(
    captions: Captions, goal: str, known: frozenset[str], rng: random.Random
) -> list[HuntTurn]:
    """The goal's phrases in a random order, without those that add nothing to what is known."""
    phrases = []
    for caption in captions[goal]:
        phrases.extend(cut_phrases(caption))
    rng.shuffle(phrases)
    turns = []
    for phrase in phrases:
        stems = _stems(phrase.split())
        if not stems <= known:
            turns.append(HuntTurn(phrase, goal))
            known |= stems
    return turns


def _shuffled(names: list[str], rng: random.Random) -> list[str]:
    copy = list(names)
    rng.shuffle(copy)
    return copy


def _far_hunts(captions: Captions) -> list[Hunt]:
    """Each starts from a random photo."""
    rng = random.Random(_FAR_SEED)
    names = sorted(captions)
    hunts = []
    for goal in _shuffled(names, rng):
        start = rng.choice(names)
        turns = _draw_turns(captions, goal, frozenset(), rng)
        if start != goal and len(turns) >= _FAR_PHRASES:
            hunts.append(Hunt(start, turns[:_TURNS]))
            if len(hunts) == _HUNTS:
                break
    return hunts


def _look_alikes(goal: str, stems: Mapping[str, frozenset[str]]) -> list[str]:
    """The photos whose captions overlap most with the goal's. Of equals, the first wins."""

    def overlap(name: str) -> float:
        return len(stems[name] & stems[goal]) / len(stems[name] | stems[goal])

    others = [name for name in stems if name != goal]
    return heapq.nlargest(_LOOK_ALIKES, others, key=overlap)


def _near_hunts(captions: Captions) -> list[Hunt]:
    """Each starts from a look-alike, and says only what that photo's captions do not."""
    rng = random.Random(_NEAR_SEED)
    names = sorted(captions)
    stems = {name: _stems(_split(" ".join(captions[name]))) for name in names}
    hunts = []
    for goal in _shuffled(names, rng):
        start = rng.choice(_look_alikes(goal, stems))
        turns = _draw_turns(captions, goal, stems[start], rng)
        if len(turns) >= _TURNS:
            hunts.append(Hunt(start, turns[:_TURNS]))
            if len(hunts) == _HUNTS:
                break
    return hunts


def _detours(far: list[Hunt]) -> list[Hunt]:
    """Each far hunt, after two turns towards the goal of the next one."""
    detours = []
    for number, hunt in enumerate(far):
        decoy = far[(number + 1) % len(far)]
        detours.append(Hunt(hunt.start, decoy.turns[:_DECOY_TURNS] + hunt.turns))
    return detours


def cut_hunts(captions: Captions) -> dict[str, list[Hunt]]:
    """The hunts by their kind, given each photo's captions."""
    far = _far_hunts(captions)
    return {"near": _near_hunts(captions), "far": far, "detour": _detours(far)}
