"""What a photo's owner wrote about it: who is in it, its keywords, its caption and its rating."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from PIL.ExifTags import Base as Tag

from ..tags import Tags, numbers, stored_bytes
from .captions import is_boilerplate, is_camera_data

_IPTC_TITLE = 5
_IPTC_KEYWORD = 25
_IPTC_HEADLINE = 105
_IPTC_CAPTION = 120
_LONGEST_IPTC_KEYWORD = 64  # Bytes.
_STEP = "|"  # Divides the steps of a keyword's path, such as "People|Marta".
_PEOPLE = "people"
_PROGRAMS_OWN = ("darktable", "_digikam_internal_tags_")  # The roots of their bookkeeping.


class Labels(NamedTuple):
    people: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    title: str | None = None
    caption: str | None = None
    rating: int | None = None  # Stars.
    favourite: bool = False


class Written(NamedTuple):
    """What one source says. None leaves the matter to the next source, and () says "none"."""

    people: tuple[str, ...] | None = None
    keywords: tuple[str, ...] | None = None
    titles: tuple[str, ...] = ()  # From each field that may hold one, the likeliest first.
    captions: tuple[str, ...] = ()
    rating: int | None = None  # Stars, where 0 is a rating that was taken away.
    favourite: bool = False


def _tidy(text: object) -> str:
    if not isinstance(text, str):
        return ""
    return re.sub(r"[\s\x00-\x1f\x7f\ufeff\ud800-\udfff]+", " ", text).strip()


def distinct(texts: Iterable[object]) -> tuple[str, ...]:
    """The texts among values of any type, each once.

    Question marks alone are what is left of a word in an encoding that lacks its letters.
    """
    spellings: dict[str, str] = {}
    for text in map(_tidy, texts):
        if text.strip("? "):
            spellings.setdefault(text.casefold(), text)
    return tuple(spellings.values())


def stars(rating: Any) -> int | None:
    """A rejected photo has -1, and so no stars."""
    with suppress(TypeError, ValueError, OverflowError):
        return min(max(int(float(rating)), 0), 5)
    return None


def _steps(keyword: str) -> list[str]:
    return [step.strip() for step in keyword.split(_STEP)]


def keywords_in(listed: Iterable[str]) -> tuple[str, ...]:
    """Every step of each path is a keyword, except in the paths that programs keep for themselves.

    They also list those paths' steps one by one, so these are dropped wherever they stand alone.
    """
    paths = [_steps(keyword) for keyword in listed]
    internal = [path for path in paths if path[1:] and path[0].lower() in _PROGRAMS_OWN]
    internal_steps = {step for path in internal for step in path}
    keywords = []
    for path in paths:
        if path in internal or (len(path) == 1 and path[0] in internal_steps):
            continue
        keywords += path[1:] if path[1:] and path[0].lower() == _PEOPLE else path
    return distinct(keywords)


def filed_as_people(keywords: Iterable[str]) -> list[str]:
    paths = map(_steps, keywords)
    return [path[-1] for path in paths if path[1:] and path[0].lower() == _PEOPLE]


def _ascii_part(text: str) -> str:
    return re.sub(r"[^ -~]|\?", "", text).casefold()


def _is_spoilt_copy(copy: str, keyword: str) -> bool:
    """IPTC cuts a long keyword short, and loses or garbles the letters that its encoding lacks."""
    if len(keyword.encode()) > _LONGEST_IPTC_KEYWORD and keyword.startswith(copy):
        return len(copy.encode()) > _LONGEST_IPTC_KEYWORD // 2
    letters = copy.replace("\ufffd", "")
    may_be_garbled = len(letters.encode("cp1252", "ignore")) == len(letters)
    return may_be_garbled and not keyword.isascii() and _ascii_part(copy) == _ascii_part(keyword)


def in_one_file(xmp: Written, *older: Written) -> Written:
    """What a file's XMP says, and what its IPTC and EXIF add. Mostly they hold copies of it."""
    keywords = xmp.keywords or ()
    at_risk = [k for k in keywords if not k.isascii() or len(k) > _LONGEST_IPTC_KEYWORD]
    added = [
        copy
        for source in older
        for copy in source.keywords or ()
        if copy not in keywords and not any(_is_spoilt_copy(copy, each) for each in at_risk)
    ]
    return _first_said([xmp, *older])._replace(keywords=distinct([*keywords, *added]))


