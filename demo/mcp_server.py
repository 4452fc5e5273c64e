"""Search and the dialogue as tools for an assistant. docs/api.md describes them."""

import base64
import io
import json
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import closing, suppress
from datetime import date
from functools import partial, wraps
from typing import Annotated, Any, NamedTuple, NotRequired, TypedDict

from anyio import to_thread
from mcp.server.fastmcp import FastMCP
from mcp.types import CallToolResult, ImageContent, TextContent, ToolAnnotations
from PIL import Image
from pydantic import Field

from cirplant_core import CirplantError, Collection, Composer, Dialogue, images
from cirplant_core.background import Job
from cirplant_core.collection import PhotoInfo, printable
from cirplant_core.dialogue import Page, When, moves
from cirplant_core.progress import preparation
from cirplant_core.search import clean_sentence

from .answers import ChipAnswer, SuggestionAnswer, chip_answers, suggestion_answers

# Clients give up on a server that stays silent, so neither wait for the start-up is long.
HANDSHAKE_SECONDS = 3
CALL_SECONDS = 20
_THUMBNAIL_SIDE = 256
_LARGE_SIDE = 1024
_ISO_DATE_LENGTHS = {"year": 4, "month": 7, "day": 10}  # By how exactly the date is known.
_TOOL_NAMES = ("search", "turn", "choose", "drop", "like", "more", "undo", "look")
_INSTRUCTIONS = (
    "Finds the user's photos by dialogue. Call `search`, look at the thumbnails, then call `turn` "
    "with more words or a correction, and the closest one as `pick` if one is close, until it is "
    "found. `chips` is all that is being looked for. "
    "Each answer has `suggestions`: ask the user which is true of their photo, and `choose` that."
)

Count = Annotated[int, Field(ge=1, le=24, description="How many results.")]
Sentence = Annotated[
    str,
    Field(
        max_length=1000,
        description='Such as "a dog on a beach", "same place, no people" or "in Paris in 2019". '
        "It may name a tagged person, an album, a rating, or words that stand in a picture.",
    ),
]
After = Annotated[date | None, Field(description="Taken on this day or later.")]
Before = Annotated[date | None, Field(description="Taken before this day.")]
Place = Annotated[str | None, Field(description='A town, region or country. "" is anywhere.')]


class Photo(TypedDict):
    """What an assistant is told of a photo. A label that the photo lacks is left out."""

    id: str
    path: str
    taken: str | None  # In ISO 8601, as far as it is known.
    place: str | None
    offline: bool  # Whether its drive is not connected.
    people: NotRequired[list[str]]
    keywords: NotRequired[list[str]]
    title: NotRequired[str]
    caption: NotRequired[str]
    rating: NotRequired[int]
    favourite: NotRequired[bool]


class PhotoHit(Photo):
    score: float


class PhotoDetails(Photo):
    camera: str | None
    width: int | None
    height: int | None
    text: str | None  # The words that stand in the picture.


class SearchAnswer(TypedDict):
    """What each tool that ranks returns, before the thumbnails."""

    dialogue: str  # The id to give in the next call.
    reference: str | None
    notices: list[str]
    chips: list[ChipAnswer]
    matched: list[str]  # The labels that the words were taken to name.
    hits: list[PhotoHit]  # The best first.
    suggestions: list[SuggestionAnswer]


class UndoAnswer(TypedDict):
    """Where the dialogue stands after an undo."""

    dialogue: str
    reference: str | None
    text: str | None  # The last sentence that still holds.
    dates: str | None  # The filters that still hold, in words.
    place: str | None


