"""Splits a sentence into its labels, its dates and places, and the words for the composer."""

from collections.abc import Iterable, Sequence
from datetime import date
from typing import NamedTuple

from ...collection import Collection
from ...collection.catalogue.label_index import FIELDS, LabelSearch, Match, phrase_of
from ...collection.details import WhenAndWhere
from ...collection.folding import folded
from ...language.filters import read_filters, unused_filter_notice, without_spans
from ...language.reader import is_spelt_out
from ...ranking import Where
from .label import FoundLabel, Label, find_label
from .literals import find_codes, find_marks, find_quotations, find_whole_label
from .people import find_people, person_label
from .roster import roster_of
from .words import find_word_labels


class ParsedSentence(NamedTuple):
    rest: str  # The words for the composer.
    where: Where = Where()
    labels: tuple[Label, ...] = ()
    unmet: tuple[str, ...] = ()  # Why words that look like a filter did not become one.


def parse_sentence(
    collection: Collection,
    sentence: str,
    reference: str | None,
    *,
    today: date,
    has_reference: bool,
    sought: Sequence[str] = (),
) -> ParsedSentence:
    """Look a sentence up in the collection's labels, dates and places.

    `reference` is an id, which an upload lacks. `sought` are the people of earlier turns.
    """
    if is_spelt_out(sentence) or not sentence:
        return ParsedSentence(sentence)
    search = collection.labels()
    known = collection.when_and_where()
    # A sentence that is exactly someone's tag means that person, however plain or odd the name.
    if sentence in roster_of(search).names and phrase_of(sentence):
        return ParsedSentence("", labels=(person_label(sentence, "named"),))

    description = collection.description(reference or "")
    labels: list[Label] = []
    unmet: list[str] = []

    def take(text: str, found: Iterable[FoundLabel]) -> str:
        """Add the found labels, and return the text without their words."""
        spans = []
        for each in found:
            labels.append(each.label)
            spans.append(each.span)
        return without_spans(text, spans)

    rest = take(sentence, find_quotations(sentence, search))

    marks = []
    for mark in find_marks(rest):
        if search.count(mark.label.match):
            marks.append(mark)
        else:
            unmet.append(unused_filter_notice(mark.label.text, "no picture is marked so"))
    rest = take(rest, marks)

    in_context = sought or description.metadata.labels.people
    rest = take(rest, find_people(rest, search, known, in_context))

    filters = read_filters(rest, known, description, today)
    # "Marta" and "Paris" may name albums too, but a person's tag and GPS know better.
    is_only_names = not (filters.rest or filters.after or filters.before)
    if not is_only_names:
        whole = find_whole_label(sentence, search, has_reference=has_reference)
        if whole:
            describes_nothing = whole.field in ("name", "camera")
            return ParsedSentence("" if describes_nothing else sentence, labels=(whole,))

    rest = take(filters.rest, find_codes(filters.rest, search))
    labels += find_word_labels(rest, search, filters.absent_places, has_reference=has_reference)
    unmet += _notices_for_absent_places(filters.absent_places, labels)
    place_label = _place_label(sentence, filters.place, search, known)
    if place_label:
        labels.append(place_label)

    where = Where(
        after=filters.after, before=filters.before, month=filters.month, place=filters.place
    )
    return ParsedSentence(rest, where, tuple(dict.fromkeys(labels)), (*unmet, *filters.unmet))


def _notices_for_absent_places(places: Sequence[str], labels: Sequence[Label]) -> list[str]:
    """A place that matched a label needs no notice, though no picture's GPS is there."""
    matched_words: set[str] = set()
    for label in labels:
        matched_words.update(folded(label.text).split())
    return [
        unused_filter_notice(place, "no picture is from there")
        for place in places
        if matched_words.isdisjoint(folded(place).split())
    ]


def _place_label(
    sentence: str, place: str | None, search: LabelSearch, known: WhenAndWhere
) -> Label | None:
    """The label that lets a picture through the place filter for naming the town."""
    town = (place or "").partition(",")[0]
    if not town:
        return None
    words = f" {folded(sentence)} "
    typed_names = [
        name
        for name, proper_name in known.place_names.items()
        if proper_name == town and f" {name} " in words
    ]
    if not typed_names:
        return None
    return find_label(search, "place", town, Match(FIELDS, (phrase_of(town), *typed_names)))
