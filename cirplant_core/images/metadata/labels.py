"""What a photo's owner wrote about it: who is in it, its keywords, its caption and its rating."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from PIL.ExifTags import Base as Tag

from ..tags import Tags, numbers, stored_bytes

_LONGEST_LABEL, _LONGEST_CAPTION, _MOST_LABELS = 200, 2000, 200
_IPTC_TITLE, _IPTC_KEYWORD, _IPTC_HEADLINE, _IPTC_CAPTION = 5, 25, 105, 120
# Cameras write these where the caption goes.
_BOILERPLATE = re.compile(r".*digital camera|sony dsc|default|dcim\b.*|<[^<>]*>|untitled", re.I)


class Labels(NamedTuple):
    people: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    title: str | None = None
    caption: str | None = None
    rating: int | None = None  # Stars, where 0 is a rating that was taken away.
    favourite: bool = False


def _tidy(text: object, longest: int = _LONGEST_LABEL) -> str:
    if not isinstance(text, str):
        return ""
    plain = re.sub(r"[\s\x00-\x1f\x7f\ufeff\ud800-\udfff]+", " ", text[: 2 * longest])
    return plain.strip()[:longest]


def _distinct(texts: Iterable[object]) -> tuple[str, ...]:
    spellings: dict[str, str] = {}
    for text in filter(None, map(_tidy, texts)):
        spellings.setdefault(text.casefold(), text)
    return tuple(spellings.values())[:_MOST_LABELS]


def _stars(rating: Any) -> int | None:
    """A rejected photo has -1, and so no stars."""
    with suppress(TypeError, ValueError, OverflowError):
        return min(max(int(float(rating)), 0), 5)
    return None


def labels_of(
    people: Iterable[object] = (),
    keywords: Iterable[object] = (),
    title: object = None,
    caption: object = None,
    rating: object = None,
    favourite: bool = False,
) -> Labels:
    """From one source's values, which may be of any type."""
    texts = _tidy(title), _tidy(caption, _LONGEST_CAPTION)
    title, caption = (text if text and not _BOILERPLATE.fullmatch(text) else None for text in texts)
    return Labels(_distinct(people), _distinct(keywords), title, caption, _stars(rating), favourite)


def merged(sources: Sequence[Labels]) -> Labels:
    """Everyone's people and keywords, and the rest from the first source that has it."""
    people, keywords, titles, captions, ratings, favourites = zip(*sources, strict=True)
    return Labels(
        _distinct(name for names in people for name in names),
        _distinct(word for words in keywords for word in words),
        next(filter(None, titles), None),
        next(filter(None, captions), None),
        next((stars for stars in ratings if stars is not None), None) or None,
        any(favourites),
    )


def _decoded(data: bytes) -> str:
    """EXIF and IPTC seldom say which encoding they hold, and hold either of these."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")


def iptc_labels(datasets: Mapping[int, Sequence[bytes]]) -> Labels:
    def texts(*kinds: int) -> list[str]:
        return [_decoded(each) for kind in kinds for each in datasets.get(kind, ())]

    titles, captions = texts(_IPTC_TITLE, _IPTC_HEADLINE), texts(_IPTC_CAPTION)
    return labels_of((), texts(_IPTC_KEYWORD), next(iter(titles), ""), next(iter(captions), ""))


def exif_labels(tags: Tags) -> Labels:
    def by_windows(tag: int) -> str:
        return stored_bytes(tags, tag).decode("utf-16-le", "ignore").partition("\0")[0]

    described = _decoded(stored_bytes(tags, Tag.ImageDescription).partition(b"\0")[0])
    return labels_of(
        keywords=by_windows(Tag.XPKeywords).split(";"),
        title=by_windows(Tag.XPTitle),
        caption=by_windows(Tag.XPComment) or by_windows(Tag.XPSubject) or described,
        rating=next(iter(numbers(tags, Tag.Rating)), None),
    )


def takeout_labels(record: Mapping[str, Any]) -> Labels:
    people = record.get("people")
    listed = people if isinstance(people, list) else []
    return labels_of(
        people=[each.get("name") for each in listed if isinstance(each, dict)],
        caption=record.get("description"),
        favourite=record.get("favorited") is True,
    )
