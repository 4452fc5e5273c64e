"""A composer's own ranking, with no memory or marks: for Compare, and for a pair's target."""

from typing import Any

from cirplant_core import CirplantError, Composer, Dialogue
from cirplant_core.datasets import Pair
from cirplant_core.ranking import Ranker, Request, Scope

WHOLE_DEPTH = 5000  # How far down the whole collection a picture's rank is looked for.


def _ranks(talk: Dialogue, composer: Composer, names: list[str] | None) -> list[dict[str, Any]]:
    """Each hit among `names` with its place in the whole collection, or else all of that."""
    turn, weight = talk.current_turn(talk.history, composer).turn, talk.history.settings.weight
    ranker = Ranker(composer, composer.features_of(talk.collection), Request(turn, weight=weight))
    everything = ranker.rank(Scope(), WHOLE_DEPTH).hits
    whole = {hit.id: place for place, hit in enumerate(everything, 1)}
    if names is not None:
        within = [name for name in names if name in ranker.gallery]
        everything = ranker.rank(Scope(within), len(names)).hits
    return [hit._asdict() | {"whole": whole.get(hit.id)} for hit in everything]


def standings(talk: Dialogue, composer: Composer) -> dict[str, Any]:
    """The pinned pictures' ranks among themselves and in the whole collection."""
    heading = {"title": composer.title, "description": composer.description}
    try:
        return heading | {"ranks": _ranks(talk, composer, talk.pinned)}
    except CirplantError as error:
        return heading | {"ranks": [], "problem": str(error)}


def place_of_target(talk: Dialogue, pair: Pair) -> int | None:
    """Among the pinned if there are any. None is below WHOLE_DEPTH."""
    ranked = [each["id"] for each in _ranks(talk, talk.composer, talk.pinned or None)]
    return ranked.index(pair.target) + 1 if pair.target in ranked else None
