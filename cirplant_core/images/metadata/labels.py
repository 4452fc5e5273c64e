"""What a photo's owner wrote about it: who is in it, its keywords, its caption and its rating."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from PIL.ExifTags import Base as Tag

from ..tags import Tags, tag_bytes, tag_number
from .headers import IptcFields

T = TypeVar("T")

PATH_SEPARATOR = "|"  # Divides the steps of a keyword's path, such as "People|Marta".
_PEOPLE_ROOT = "people"
_INTERNAL_ROOTS = ("darktable", "_digikam_internal_tags_")  # These programs' own bookkeeping.
_MOST_STARS = 5

_IPTC_TITLE = 5
_IPTC_KEYWORD = 25
_IPTC_HEADLINE = 105
_IPTC_CAPTION = 120
_LONGEST_IPTC_KEYWORD = 64  # Bytes.
_ENCODING_NAME_BYTES = 8

# What cameras and apps fill in where a person would write a title or a caption.
_MAKERS = """
    agfa benq canon casio fuji fujifilm ge gedsc hasselblad hp huawei jvc kodak konica leica lg
    minolta nikon olympus panasonic pentax polaroid praktica ricoh rollei samsung sanyo sigma sony
    vivitar
""".split()
_CAMERA_WORDS = """
    camera csc digital dsc exif image jpeg photo picture pictures still techwin
""".split()
_STOCK_TEXT = re.compile(
    r"default|untitled|screenshot|my beautiful picture|user comments?|binary comment"
    r"|dcim\b.*|<[^<>]*>|exif_jpeg_\w+|oplus_\d+|(?:processed|created) with .*|creator: gd-jpeg.*"
    r"|(?-i:[A-Z]+ DIGITAL CAMERA)"
    r"|(?-i:bty|cof|dav|dig|hdr|mde|nor|oznor|ptr|rbt|rhdr|sdr)",  # Huawei's shooting modes.
    re.IGNORECASE,
)
# Such as `zoom: 1` or `"hdr"=false`.
_SETTING = re.compile(r"[A-Za-z]\w*\"?\s?[:=]\s?(?:[-\d(]|null\b|false\b|true\b)")


class Labels(NamedTuple):
    """A photo's labels, from all its sources together."""

    people: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    title: str | None = None
    caption: str | None = None
    rating: int | None = None  # Stars.
    favourite: bool = False


class SourceLabels(NamedTuple):
    """What one source says. None leaves the matter to the next source, and () says "none"."""

    people: tuple[str, ...] | None = None
    keywords: tuple[str, ...] | None = None
    titles: tuple[str, ...] = ()  # From each field that may hold one, the likeliest first.
    captions: tuple[str, ...] = ()
    rating: int | None = None  # Stars, where 0 is a rating that was taken away.
    favourite: bool = False


# Single values


def distinct_texts(values: Iterable[object]) -> tuple[str, ...]:
    """Return the texts among values of any type, tidied, and each once whatever its case."""
    spellings: dict[str, str] = {}
    for value in values:
        if not isinstance(value, str):
            continue
        text = re.sub(r"[\s\x00-\x1f\x7f\ufeff\ud800-\udfff]+", " ", value).strip()
        # Question marks alone are what is left of a word in an encoding that lacks its letters.
        if text.strip("? "):
            spellings.setdefault(text.casefold(), text)
    return tuple(spellings.values())


def stars(rating: Any) -> int | None:
    """Return a rating from 0 to 5, or None if it is no number. A rejected photo's -1 gives 0."""
    with suppress(TypeError, ValueError, OverflowError):
        return min(max(int(float(rating)), 0), _MOST_STARS)
    return None


def _steps(keyword: str) -> list[str]:
    return [step.strip() for step in keyword.split(PATH_SEPARATOR)]


def _is_filed_under(path: Sequence[str], *roots: str) -> bool:
    return len(path) > 1 and path[0].lower() in roots