class Tools:
    """The tools. Their signatures and docstrings are what the assistant reads."""

    def __init__(self, photos: Collection, composer: Composer) -> None:
        self._photos = photos
        self._composer = composer

    def search(
        self,
        text: Sentence = "",
        image: Annotated[str, Field(description="The id of a photo to start from.")] = "",
        k: Count = 6,
        after: After = None,
        before: Before = None,
        place: Place = None,
    ) -> CallToolResult:
        """Start a dialogue. Returns ids, paths, dates and places, then a thumbnail of each."""
        if not (text.strip() or image or after or before or place):
            raise CirplantError("There is nothing to search by. Give text, an image or a filter.")
        talk = Dialogue(self._photos, image or None, composer=self._composer)
        return self.turn(talk.id, text, k=k, after=after, before=before, place=place)

    def turn(
        self,
        dialogue: str,
        text: Sentence = "",
        pick: Annotated[str, Field(description="The id of the next reference.")] = "",
        k: Count = 6,
        after: After = None,
        before: Before = None,
        place: Place = None,
        any_date: Annotated[bool, Field(description="Lift the filter of dates.")] = False,
        reword: Annotated[bool, Field(description="Replace the last sentence.")] = False,
    ) -> CallToolResult:
        """Add to what is wanted or correct it, such as "a black one" or "no, at night".

        With `pick`, say what should differ from that result. Words that name another subject by
        themselves start afresh. A date or place holds until another replaces it.
        """
        talk = self._resume(dialogue)
        made: list[moves.Move] = []
        if pick:
            made.append(moves.Pick(picture=talk.pictures.picture(pick)))
        made.append(moves.Say(sentence=clean_sentence(text), reword=reword))
        changes_dates = after or before or any_date
        if changes_dates or place is not None:
            when = When(after=after, before=before) if changes_dates else None
            made.append(moves.Configure(when=when, place=place, narrows=bool(text)))
        return self._answer(talk, talk.apply(*made, k=k))

    def drop(
        self, dialogue: str, chip: Annotated[str, Field(description="A chip's key.")], k: Count = 6
    ) -> CallToolResult:
        """Stop looking for one of the last answer's chips."""
        talk = self._resume(dialogue)
        return self._answer(talk, talk.apply(moves.Drop(key=chip), k=k))

    def like(self, dialogue: str, id: str, k: Count = 6) -> CallToolResult:
        """Add a second photo that the result should resemble."""
        talk = self._resume(dialogue)
        like = moves.Like(picture=talk.pictures.picture(id))
        return self._answer(talk, talk.apply(like, k=k))

    def choose(
        self,
        dialogue: str,
        suggestion: Annotated[str, Field(max_length=100, description="A suggestion's text.")],
        k: Count = 6,
    ) -> CallToolResult:
        """Narrow the results by the first of the last answer's suggestions that is true.

        It adds to what was said, and needs no pick. `look` shows a suggestion's example.
        """
        talk = self._resume(dialogue)
        return self._answer(talk, talk.apply(moves.Tap(phrase=suggestion), k=k))

    def more(self, dialogue: str, k: Count = 6) -> CallToolResult:
        """The next results of the same turn."""
        talk = self._resume(dialogue)
        return self._answer(talk, talk.apply(moves.More(), k=k))

    def undo(self, dialogue: str) -> CallToolResult:
        """Take back the last turn, with its pick and its filters."""
        talk = self._resume(dialogue)
        talk.apply(moves.Undo(), k=0)
        where = talk.history.goal.where
        answer = UndoAnswer(
            dialogue=talk.id,
            reference=talk.reference,
            text=talk.history.step.sentence,
            dates=where.period,
            place=where.place,
        )
        return _tool_result(answer)

    def look(self, id: str) -> CallToolResult:
        """One photo, larger, with its path, date, place, labels, camera and the text in it."""
        name = self._photos.entry(id).id
        content = self._photos.unchanged_bytes(name)
        if content:
            jpeg = images.to_jpeg(images.decode(content, _LARGE_SIDE), _LARGE_SIDE)
        else:  # The file is offline or has changed.
            jpeg = self._photos.thumbnail(name)
        info = self._photos.info(name)
        details: PhotoDetails = {
            **self._describe(name, info),
            "camera": info.camera,
            "width": info.width,
            "height": info.height,
            "text": info.text,
        }
        return _tool_result(details, [jpeg])

    def close(self) -> None:
        self._photos.close()

    def _resume(self, dialogue: str) -> Dialogue:
        return Dialogue.resume(self._photos, dialogue, composer=self._composer)

    def _answer(self, talk: Dialogue, page: Page) -> CallToolResult:
        hits: list[PhotoHit] = []
        for hit in page.hits:
            photo = self._describe(hit.id, self._photos.info(hit.id))
            hits.append({**photo, "score": round(hit.score, 4)})
        answer = SearchAnswer(
            dialogue=talk.id,
            reference=talk.reference,
            notices=talk.notices,
            chips=chip_answers(page),
            matched=[chip.text for chip in page.chips if chip.kind == "label"],
            hits=hits,
            suggestions=suggestion_answers(talk, page),
        )
        return _tool_result(answer, [self._small_thumbnail(hit.id) for hit in page.hits])

    def _describe(self, name: str, info: PhotoInfo) -> Photo:
        taken = None
        if info.taken:
            taken = info.taken.isoformat()[: _ISO_DATE_LENGTHS.get(info.precision)]
        path = printable(str(self._photos.path(name)))
        photo = Photo(id=name, path=path, taken=taken, place=info.place, offline=info.offline)
        if info.people:
            photo["people"] = info.people
        if info.keywords:
            photo["keywords"] = info.keywords
        if info.title:
            photo["title"] = info.title
        if info.caption:
            photo["caption"] = info.caption
        if info.rating:
            photo["rating"] = info.rating
        if info.favourite:
            photo["favourite"] = info.favourite
        return photo

    def _small_thumbnail(self, name: str) -> bytes:
        thumbnail = Image.open(io.BytesIO(self._photos.thumbnail(name)))
        return images.to_jpeg(thumbnail, _THUMBNAIL_SIDE)


