"""Why a picture ranks where it does: its terms, shared out among the things that were asked for."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..collection import Features
from ..composers.evidence import deviations, score_spread
from ..composers.relative.vocabulary import thing_queries
from ..encoders import TextImageEncoder, parts, unit
from ..language.cues import COMPARISONS, COUNTS, PRONOUNS, VIEWS
from ..language.reader import understand
from ..language.sides import placements_in, without_sides
from ..language.words import content_words
from .composer_calls import image_of
from .part_scores import PartScores
from .ranker import Ranker, Ranking
from .scope import Scope
from .terms import TERMS, About
from .weights import per_deviation

# A term that answers one kind of word counts for the wishes that have such a word.
_CUES_OF_TERM = {
    "count": {*COUNTS},
    "recount": {"more", "fewer"},
    "comparison": {*COMPARISONS},
    "view": {*VIEWS},
    "place": {"place"},
}
_NAME_NO_THING = {*COUNTS, *COMPARISONS, *VIEWS, *PRONOUNS}
_PARTS_SHARE = 0.5  # About what a part counts beside the whole picture, for one short wish.
_MIXES_IN_THE_REFERENCE = ("blend", "blend without", "blend after a tap")


class Wording(NamedTuple):
    """A reason's two texts. One is empty if the reason only ever works the other way."""

    lifted: str
    sank: str

    def text_for(self, gain: float) -> str:
        return (self.lifted if gain >= 0 else self.sank) or self.lifted or self.sank


_WORDINGS = {
    About.WANTED: Wording("fits your words", "does not fit your words"),
    About.EARLIER: Wording("follows from your earlier picks", "strays from your earlier picks"),
    About.REMOVED: Wording("lacks what you removed", "may show what you removed"),
    About.REMOVED_EARLIER: Wording("lacks what you removed", "may show what you removed"),
    About.REFERENCE: Wording("looks like your reference", "looks unlike your reference"),
    About.MARKED: Wording("has a part like the one you marked", "lacks the part you marked"),
    About.TRAIL: Wording("looks like your earlier picks", "looks unlike your earlier picks"),
    About.NUMBER: Wording("shows as many as your reference", "seems to show another number"),
    About.HUB: Wording("matches few other searches", "tends to match any search"),
    About.PASSED_PHRASES: Wording("", "shows suggestions that you passed over"),
    About.SHOWN: Wording("", "was already shown"),
    About.LIKES: Wording("looks like your second picture", "looks unlike your second picture"),
    About.REJECTED: Wording("", "looks like a picture you rejected"),
    About.LABELS: Wording("has a label or text that you named", ""),
}
_TOGETHER = Wording("fits your words and reference together", "does not fit them together")


class Wish(NamedTuple):
    """One thing that was asked for in words, which a dialogue draws as a chip."""

    text: str  # As the person sees it, such as "no people".
    words: str  # What is wanted or unwanted, such as "people".
    is_wanted: bool = True
    is_latest: bool = True  # Whether it was said of the present reference.

    @property
    def about(self) -> About:
        if self.is_wanted:
            return About.WANTED if self.is_latest else About.EARLIER
        return About.REMOVED if self.is_latest else About.REMOVED_EARLIER


class Reason(NamedTuple):
    """Something that lifted a picture above the usual one, or sank it if `gain` is negative."""

    text: str
    gain: float
    box: parts.Box | None = None  # The part of the picture that fits best.

    @property
    def topic(self) -> str:
        """The same for every picture: the text that this reason has where it lifts one."""
        for wording in (*_WORDINGS.values(), _TOGETHER):
            if wording.lifted and self.text == wording.sank:
                return wording.lifted
        return self.text


class Explanation(NamedTuple):
    rank: int  # From 1.
    score: float  # In log-odds. The reasons' gains add up to it, and so do the terms.
    reasons: list[Reason]  # The largest gain first.
    terms: dict[str, float]


class _Gains(NamedTuple):
    of_wishes: dict[Wish, float]
    pooled: dict[About, float]