def keywords_in(listed: Iterable[str]) -> tuple[str, ...]:
    """Return every step of each keyword's path, except in the paths of programs' bookkeeping."""
    paths = [_steps(keyword) for keyword in listed]
    internal_paths = [path for path in paths if _is_filed_under(path, *_INTERNAL_ROOTS)]
    # Those programs also list such a path's steps one by one.
    internal_steps = {step for path in internal_paths for step in path}
    keywords = []
    for path in paths:
        is_internal_step = len(path) == 1 and path[0] in internal_steps
        if path in internal_paths or is_internal_step:
            continue
        keywords += path[1:] if _is_filed_under(path, _PEOPLE_ROOT) else path
    return distinct_texts(keywords)


def people_in(keywords: Iterable[str]) -> list[str]:
    """Return the names in keywords such as "People|Family|Marta"."""
    paths = [_steps(keyword) for keyword in keywords]
    return [path[-1] for path in paths if _is_filed_under(path, _PEOPLE_ROOT)]


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


def _is_boilerplate(text: str, camera: str) -> bool:
    """Whether a title or a caption is a stock text, or says nothing but what the camera is."""
    if _STOCK_TEXT.fullmatch(text):
        return True
    words = _words(text)
    camera_words = {*_MAKERS, *_CAMERA_WORDS, *_words(camera)}
    # "Olympus" alone is a mountain, where a camera would have written "OLYMPUS".
    return camera_words.issuperset(words) and (len(words) > 1 or text.isupper())


def is_camera_data(comment: str) -> bool:
    """Whether EXIF's field for a user's comment holds a phone's settings or binary notes."""
    is_binary = bool(re.search(r"[\x00-\x08\x0e-\x1f\ufffd]", comment))
    is_settings = len(_SETTING.findall(comment)) > 1 or comment.startswith(("{", "<"))
    has_a_word = any(word.isalpha() for word in re.findall(r"\w+", comment))
    return is_binary or is_settings or not has_a_word


# One source's labels. XMP's are read in xmp.py.


def iptc_labels(fields: IptcFields) -> SourceLabels:
    """Return the labels in a file's IPTC fields."""

    def texts(number: int) -> list[str]:
        return [_decode_text(value) for value in fields.get(number, ())]

    return SourceLabels(
        keywords=keywords_in(texts(_IPTC_KEYWORD)),
        titles=distinct_texts(texts(_IPTC_TITLE) + texts(_IPTC_HEADLINE)),
        captions=distinct_texts(texts(_IPTC_CAPTION)),
    )


def exif_labels(main: Tags, exif: Tags) -> SourceLabels:
    """Return the labels in a file's main and EXIF directories, Windows' own tags among them."""

    def windows_text(tag: int) -> str:
        text = tag_bytes(main, tag).decode("utf-16-le", "ignore")
        return text.partition("\0")[0]

    description = tag_bytes(main, Tag.ImageDescription).partition(b"\0")[0]
    captions = [windows_text(Tag.XPComment), windows_text(Tag.XPSubject), _decode_text(description)]
    comment = user_comment(exif)
    if not is_camera_data(comment):
        captions.append(comment)
    return SourceLabels(
        keywords=keywords_in(windows_text(Tag.XPKeywords).split(";")),
        titles=distinct_texts([windows_text(Tag.XPTitle)]),
        captions=distinct_texts(captions),
        rating=stars(tag_number(main, Tag.Rating)),
    )


def takeout_labels(record: Mapping[str, Any]) -> SourceLabels:
    """Return the labels in the JSON of a Google Takeout sidecar."""
    listed = record.get("people")
    people = None
    if isinstance(listed, list):
        people = distinct_texts(person.get("name") for person in listed if isinstance(person, dict))
    return SourceLabels(
        people=people,
        captions=distinct_texts([record.get("description")]),
        favourite=record.get("favorited") is True,
    )


def user_comment(exif: Tags) -> str:
    """Return the text of EXIF's field for a user's comment."""
    stored = tag_bytes(exif, Tag.UserComment)
    encoding = stored[:_ENCODING_NAME_BYTES].rstrip(b"\0 ").upper()
    content = stored[_ENCODING_NAME_BYTES:]
    if encoding == b"UNICODE":
        byte_order = "le" if getattr(exif, "prefix", b"") == b"II" else "be"
        comment = _decode_utf16(content, byte_order)
    elif encoding == b"JIS":
        comment = content.decode("iso2022_jp", "replace")
    elif encoding in (b"ASCII", b""):
        comment = _decode_text(content)
    else:  # Some writers leave out the encoding's name.
        comment = _decode_text(stored)
    return comment.strip("\0 \r\n")