def _tool_result(answer: Mapping[str, object], jpegs: Sequence[bytes] = ()) -> CallToolResult:
    """The answer as JSON text, and then the pictures.

    It has no `structuredContent`: where there is one, several clients drop the pictures.
    """
    text = TextContent(type="text", text=json.dumps(answer, ensure_ascii=False))
    pictures = [
        ImageContent(type="image", data=base64.b64encode(jpeg).decode(), mimeType="image/jpeg")
        for jpeg in jpegs
    ]
    return CallToolResult(content=[text, *pictures])


class OpenedPhotos(NamedTuple):
    photos: Collection
    composer: Composer


class _Startup:
    """Opens the collection in the background, since a first run downloads the model."""

    def __init__(self, open_photos: Callable[[], OpenedPhotos]) -> None:
        self._open_photos = open_photos
        self._lock = threading.Lock()
        self._failure_was_reported = False
        self._attempt = self._start_attempt()

    def _start_attempt(self) -> Future[Tools]:
        attempt = Future[Tools]()

        def open_tools(job: Job) -> None:
            try:
                photos, composer = self._open_photos()
                photos.updater.watch(lambda: composer.features_of(photos))
                attempt.set_result(Tools(photos, composer))
            except Exception as error:  # Whoever waits for the tools gets it.
                attempt.set_exception(error)

        # With no grace, since an assistant that hangs up must not wait for a download.
        Job("Start-up", grace_seconds=0).start(open_tools)
        return attempt

    def raise_early_failure(self) -> None:
        """A wrong folder fails at once, and should end the command with its message."""
        with suppress(TimeoutError):
            self._attempt.result(HANDSHAKE_SECONDS)

    def tools(self) -> Tools:
        """Wait a while for the tools. A failure is raised once, and the next call tries again."""
        with self._lock:
            if self._failure_was_reported:
                self._attempt = self._start_attempt()
                self._failure_was_reported = False
            attempt = self._attempt
        if not wait([attempt], CALL_SECONDS).done:
            raise _still_getting_ready()
        with self._lock:
            if attempt is self._attempt and attempt.exception():
                self._failure_was_reported = True
        return attempt.result()

    def close(self) -> None:
        if self._attempt.done() and not self._attempt.exception():
            self._attempt.result().close()


def _still_getting_ready() -> CirplantError:
    download = preparation()
    so_far = ""
    if download and download.total:
        so_far = f" {download.stage}: {download.done:,} of {download.total:,} MB."
    return CirplantError(f"cirplant is still getting ready.{so_far} Call again in a minute.")


def _as_tool(method: Callable[..., CallToolResult], startup: _Startup) -> Callable[..., Any]:
    """Run a method of `Tools` on a thread, so that pings are answered while a model loads."""

    @wraps(partial(method, None), assigned=())  # The method's signature, less `self`.
    async def run(**arguments: Any) -> CallToolResult:
        return await to_thread.run_sync(lambda: method(startup.tools(), **arguments))

    return run


def serve_over_stdio(open_photos: Callable[[], OpenedPhotos]) -> None:
    """Answer an assistant until it closes standard input. `open_photos` runs in the background."""
    server = FastMCP("cirplant", _INSTRUCTIONS, log_level="WARNING")
    startup = _Startup(open_photos)
    hints = ToolAnnotations(readOnlyHint=True, openWorldHint=False)  # No tool changes a photo.
    for name in _TOOL_NAMES:
        method = getattr(Tools, name)
        tool = _as_tool(method, startup)
        server.add_tool(tool, name=name, description=method.__doc__, annotations=hints)
    startup.raise_early_failure()
    with closing(startup):
        server.run("stdio")
