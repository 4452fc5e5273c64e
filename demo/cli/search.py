"""The command `search`. Most of its time goes to loading, so the model starts on that first."""

import atexit
import gc
import json
import os
import re
import sys
from contextlib import suppress
from datetime import date
from itertools import takewhile
from pathlib import Path
from typing import Annotated, NamedTuple

from typer import Option

from cirplant_core import CirplantError
from cirplant_core.encoders import start_loading

from . import options
from .output import printable, say

_DATE = re.compile(r"(\d{4})(?:[-/.:](\d\d?)(?:[-/.:](\d\d?))?)?")
_DATE_HELP = "Written 2019, 2019-07 or 2019-07-04, meaning its first day."


class _Scope(NamedTuple):
    folders: list[str]
    ids: list[str]  # The only pictures to rank. Empty for all.


def search(
    arguments: options.Folders,
    image: Annotated[str | None, Option(help="The reference: an id, or any image file.")] = None,
    text: Annotated[str, Option(help="What should differ, or what to find.")] = "",
    within: Annotated[
        list[str] | None, Option(help="Rank only these ids: --within ID ID ...")
    ] = None,
    after: Annotated[str | None, Option(help=f"Taken from this date on. {_DATE_HELP}")] = None,
    before: Annotated[str | None, Option(help="Taken before this date.")] = None,
    place: Annotated[str | None, Option(help="Taken in this town, region or country.")] = None,
    k: Annotated[int, Option("-k", min=1, help="How many results.")] = 12,
    as_json: options.AsJson = False,
    paths: Annotated[bool, Option("--paths", help="Print absolute paths, for a pipe.")] = False,
    null: Annotated[bool, Option("-0", help="End each path with NUL, for xargs -0.")] = False,
    composer: options.Composer = None,
    features: options.Features = None,
    split: options.Split = None,
    images: options.Images = None,
    model: options.Model = None,
) -> None:
    """Search once: by an image, words, a date, a place, or any of them together."""
    atexit.register(gc.freeze)  # Python's last collection of garbage would add a fifth to the time.
    if text.strip():
        start_loading(model)
    # These are imported while the model loads.
    from cirplant_core import Searcher, Where

    from .opening import open_collection, prepare_composer

    scope = _parse_scope(arguments, within or [])
    where = Where(
        after=_parse_date("--after", after), before=_parse_date("--before", before), place=place
    )
    if not (image or text.strip() or where.has_date_or_place):
        raise CirplantError("There is nothing to search by. Give --image, --text or both.")
    if where.after and where.before and where.before <= where.after:
        raise CirplantError("--before must be later than --after, and is itself left out.")
    if as_json and (paths or null):
        raise CirplantError("Give --json or --paths, not both.")

    collection = open_collection(scope.folders, split, images, model)
    reference: str | Path | None = image
    if image and image not in collection and os.path.exists(os.path.expanduser(image)):
        reference = Path(image)
    searcher = Searcher(collection, prepare_composer(collection, composer, features))
    hits = searcher.search(reference, text, k, within=scope.ids or None, where=where)

    if as_json:
        say(json.dumps([{"id": hit.id, "score": hit.score} for hit in hits]))
    elif paths or null:
        _print_paths([str(collection.path(hit.id)) for hit in hits], null=null)
    else:
        for hit in hits:
            say(f"{hit.score:7.4f}  {printable(hit.id)}")


def _parse_date(flag: str, text: str | None) -> date | None:
    if text is None:
        return None
    match = _DATE.fullmatch(text.strip())
    if match:
        year, month, day = match.groups(default="1")
        with suppress(ValueError):
            return date(int(year), int(month), int(day))
    raise CirplantError(f"{flag} {text!r} is no date. Write it as 2019, 2019-07 or 2019-07-04.")


def _parse_scope(arguments: list[str], within: list[str]) -> _Scope:
    """Tell folders from ids. Click gives --within one value, and the rest follow the folders."""

    def is_folder(argument: str) -> bool:
        path = os.path.expanduser(argument)
        # A folder on an unplugged drive can be known only by the form of its path.
        looks_like_a_path = os.path.isabs(path) or (not within and os.sep in path)
        return looks_like_a_path or os.path.isdir(path)

    folders = [arguments[0], *takewhile(is_folder, arguments[1:])]
    rest = arguments[len(folders) :]
    if rest and not within:
        raise CirplantError(f"{rest[0]!r} is not expected. Put quotes round the --text.")
    return _Scope(folders, ids=within + rest)


def _print_paths(paths: list[str], *, null: bool) -> None:
    for path in paths:
        if "\n" in path and not null:
            raise CirplantError(f"{path!r} has a line break in its name. Add -0.")
    if sys.stdout.isatty():
        paths = [printable(path) for path in paths]
    # As bytes, so that a pipe gets the very name that the file system holds.
    ending = b"\0" if null else b"\n"
    sys.stdout.buffer.write(b"".join(os.fsencode(path) + ending for path in paths))
    sys.stdout.buffer.flush()
