"""Which phrases to offer, given the pictures that are still in the running."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from ..composers.blend import ANYONE
from ..language.words import stems
from ..ranking.phrases.presence import Presence
from ..ranking.phrases.vocabulary import phrases
from .notes import Note, can_be_added

_PLAINLY_SHOWN = 3.0  # The clarity that some picture must reach for a phrase to be offered.
_SURELY_FIT = 2  # So many of the best pictures are taken to fit what was said.
_STILL_FITS = 8.0  # So does any picture whose log-odds fall no further below theirs.
_ALREADY_SEEN = 10.0  # The log-odds against a picture on show being the one that is still sought.
_RARITY_BONUS = 0.2  # Of two phrases that teach as much, the rarer leaves more for the others.
_LEAST_GAIN = 1e-3  # In nats. A phrase that is true of all the pictures teaches nothing.
_EXAMPLE_LIKELINESS = 0.2  # An example is chosen mainly for its clarity, and a little for this.


@dataclass(frozen=True)
class Suggestion:
    text: str
    example: str  # The id of a picture that shows it.
    _after: tuple[str, ...] = field(default=(), repr=False, compare=False)  # Those listed before.


def ruled_out(presence: Presence, said: Iterable[str], removed: Sequence[str]) -> np.ndarray:
    """For each phrase, whether it has been said in some way, or names something that should go."""
    spoken = {stem for sentence in said for stem in stems(sentence)}
    gone = [thing for thing in map(stems, removed) if thing]
    no_people = any(map(ANYONE.fullmatch, removed))
    repeats, unwanted = [], np.array([no_people and each.shows_people for each in phrases()])
    for number, phrase in enumerate(phrases()):
        for form in phrase.forms:
            if form <= spoken:
                repeats.append(number)
            if gone and any(thing <= form for thing in gone):
                unwanted[number] = True
    return np.asarray(unwanted | presence.meanings.alike[repeats].any(axis=0))


def _most_telling(
    belief: np.ndarray, chance: np.ndarray, alike: np.ndarray, suits: Callable[[int], bool], k: int
) -> list[int]:
    """Greedily, by what a tap would teach about the pictures that no earlier phrase has claimed."""
    chosen: list[int] = []
    surprise, is_open = chance * np.log(chance), np.ones(chance.shape[1], bool)
    while len(chosen) < k and is_open.any():
        belief = belief / belief.sum()
        tapped = belief @ chance
        gain = belief @ surprise - tapped * np.log(tapped)
        if not (is_open := is_open & (gain > _LEAST_GAIN)).any():
            break
        for best in np.argsort(-gain / tapped**_RARITY_BONUS, kind="stable").tolist():
            was_open, is_open[best] = is_open[best], False
            if was_open and suits(best):  # Asked last, since it takes reading the phrase.
                chosen.append(best)
                belief, is_open = belief * (1 - chance[:, best]), is_open & ~alike[best]
                break
    return chosen


def offer(
    presence: Presence,
    names: Sequence[str],
    log_odds: np.ndarray,
    shown: Collection[str],
    barred: np.ndarray,
    notes: Sequence[Note],
    k: int,
) -> list[Suggestion]:
    """The most particular first, since a person taps the first that fits.

    `names` are the likeliest pictures, best first. A phrase is offered only if it is true of a
    picture that also fits what was said.
    """
    fits = log_odds >= log_odds[:_SURELY_FIT][-1] - _STILL_FITS
    names, log_odds = list(compress(names, fits)), log_odds[fits]
    log_odds = log_odds - _ALREADY_SEEN * np.array([name in shown for name in names])
    clarity = presence.clarity(names)
    is_shown = (clarity >= _PLAINLY_SHOWN) & presence.could_show(names)
    allowed = ~barred & is_shown.any(axis=0)
    numbers = np.flatnonzero(allowed).tolist()
    chance = presence.chance(clarity := clarity[:, numbers], numbers)
    belief = np.exp(log_odds - log_odds.max())
    alike = presence.meanings.alike[allowed][:, allowed]
    texts = [phrases()[number].text for number in numbers]
    chosen = _most_telling(belief, chance, alike, lambda n: can_be_added(texts[n], notes), k)

    offered: list[Suggestion] = []
    appeal = _EXAMPLE_LIKELINESS * log_odds
    for column in sorted(chosen, key=lambda column: float(belief @ chance[:, column])):
        shows_it = is_shown[:, numbers[column]]
        example = int(np.where(shows_it, clarity[:, column] + appeal, -np.inf).argmax())
        appeal[example] -= 100  # It serves again only if no other picture can.
        earlier = tuple(each.text for each in offered)
        offered.append(Suggestion(texts[column], names[example], earlier))
    return offered
