"""A sentence that is still being typed, ranked so that the caches are warm when it is said."""

from collections.abc import Callable

from ..collection import Collection
from ..collection.near_copies import stacks
from ..composers.blend import Blend
from ..ranking.phrases.vocabulary import is_ready
from ..search import Searcher
from ..search.inputs import clean_sentence
from . import actions as a
from .dialogue import SUGGESTIONS
from .filters import saying
from .history import History
from .picture_ids import current_id
from .turn import CurrentTurn


def rehearse(
    collection: Collection,
    searcher: Searcher,
    history: History,
    sentence: str,
    upload: Callable[[str], bytes],
    k: int,
) -> list[str]:
    """The ids that its page would show. Nothing is stored, and `history` stays as it is."""
    if not isinstance(searcher.composer, Blend):  # Others cache nothing, and may charge for a call.
        return []
    history, reference = history.copy(), current_id(collection, history.reference)
    say = saying(
        searcher, history, clean_sentence(sentence), reference, indexing=False, picks=False
    )
    history.add(a.LogEntry(step=history.head, actions=[say]))
    turn = CurrentTurn(collection, searcher, history, upload)
    hits, results = turn.extend(None, k)
    tops = [top for top, *_ in stacks(collection, [hit.id for hit in hits])]
    offered = turn.suggestions(results, SUGGESTIONS) if is_ready(collection.encoder) else []
    return tops + [each.example for each in offered]