def _first_said(sources: Sequence[Written]) -> Written:
    return Written(
        people=next((each.people for each in sources if each.people is not None), None),
        keywords=next((each.keywords for each in sources if each.keywords is not None), None),
        titles=tuple(title for each in sources for title in each.titles),
        captions=tuple(caption for each in sources for caption in each.captions),
        rating=next((each.rating for each in sources if each.rating is not None), None),
        favourite=any(each.favourite for each in sources),
    )


def latest_labels(sources: Sequence[Written], camera: str) -> Labels:
    """Of one file, from the latest source to the earliest. A later one corrects an earlier."""
    said = _first_said(sources)
    people = said.people or ()
    # Photo managers list a person among the keywords too, where a wrong name would live on.
    ever_named = {name for each in sources for name in each.people or ()}
    corrected = ever_named.difference(people)
    return Labels(
        people=people,
        keywords=tuple(word for word in said.keywords or () if word not in corrected),
        title=next((text for text in said.titles if not is_boilerplate(text, camera)), None),
        caption=next((text for text in said.captions if not is_boilerplate(text, camera)), None),
        rating=said.rating or None,
        favourite=said.favourite,
    )


def of_one_shot(developed: Labels, raw: Labels) -> Labels:
    """A JPEG and its RAW file are labelled apart, so neither corrects the other."""
    return Labels(
        people=distinct([*developed.people, *raw.people]),
        keywords=distinct([*developed.keywords, *raw.keywords]),
        title=developed.title or raw.title,
        caption=developed.caption or raw.caption,
        rating=max(developed.rating or 0, raw.rating or 0) or None,
        favourite=developed.favourite or raw.favourite,
    )


def _decoded(data: bytes) -> str:
    """EXIF and IPTC seldom say which encoding they hold, and hold either of these."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")


def iptc_labels(datasets: Mapping[int, Sequence[bytes]]) -> Written:
    def texts(*kinds: int) -> list[str]:
        return [_decoded(each) for kind in kinds for each in datasets.get(kind, ())]

    return Written(
        keywords=keywords_in(texts(_IPTC_KEYWORD)),
        titles=distinct(texts(_IPTC_TITLE, _IPTC_HEADLINE)),
        captions=distinct(texts(_IPTC_CAPTION)),
    )


def _from_utf16(data: bytes, order: str) -> str:
    """Writers do not all follow the file's byte order, but zero bytes and a mark give it away."""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return data.decode("utf-16", "replace")
    zeros_first = data[0::2].count(0)
    zeros_second = data[1::2].count(0)
    if max(zeros_first, zeros_second) > 2 * min(zeros_first, zeros_second) + 1:
        order = "be" if zeros_first > zeros_second else "le"
    return data.decode(f"utf-16-{order}", "replace")


def user_comment(exif: Tags) -> str:
    """Its first eight bytes should name its encoding, though some writers leave them out."""
    stored = stored_bytes(exif, Tag.UserComment)
    encoding = stored[:8].rstrip(b"\0 ").upper()
    if encoding == b"UNICODE":
        order = "le" if getattr(exif, "prefix", b"") == b"II" else "be"
        comment = _from_utf16(stored[8:], order)
    elif encoding == b"JIS":
        comment = stored[8:].decode("iso2022_jp", "replace")
    else:
        comment = _decoded(stored[8:] if encoding in (b"ASCII", b"") else stored)
    return comment.strip("\0 \r\n")


def exif_labels(main: Tags, exif: Tags) -> Written:
    def by_windows(tag: int) -> str:
        return stored_bytes(main, tag).decode("utf-16-le", "ignore").partition("\0")[0]

    described = _decoded(stored_bytes(main, Tag.ImageDescription).partition(b"\0")[0])
    captions = [by_windows(Tag.XPComment), by_windows(Tag.XPSubject), described]
    comment = user_comment(exif)
    if not is_camera_data(comment):
        captions.append(comment)
    return Written(
        keywords=keywords_in(by_windows(Tag.XPKeywords).split(";")),
        titles=distinct([by_windows(Tag.XPTitle)]),
        captions=distinct(captions),
        rating=stars(next(iter(numbers(main, Tag.Rating)), None)),
    )


def takeout_labels(record: Mapping[str, Any]) -> Written:
    listed = record.get("people")
    people = None
    if isinstance(listed, list):
        people = distinct(each.get("name") for each in listed if isinstance(each, dict))
    return Written(
        people=people,
        captions=distinct([record.get("description")]),
        favourite=record.get("favorited") is True,
    )