class Explainer:
    """Explains the hits of one ranking. `wishes` are the words that the ranker was given."""

    def __init__(self, ranker: Ranker, scope: Scope, ranking: Ranking, wishes: Sequence[Wish]):
        self._ranker = ranker
        self._scope = scope
        self._ranking = ranking
        self._wishes = wishes

    def explain(self, name: str) -> Explanation:
        """For one of the ranking's hits."""
        hits = self._ranking.hits
        rank = next(place for place, hit in enumerate(hits, 1) if hit.id == name)
        if not self._ranking.terms:  # A filter alone lists pictures, with those it names first.
            score = hits[rank - 1].score
            reasons = [Reason(_WORDINGS[About.LABELS].lifted, score)] if score else []
            return Explanation(rank, score, reasons, {"named": score} if score else {})
        terms = self._ranking.terms_of(self._ranker.gallery.rows([name])[0])
        reasons = sorted(self._reasons(name, terms), key=lambda reason: -reason.gain)
        return Explanation(rank, sum(terms.values()), reasons, terms)

    def _reasons(self, name: str, terms: dict[str, float]) -> list[Reason]:
        gains = self._sort_gains(name, terms)
        reasons = []
        for about, gain in gains.pooled.items():
            wishes = [wish for wish in self._wishes if wish.about is about]
            if about is About.WANTED and self._is_opaque:
                reasons.append(Reason(_TOGETHER.text_for(gain), gain))
            elif wishes:
                for wish, share in zip(wishes, self._share_out(gain, wishes, name), strict=True):
                    gains.of_wishes[wish] += share
            elif gain:
                reasons.append(
                    Reason(_WORDINGS[about].text_for(gain), gain, self._box(about, name))
                )
        for wish, gain in gains.of_wishes.items():
            if gain or not self._is_opaque:
                (box,) = boxes_for(self._ranker.features, wish, self._wishes, [name])
                reasons.append(Reason(wish.text, gain, box))
        return reasons

    def _sort_gains(self, name: str, terms: dict[str, float]) -> _Gains:
        """Give each term's gain to the wishes that it answers, or else pool it with its like."""
        gains = _Gains(of_wishes=dict.fromkeys(self._wishes, 0.0), pooled=defaultdict(float))
        for term in TERMS:
            if term.name not in terms:
                continue
            gain = terms[term.name]
            if term.name in _MIXES_IN_THE_REFERENCE:
                of_reference = self._share_of_reference(term.name, name)
                gains.pooled[About.REFERENCE] += of_reference
                gain -= of_reference
            answered = [wish for wish in self._wishes if _is_answered_by(term.name, wish)]
            for wish in answered:
                gains.of_wishes[wish] += gain / len(answered)
            if not answered:
                gains.pooled[self._about(term.name, term.about)] += gain
        return gains

    @property
    def _is_opaque(self) -> bool:
        """Whether the composer gives one score for reference and words, as CIRPLANT does."""
        turn = self._ranker.request.turn
        has_both = turn.reference is not None and bool(turn.sentence)
        return has_both and "query" in self._ranker.evidence.queries

    def _about(self, term: str, about: About) -> About:
        request = self._ranker.request
        has_only_the_reference = not request.turn.sentence or not request.weight
        if term in ("query", "subset query") and request.turn.reference and has_only_the_reference:
            return About.REFERENCE
        return about

    def _share_of_reference(self, term: str, name: str) -> float:
        """The blend's query is a mix, and this much of its gain is owed to the reference in it."""
        ranker = self._ranker
        image = image_of(ranker.features, ranker.request.turn.reference)
        if image is None:
            return 0.0
        gallery = ranker.gallery
        evidence = ranker.evidence
        query = evidence.queries[term.removesuffix(" after a tap")]
        reference = unit(image.feature) - gallery.mean
        others = [thing.query for thing in evidence.sought.removed]
        if evidence.of_words_alone is not None:
            others.append(evidence.of_words_alone)
        amounts = np.linalg.lstsq(np.stack([reference, *others], axis=1), query)[0]
        likeness = (gallery.vectors([name])[0] - gallery.mean) @ reference
        weight = ranker.weights(self._scope)[term]
        return float(weight * amounts[0] * likeness / score_spread(gallery, query))

    def _share_out(self, gain: float, wishes: Sequence[Wish], name: str) -> list[float]:
        """Split a gain among wishes that the encoder read together.

        Each gets an equal share, and more or less by how well the picture fits it alone.
        """
        features = self._ranker.features
        if len(wishes) == 1 or not isinstance(features.encoder, TextImageEncoder):
            return [gain / len(wishes)] * len(wishes)
        things = [self._words_for_the_encoder(wish) for wish in wishes]
        named = [thing for thing in things if thing]
        if not named:
            return [gain / len(wishes)] * len(wishes)
        queries = thing_queries(features.encoder, named)
        vector = features.index.vectors([name])
        fits = np.array([deviations(features.index, vector, query)[0] for query in queries])
        fits += self._details(queries, name)
        if not wishes[0].is_wanted:
            fits = -fits
        # A sum of n unrelated scores has a spread of the root of n.
        worth = per_deviation(self._ranker.evidence, self._ranker.weights(self._scope))
        leads = worth / np.sqrt(len(named)) * (fits - fits.mean())
        if not wishes[0].is_latest:  # Those count for little, unless the goal seems the same.
            leads *= min(1, abs(gain) / worth)
        shares = iter((gain / len(named) + leads).tolist())
        return [next(shares) if thing else 0.0 for thing in things]

    def _words_for_the_encoder(self, wish: Wish) -> str:
        """Empty for a wish such as "closer", which names no thing and has a term of its own."""
        has_own_term = any(_is_answered_by(term, wish) for term in self._ranking.terms)
        return _thing_in(wish) if has_own_term else without_sides(wish.words)

    def _details(self, queries: np.ndarray, name: str) -> np.ndarray:
        """How much better a part fits each query than the whole, if the ranking counted that."""
        ranker = self._ranker
        features = ranker.features
        if not (features.parts and "short detail" in self._ranking.terms):
            return np.zeros(len(queries))
        scores = PartScores(features, features.index.rows([name]), np.zeros(1), depth=1)
        if not scores.has_any:
            return np.zeros(len(queries))
        return _PARTS_SHARE * np.array([scores.detail(query)[0] for query in queries])

    def _box(self, about: About, name: str) -> parts.Box | None:
        marked = self._ranker.marked
        if about is not About.MARKED or marked is None:
            return None
        return _best_boxes(self._ranker.features, marked, [name])[0]


