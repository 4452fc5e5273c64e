"""The components, and which gesture calls what."""

import io
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape
from typing import Any

import gradio as gr
from gradio.context import Context
from PIL import Image

from cirplant_core import CirplantError, Collection, Composer, Searcher

from . import markup
from .visit import Visit

_HOUR = 3600
_IMAGE_FILES = ["image", ".heic", ".heif", ".avif"]


class _Seat:
    """Gradio copies one for each visitor. A lock cannot be copied, so copies are made anew."""

    def __init__(self) -> None:
        self.visit: Visit | None = None
        self.lock = threading.Lock()

    def __deepcopy__(self, memo: object) -> "_Seat":
        return _Seat()


@contextmanager
def _outside_any_blocks() -> Iterator[None]:
    """Blocks made inside another's `with` join it at once, and `.render()` would add them twice."""
    outer = Context.root_block, Context.block
    Context.root_block = Context.block = None
    try:
        yield
    finally:
        Context.root_block, Context.block = outer


def build(
    photos: Collection,
    composer: str | os.PathLike[str] | Composer | None,
    *,
    dates_and_places: bool,
) -> gr.Blocks:
    searcher = Searcher(photos, composer)
    searcher.reads_filters = dates_and_places
    with (
        _outside_any_blocks(),
        gr.Blocks(
            title="cirplant", analytics_enabled=False, delete_cache=(_HOUR, 24 * _HOUR)
        ) as blocks,
    ):
        seat = gr.State(_Seat())
        with gr.Row(elem_classes=markup.ROW_CLASS):
            with gr.Column(scale=1, min_width=230):
                reference = gr.HTML(head=markup.HEAD, js_on_load=markup.ON_PICK)
                with gr.Row(elem_classes="actions"):
                    small = {"size": "md", "min_width": 100}
                    upload = gr.UploadButton("Upload", file_types=_IMAGE_FILES, **small)
                    pin = gr.Button("Pin the six", interactive=False, **small)
                    undo = gr.Button("Undo", interactive=False, **small)
                    start_over = gr.Button("Start over", interactive=False, **small)
                trail = gr.HTML()
            with gr.Column(scale=4, min_width=300):
                sentence = gr.Textbox(
                    label="Sentence",
                    show_label=False,
                    max_lines=1,
                    submit_btn="Search",
                    elem_classes="sentence",
                )
                suggestions = gr.HTML(js_on_load=markup.ON_SUGGESTION)
                heading = gr.HTML()
                gallery = gr.Gallery(
                    label="Results",
                    show_label=False,
                    columns=4,
                    height="fit-content",  # With "auto" it scrolls in half the window.
                    object_fit="cover",
                    allow_preview=False,
                    fit_columns=False,
                    interactive=False,
                    buttons=[],
                    elem_classes="results",
                )
                more = gr.Button("More", size="md")

        def painted(visit: Visit) -> dict[Any, Any]:
            talk, pinned = visit.talk, bool(visit.talk and visit.talk.pinned)
            tiles = [(Image.open(io.BytesIO(photos.thumbnail(id))), id) for id in visit.shown]
            has_picture = talk and (talk.reference or visit.upload)
            return {
                reference: markup.reference(visit),
                trail: markup.trail(visit),
                heading: markup.heading(visit),
                suggestions: markup.suggestions(visit),
                gallery: tiles,
                sentence: gr.update(
                    placeholder="What should differ?" if has_picture else "Describe a picture"
                ),
                pin: gr.update(
                    value="Unpin" if pinned else "Pin the six",
                    interactive=pinned or bool(talk and talk.reference),
                ),
                undo: gr.update(interactive=bool(talk)),
                start_over: gr.update(interactive=bool(talk)),
                more: gr.update(visible=len(visit.shown) >= visit.count),
            }

        def perform(held: _Seat, gesture: Callable[[Visit], None], refill: bool) -> dict[Any, Any]:
            with held.lock:
                visit = held.visit = held.visit or Visit(photos, searcher)
                try:
                    gesture(visit)
                    updates = painted(visit)
                except CirplantError as error:
                    # gr.Error would cover the gallery. Gradio shows either as HTML.
                    gr.Warning(escape(str(error)))
                    return gr.skip()
                if refill:  # Otherwise, what is being typed stays.
                    updates[sentence]["value"] = "" if visit.was_tapped else visit.sentence or ""
                return updates

        def picked(held: _Seat, event: gr.SelectData) -> dict[Any, Any]:
            # By its caption and not its place, which may by now hold another picture.
            return perform(held, lambda visit: visit.pick(event.value["caption"]), refill=False)

        def tapped(held: _Seat, event: gr.SelectData) -> dict[Any, Any]:
            return perform(held, lambda visit: visit.choose(event.value), refill=False)

        def listener(method: Callable[..., None], *, refill: bool = False) -> Callable[..., Any]:
            return lambda held, *values: perform(held, lambda visit: method(visit, *values), refill)

        # In the browser and at once, since a reply from the server would wipe the next sentence.
        for choice in (gallery.select, suggestions.select):
            choice(None, None, sentence, js="() => ''", api_visibility="private")

        outputs = [reference, trail, suggestions, heading, gallery, sentence]
        outputs += [pin, undo, start_over, more]
        for trigger, handler, inputs in (
            (blocks.load, listener(Visit.look), []),
            (gallery.select, picked, []),
            (suggestions.select, tapped, []),
            (sentence.submit, listener(Visit.say), [sentence]),
            (upload.upload, listener(Visit.begin_from), [upload]),
            (pin.click, listener(Visit.toggle_pin), []),
            (undo.click, listener(Visit.undo, refill=True), []),
            (start_over.click, listener(Visit.start_over, refill=True), []),
            (more.click, listener(Visit.more), []),
        ):
            trigger(
                handler,
                [seat, *inputs],
                outputs,
                api_visibility="private",
                show_progress="minimal",
                show_progress_on=gallery,
                concurrency_id="cirplant",
                concurrency_limit=2,
            )
    return blocks
