"""Ranking after taps: what the sentence made likely, times how well each picture fits the taps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...index import VectorIndex
from ...search import Question
from ...search.question import Find, Scoring
from .presence import Presence
from .vocabulary import numbered

_PER_DEVIATION = 2.0  # Log-odds for each standard deviation of a composer's score.
_MEMORY_TRUST = 0.5  # Memory's weights were chosen to rank well, and are too sure as odds.
_NOTICED = 0.7  # The chance that a person who reads past a true phrase would have tapped it.
_SEEN_PENALTY = 6.0  # Log-odds against a picture that was on the page when a phrase was tapped.
_DEEPER = 300  # A tap can lift a picture from this far down the sentence's own ranking.


def as_log_odds(scores: np.ndarray, scoring: Scoring | None) -> np.ndarray:
    """A ranking's scores as the log-odds of being the wanted picture, but for a constant."""
    if isinstance(scoring, Question):
        spread = max(scoring.gallery.spread(scoring.query), 1e-6)
        return np.asarray(_PER_DEVIATION * scores / spread)
    return scores if isinstance(scoring, Refined) else _MEMORY_TRUST * scores


@dataclass(frozen=True)
class Refined:
    before: Scoring
    gallery: VectorIndex
    presence: Presence
    tapped: Sequence[str]
    passed: Sequence[str]
    seen: Sequence[str]

    def shortlist(self, find: Find, depth: int) -> np.ndarray:
        def also_toward_the_taps(queries: np.ndarray, depth: int) -> np.ndarray:
            spreads = [[max(self.gallery.spread(query), 1e-6)] for query in queries]
            moved = _PER_DEVIATION * queries / spreads + self.presence.toward(numbered(self.tapped))
            return find(np.vstack([queries, moved]), depth)

        # A trained composer's queries lie in a space of its own, where phrases have no direction.
        can_steer = self.tapped and self.gallery is self.presence.index
        steered = also_toward_the_taps if can_steer else find
        return self.before.shortlist(steered, depth + len(self.seen) + _DEEPER)

    def scores(self, pool: VectorIndex, places: np.ndarray) -> np.ndarray:
        names, tapped = [pool.names[place] for place in places], numbered(self.tapped)
        numbers = [*tapped, *numbered(self.passed)]
        chance = self.presence.chance(self.presence.clarity(names, numbers), numbers)
        log_odds = as_log_odds(self.before.scores(pool, places), self.before)
        log_odds = log_odds + np.log(chance[:, : len(tapped)]).sum(axis=1)
        log_odds += np.log1p(-_NOTICED * chance[:, len(tapped) :]).sum(axis=1)
        log_odds -= _SEEN_PENALTY * np.isin(places, pool.places(self.seen))
        return np.asarray(log_odds - np.logaddexp.reduce(np.nan_to_num(log_odds, nan=-np.inf)))
