"""Search and the dialogue as tools for an assistant. docs/api.md describes them."""

import base64
import io
import json
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import closing, suppress
from datetime import date
from functools import partial, wraps
from typing import Annotated, Any

from anyio import to_thread
from mcp.server.fastmcp import FastMCP
from mcp.types import CallToolResult, ImageContent, TextContent, ToolAnnotations
from PIL import Image
from pydantic import Field

from cirplant_core import CirplantError, Collection, Composer, Dialogue, images
from cirplant_core.collection.folders.roots import printable
from cirplant_core.dialogue import Page, moves
from cirplant_core.progress import preparation
from cirplant_core.search.inputs import clean_sentence

_SMALL_SIDE, _LARGE_SIDE = 256, 1024
_HANDSHAKE_SECONDS, _CALL_SECONDS = 3, 20  # Clients give up on a server that stays silent.
_LABELS = ("people", "keywords", "title", "caption", "rating", "favourite")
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


def _image(jpeg: bytes) -> ImageContent:
    return ImageContent(type="image", data=base64.b64encode(jpeg).decode(), mimeType="image/jpeg")


def _result(values: dict[str, Any], jpegs: Sequence[bytes] = ()) -> CallToolResult:
    """With no `structuredContent`: where there is one, several clients drop the pictures."""
    text = TextContent(type="text", text=json.dumps(values, ensure_ascii=False))
    return CallToolResult(content=[text, *map(_image, jpegs)])


class _Tools:
    """The tools, whose docstrings are what the assistant reads."""

    def __init__(self, photos: Collection, composer: Composer) -> None:
        self._photos, self._composer = photos, composer

    def close(self) -> None:
        self._photos.close()

    def _about(self, name: str) -> dict[str, Any]:
        info, path = self._photos.info(name), printable(str(self._photos.path(name)))
        length = {"year": 4, "month": 7, "day": 10}.get(info.precision)
        taken = info.taken and info.taken.isoformat()[:length]
        return {
            "id": name,
            "path": path,
            "taken": taken,
            "place": info.place,
            "offline": info.offline,
            **{name: value for name in _LABELS if (value := getattr(info, name))},
        }

    def _small(self, name: str) -> bytes:
        return images.to_jpeg(Image.open(io.BytesIO(self._photos.thumbnail(name))), _SMALL_SIDE)

    def _answer(self, talk: Dialogue, page: Page) -> CallToolResult:
        hits = page.hits
        values = {
            "dialogue": talk.id,
            "reference": talk.reference,
            "notices": talk.notices,
            "chips": [{"key": c.key, "kind": c.kind, "text": c.text} for c in page.chips],
            "matched": [chip.text for chip in page.chips if chip.kind == "label"],
            "hits": [self._about(hit.id) | {"score": round(hit.score, 4)} for hit in hits],
            "suggestions": [{"text": s.text, "example": s.example} for s in talk.on_offer(page)],
        }
        return _result(values, [self._small(hit.id) for hit in hits])

    def _resume(self, dialogue: str) -> Dialogue:
        return Dialogue.resume(self._photos, dialogue, composer=self._composer)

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
        when = moves.When(after=after, before=before) if after or before or any_date else None
        if when or place is not None:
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
        return self._answer(talk, talk.apply(moves.Like(picture=talk.pictures.picture(id)), k=k))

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
        state = {"reference": talk.reference, "text": talk.history.step.sentence}
        where = talk.history.goal.where
        return _result({"dialogue": talk.id, **state, "dates": where.period, "place": where.place})

    def look(self, id: str) -> CallToolResult:
        """One photo, larger, with its path, date, place, labels, camera and the text in it."""
        name = self._photos.entry(id).id
        data, info = self._photos.unchanged_bytes(name), self._photos.info(name)
        large = data and images.to_jpeg(images.decode(data, _LARGE_SIDE), _LARGE_SIDE)
        facts = {
            "camera": info.camera,
            "width": info.width,
            "height": info.height,
            "text": info.text,
        }
        return _result(self._about(name) | facts, [large or self._photos.thumbnail(name)])


class _Opening:
    """Opens the collection in the background, since a first run downloads the model."""

    def __init__(self, open_photos: Callable[[], tuple[Collection, Composer]]) -> None:
        self._open_photos, self._lock = open_photos, threading.Lock()
        self._tools, self._failure_told = self._begin(), False

    def _begin(self) -> Future[_Tools]:
        def work() -> None:
            try:
                photos, composer = self._open_photos()
                photos.updater.watch(lambda: composer.features_of(photos))
                tools.set_result(_Tools(photos, composer))
            except Exception as error:  # Whoever waits gets it.
                tools.set_exception(error)

        tools = Future[_Tools]()
        threading.Thread(target=work, daemon=True).start()
        return tools

    def refuse_mistakes(self) -> None:
        """A wrong folder fails at once, and should end the command with its message."""
        with suppress(TimeoutError):
            self._tools.result(_HANDSHAKE_SECONDS)

    def tools(self) -> _Tools:
        """A failure is reported once, and the next call tries again."""
        with self._lock:
            if self._failure_told:
                self._tools, self._failure_told = self._begin(), False
            attempt = self._tools
        if not wait([attempt], _CALL_SECONDS).done:
            now = preparation()
            so_far = f" {now.stage}: {now.done:,} of {now.total:,} MB." if now and now.total else ""
            raise CirplantError(f"cirplant is still getting ready.{so_far} Call again in a minute.")
        with self._lock:
            self._failure_told |= attempt is self._tools and bool(attempt.exception())
        return attempt.result()

    def close(self) -> None:
        if self._tools.done() and not self._tools.exception():
            self._tools.result().close()


def _tool(method: Callable[..., CallToolResult], opening: _Opening) -> Callable[..., Any]:
    """On a thread, so that the server still answers pings while a model loads."""

    @wraps(partial(method, None), assigned=())  # The method's signature, less `self`.
    async def run(**arguments: Any) -> CallToolResult:
        return await to_thread.run_sync(lambda: method(opening.tools(), **arguments))

    return run


def serve_over_stdio(open_photos: Callable[[], tuple[Collection, Composer]]) -> None:
    server, opening = FastMCP("cirplant", _INSTRUCTIONS, log_level="WARNING"), _Opening(open_photos)
    hints = ToolAnnotations(readOnlyHint=True, openWorldHint=False)  # Of the photos.
    for name in ("search", "turn", "choose", "drop", "like", "more", "undo", "look"):
        each = getattr(_Tools, name)
        tool = _tool(each, opening)
        server.add_tool(tool, name=each.__name__, description=each.__doc__, annotations=hints)
    opening.refuse_mistakes()
    with closing(opening):
        server.run("stdio")
