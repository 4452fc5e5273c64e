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
from typing import Annotated

from typer import Option

from cirplant_core import CirplantError
from cirplant_core.encoders import start_loading

from . import options as o
from .output import printable, say

_DATE_HELP = "Written 2019, 2019-07 or 2019-07-04, meaning its first day."


def _day(flag: str, text: str | None) -> date | None:
    if text is None:
        return None
    if found := re.fullmatch(r"(\d{4})(?:[-/.:](\d\d?)(?:[-/.:](\d\d?))?)?", text.strip()):
        with suppress(ValueError):
            return date(*map(int, found.groups("1")))
    raise CirplantError(f"{flag} {text!r} is no date. Write it as 2019, 2019-07 or 2019-07-04.")


def _folders_and_ids(arguments: list[str], within: list[str] | None) -> tuple[list[str], list[str]]:
    """Click gives --within one value, so its other ids arrive after the folders."""

    def is_folder(name: str) -> bool:  # One on an unplugged drive is known by its path's form.
        path = os.path.expanduser(name)
        return os.path.isdir(path) or os.path.isabs(path) or (not within and os.sep in path)

    folders = [arguments[0], *takewhile(is_folder, arguments[1:])]
    if (rest := arguments[len(folders) :]) and not within:
        raise CirplantError(f"{rest[0]!r} is not expected. Put quotes round the --text.")
    return folders, [*(within or []), *rest]


def search(
    arguments: o.Folders,
    image: Annotated[str | None, Option(help="The reference: an id, or any image file.")] = None,
    text: Annotated[str, Option(help="What should differ, or what to find.")] = "",
    within: Annotated[
        list[str] | None, Option(help="Rank only these ids: --within ID ID ...")
    ] = None,
    after: Annotated[str | None, Option(help=f"Taken from this date on. {_DATE_HELP}")] = None,
    before: Annotated[str | None, Option(help="Taken before this date.")] = None,
    place: Annotated[str | None, Option(help="Taken in this town, region or country.")] = None,
    k: Annotated[int, Option("-k", min=1, help="How many results.")] = 12,
    as_json: o.AsJson = False,
    paths: Annotated[bool, Option("--paths", help="Print absolute paths, for a pipe.")] = False,
    null: Annotated[bool, Option("-0", help="End each path with NUL, for xargs -0.")] = False,
    composer: o.Composer = None,
    features: o.Features = None,
    split: o.Split = None,
    images: o.Images = None,
    model: o.Model = None,
) -> None:
    """Search once: by an image, words, a date, a place, or any of them together."""
    atexit.register(gc.freeze)  # Python's last collection of garbage would add a fifth.
    if text.strip():
        start_loading(model)
    from cirplant_core import Searcher, Where

    from .opening import composer_for, opened

    folders, ids = _folders_and_ids(arguments, within)
    where = Where(after=_day("--after", after), before=_day("--before", before), place=place)
    if not (image or text.strip() or where.has_date_or_place):
        raise CirplantError("There is nothing to search by. Give --image, --text or both.")
    if where.after and where.before and where.before <= where.after:
        raise CirplantError("--before must be later than --after, and is itself left out.")
    if as_json and (paths or null):
        raise CirplantError("Give --json or --paths, not both.")
    collection = opened(folders, split, images, model)
    is_file = image and image not in collection and os.path.exists(os.path.expanduser(image))
    reference = Path(image or "") if is_file else image
    searcher = Searcher(collection, composer_for(collection, composer, features))
    hits = searcher.search(reference, text, k, within=ids or None, where=where)
    if as_json:
        say(json.dumps([hit._asdict() for hit in hits]))
    elif paths or null:
        _print_paths([collection.path(hit.id) for hit in hits], null=null)
    else:
        for hit in hits:
            say(f"{hit.score:7.4f}  {printable(hit.id)}")


def _print_paths(paths: list[Path], *, null: bool) -> None:
    if not null and (split := [path for path in paths if "\n" in str(path)]):
        raise CirplantError(f"{str(split[0])!r} has a line break in its name. Add -0.")
    # A pipe gets the very bytes that the file system holds.
    shown = (printable(str(path)) if sys.stdout.isatty() else str(path) for path in paths)
    sys.stdout.buffer.write(b"".join(os.fsencode(p) + (b"\0" if null else b"\n") for p in shown))
    sys.stdout.buffer.flush()