def _is_answered_by(term: str, wish: Wish) -> bool:
    if wish.about is not About.WANTED:
        return False
    if term in ("side", "distance"):
        return bool(placements_in(wish.words))
    return term in _CUES_OF_TERM and bool(_CUES_OF_TERM[term] & understand(wish.text).cues())


def _thing_in(wish: Wish) -> str:
    """The wish's words if they name something that a picture can show, as "closer" does not."""
    words = without_sides(wish.words)
    for part in understand(f"change: {words}").parts:
        plain = [word for word in part.words if word.cue not in _NAME_NO_THING]
        if content_words(" ".join(part.text[word.start : word.end] for word in plain)):
            return words
    return "" if words.isascii() else words


def boxes_for(
    features: Features, wish: Wish, wishes: Sequence[Wish], names: Sequence[str]
) -> list[parts.Box | None]:
    """The part of each picture that fits the wish best. None where no part can be told.

    `wishes` are all of them, since "on the left" speaks of the thing in another.
    """
    thing = _thing_in(wish)
    if placements_in(wish.words):
        so_far = wishes[: wishes.index(wish) + 1]
        placements = placements_in(", ".join(each.words for each in so_far if each.is_wanted))
        thing = placements[-1].thing if placements else thing
    if not (thing and features.parts and isinstance(features.encoder, TextImageEncoder)):
        return [None] * len(names)
    (query,) = thing_queries(features.encoder, [thing])
    return _best_boxes(features, query, names)


def _best_boxes(
    features: Features, query: np.ndarray, names: Sequence[str]
) -> list[parts.Box | None]:
    assert features.parts
    records = features.parts.read(features.index, features.index.rows(names))
    scores = parts.patch_scores(records, query[None])[0]
    found = parts.has_parts(records)
    return [parts.best_box(each) if has else None for each, has in zip(scores, found, strict=True)]
