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

from cirplant_core import CirplantError, Collection, Composer, Dialogue, Hit, images
from cirplant_core.collection.folders.roots import printable
from cirplant_core.dialogue import actions as a
from cirplant_core.dialogue.filters import in_force, overruled_by, said_again, with_filters
from cirplant_core.dialogue.history import History
from cirplant_core.dialogue.labels import labels_in_force
from cirplant_core.dialogue.picture_ids import picture_of
from cirplant_core.progress import preparation

_SMALL_SIDE, _LARGE_SIDE = 256, 1024
_HANDSHAKE_SECONDS, _CALL_SECONDS = 3, 20  # Clients give up on a server that stays silent.
_LABELS = ("people", "keywords", "title", "caption", "rating", "favourite")
_INSTRUCTIONS = (
    "Finds the user's photos by dialogue. Call `search`, look at the thumbnails, then call `turn` "
    "with the closest one as `pick` and a sentence on what should differ, until it is found. "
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

    def _answer(self, talk: Dialogue, hits: list[Hit]) -> CallToolResult:
        values = {
            "dialogue": talk.id,
            "reference": talk.reference,
            "notices": talk.notices,
            "matched": [str(label) for label in labels_in_force(talk.history).values()],
            "hits": [self._about(hit.id) | {"score": round(hit.score, 4)} for hit in hits],
            "suggestions": [{"text": s.text, "example": s.example} for s in talk.on_offer()],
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
    ) -> CallToolResult:
        """Pick a result and say what should differ from it. With no pick, reword the last turn.

        Earlier sentences are remembered, and a date or place holds until another replaces it.
        With no text either, only the filters change.
        """
        talk = self._resume(dialogue)
        when = a.When(after=after, before=before) if after or before or any_date else None

        def plan(now: History) -> list[a.Action]:
            picked = picture_of(self._photos, pick) if pick else None
            is_new = bool(text or pick or now.step.sentence is None)
            if now.step.choice and not is_new:  # The tap is made again, within the new filters.
                change = a.Configure(when=when, place=place)
                return [*overruled_by(change, now), a.TakeBack(), change, now.step.choice]
            say = talk.saying(now, text, picked) if is_new else said_again(now)
            picking = [talk.picking(now, picked)] if picked else []
            return [*picking, with_filters(say, when, place, narrow=is_new)]

        return self._answer(talk, talk.act(plan, k=k))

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
        return self._answer(talk, talk.choose(suggestion, k))

    def more(self, dialogue: str, k: Count = 6) -> CallToolResult:
        """The next results of the same turn."""
        talk = self._resume(dialogue)
        return self._answer(talk, talk.more(k))

    def undo(self, dialogue: str) -> CallToolResult:
        """Take back the last turn, with its pick and its filters."""
        talk = self._resume(dialogue)
        talk.act(lambda _: [a.Undo()])
        state = {"reference": talk.reference, "text": talk.history.step.sentence}
        where = in_force(talk.history).where("")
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
    for each in (_Tools.search, _Tools.turn, _Tools.choose, _Tools.more, _Tools.undo, _Tools.look):
        tool = _tool(each, opening)
        server.add_tool(tool, name=each.__name__, description=each.__doc__, annotations=hints)
    opening.refuse_mistakes()
    with closing(opening):
        server.run("stdio")
