"""Leaving terms out of the ranking."""

from collections.abc import Iterable, Sequence

from ..datasets import Pair
from ..errors import CirplantError
from ..ranking import Ranker, Scope
from ..ranking.terms import TERMS

TermNames = str | Iterable[str] | None


def checked_terms(given: TermNames) -> tuple[str, ...]:
    """The names of one term or several, each once."""
    if given is None:
        return ()
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    names = list(given) if is_several else [str(given)]
    known = [term.name for term in TERMS]
    for name in names:
        if name not in known:
            raise CirplantError(f"There is no term {name!r}. The terms are: {', '.join(known)}.")
    return tuple(dict.fromkeys(names))


def terms_lost(
    whole: Ranker, pair: Pair, scopes: Sequence[Scope], without: Sequence[str]
) -> frozenset[str]:
    """Those of `without` that would have counted for this pair. `whole` leaves out no term."""
    # A few pictures are enough to show which terms have something to say.
    few = Scope(within=pair.pictures)
    rows, vectors = few.members(whole.gallery)
    spoken = whole.terms(few, rows, vectors)
    lost: set[str] = set()
    for scope in scopes:
        weights = whole.weights(scope)
        counted = {name for name in spoken if name in weights}
        if counted.issubset(without):
            raise CirplantError(
                f"Without {' and '.join(sorted(counted))}, {whole.composer.name} has no term left "
                f"to rank pair {pair.id} by. Leave out another term, or fewer."
            )
        lost |= counted.intersection(without)
    return frozenset(lost)