def _decode_text(data: bytes) -> str:
    """EXIF and IPTC seldom say which encoding they hold. It is UTF-8, or else Windows' Latin."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")


def _decode_utf16(data: bytes, byte_order: str) -> str:
    """Writers do not all follow the file's byte order, but zero bytes and a mark give it away."""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return data.decode("utf-16", "replace")
    zeros_first = data[0::2].count(0)
    zeros_second = data[1::2].count(0)
    if zeros_first > 2 * zeros_second + 1:
        byte_order = "be"
    elif zeros_second > 2 * zeros_first + 1:
        byte_order = "le"
    return data.decode(f"utf-16-{byte_order}", "replace")


# Several sources together


def merge_embedded(xmp: SourceLabels, iptc: SourceLabels, exif: SourceLabels) -> SourceLabels:
    """Return what a file's XMP says, and what its IPTC and EXIF add. Mostly they copy the XMP."""
    keywords = xmp.keywords or ()
    easily_spoilt = [
        keyword
        for keyword in keywords
        if not keyword.isascii() or len(keyword) > _LONGEST_IPTC_KEYWORD
    ]
    added = []
    for source in (iptc, exif):
        for other in source.keywords or ():
            if other in keywords:
                continue
            if not any(_is_spoilt_copy(other, keyword) for keyword in easily_spoilt):
                added.append(other)
    merged = _merge_in_order([xmp, iptc, exif])
    return merged._replace(keywords=distinct_texts([*keywords, *added]))


def _is_spoilt_copy(copy: str, keyword: str) -> bool:
    """IPTC cuts a long keyword short, and loses or garbles the letters that its encoding lacks."""
    if len(keyword.encode()) > _LONGEST_IPTC_KEYWORD and keyword.startswith(copy):
        return len(copy.encode()) > _LONGEST_IPTC_KEYWORD // 2
    letters = copy.replace("\ufffd", "")
    may_be_garbled = len(letters.encode("cp1252", "ignore")) == len(letters)
    return may_be_garbled and not keyword.isascii() and _ascii_part(copy) == _ascii_part(keyword)


def _ascii_part(text: str) -> str:
    return re.sub(r"[^ -~]|\?", "", text).casefold()


def _first_given(values: Iterable[T | None]) -> T | None:
    return next((value for value in values if value is not None), None)


def _merge_in_order(sources: Sequence[SourceLabels]) -> SourceLabels:
    """In each matter, the first source that says anything decides."""
    return SourceLabels(
        people=_first_given(source.people for source in sources),
        keywords=_first_given(source.keywords for source in sources),
        titles=tuple(title for source in sources for title in source.titles),
        captions=tuple(caption for source in sources for caption in source.captions),
        rating=_first_given(source.rating for source in sources),
        favourite=any(source.favourite for source in sources),
    )


def resolve_labels(sources: Sequence[SourceLabels], camera: str) -> Labels:
    """Return one file's labels. `sources` begin with the newest, which corrects the older ones."""
    merged = _merge_in_order(sources)
    people = merged.people or ()
    # Photo managers list a person among the keywords too, where a wrong name would live on.
    ever_named = {name for source in sources for name in source.people or ()}
    wrong_names = ever_named.difference(people)

    def first_by_a_person(texts: Sequence[str]) -> str | None:
        return next((text for text in texts if not _is_boilerplate(text, camera)), None)

    return Labels(
        people=people,
        keywords=tuple(word for word in merged.keywords or () if word not in wrong_names),
        title=first_by_a_person(merged.titles),
        caption=first_by_a_person(merged.captions),
        rating=merged.rating or None,
        favourite=merged.favourite,
    )


def merge_with_raw(developed: Labels, raw: Labels) -> Labels:
    """Return the labels of a JPEG and its RAW file. They are labelled apart, so both count."""
    return Labels(
        people=distinct_texts([*developed.people, *raw.people]),
        keywords=distinct_texts([*developed.keywords, *raw.keywords]),
        title=developed.title or raw.title,
        caption=developed.caption or raw.caption,
        rating=max(developed.rating or 0, raw.rating or 0) or None,
        favourite=developed.favourite or raw.favourite,
    )
