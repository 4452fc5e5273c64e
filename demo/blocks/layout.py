"""The components, and which gesture calls what."""

import io
import os
import threading
from collections.abc import Callable
from functools import partial
from html import escape
from typing import Any

import gradio as gr
from PIL import Image

from cirplant_core import CirplantError, Collection, Composer, Searcher

from ..web.limits import PRIVATE, PUBLIC, without_paths
from . import markup
from .visit import Visit

_HOUR = 3600


class _Seat:
    """Gradio copies one for each visitor. A lock cannot be copied, so copies are made anew."""

    def __init__(self) -> None:
        self.visit: Visit | None = None
        self.lock = threading.Lock()

    def __deepcopy__(self, memo: object) -> "_Seat":
        return _Seat()


class DialogueBlocks(gr.Blocks):
    def __init__(
        self,
        photos: Collection,
        composer: str | os.PathLike[str] | Composer | None,
        *,
        dates_and_places: bool,
        public: bool,
    ) -> None:
        super().__init__(
            title="cirplant", analytics_enabled=False, delete_cache=(_HOUR, 24 * _HOUR)
        )
        loaded, limits = Searcher(photos, composer).composer, PUBLIC if public else PRIVATE
        new_visit = partial(Visit, photos, loaded, limits, dates_and_places)
        self._lay_out = partial(_lay_out, new_visit, public=public)
        with self:
            # Inside another's `with`, components would join it at once, and again on `render`.
            if self.parent is None:
                self._lay_out()
        self.queue(max_size=limits.queue)
        self._upload_bytes = limits.upload_bytes

    def launch(self, *arguments: Any, **options: Any) -> Any:
        """Gradio would otherwise store an upload of any size before we could refuse it."""
        options.setdefault("max_file_size", self._upload_bytes)
        return super().launch(*arguments, **options)

    def render(self) -> "DialogueBlocks":
        self._lay_out()
        return self


def _lay_out(new_visit: Callable[[], Visit], *, public: bool) -> None:
    """Add the components to whichever Blocks is being built."""
    seat = gr.State(_Seat())
    with gr.Row(elem_classes=markup.ROW_CLASS):
        with gr.Column(scale=1, min_width=230):
            reference = gr.HTML(head=markup.HEAD, js_on_load=markup.ON_PICK)
            with gr.Row(elem_classes="actions"):
                small: dict[str, Any] = {"size": "md", "min_width": 100}
                # No `file_types`: Gradio goes by the name, and knows neither JPEG XL nor RAW.
                upload = gr.UploadButton("Upload", **small)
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
        tiles = [(Image.open(io.BytesIO(visit.photos.thumbnail(id))), id) for id in visit.shown]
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
            more: gr.update(visible=visit.has_more),
        }

    def perform(held: _Seat, gesture: Callable[[Visit], None]) -> dict[Any, Any]:
        with held.lock:
            visit = held.visit = held.visit or new_visit()
            try:
                gesture(visit)
                updates = painted(visit)
            except CirplantError as error:
                # gr.Error would cover the gallery. Gradio shows either as HTML.
                gr.Warning(escape(without_paths(str(error)) if public else str(error)))
                return gr.skip()
            return updates

    def picked(held: _Seat, event: gr.SelectData) -> dict[Any, Any]:
        # By its caption and not its place, which may by now hold another picture.
        return perform(held, lambda visit: visit.pick(event.value["caption"]))

    def tapped(held: _Seat, event: gr.SelectData) -> dict[Any, Any]:
        return perform(held, lambda visit: visit.choose(event.value))

    def listener(method: Callable[..., None]) -> Callable[..., Any]:
        return lambda held, *values: perform(held, lambda visit: method(visit, *values))

    outputs = [reference, trail, suggestions, heading, gallery, sentence]
    outputs += [pin, undo, start_over, more]
    shared: dict[str, Any] = {"api_visibility": "private", "concurrency_id": "cirplant"}
    shared |= {"concurrency_limit": 2, "show_progress": "minimal", "show_progress_on": gallery}
    # With no trigger and no input, this runs when the page loads.
    gr.on(None, lambda: perform(_Seat(), Visit.look), None, outputs, **shared)
    for trigger, handler, inputs in (
        (gallery.select, picked, []),
        (suggestions.select, tapped, []),
        (sentence.submit, listener(Visit.say), [sentence]),
        (upload.upload, listener(Visit.begin_from), [upload]),
        (pin.click, listener(Visit.toggle_pin), []),
        (undo.click, listener(Visit.undo), []),
        (start_over.click, listener(Visit.start_over), []),
        (more.click, listener(Visit.more), []),
    ):
        trigger(handler, [seat, *inputs], outputs, **shared)
    # In the browser and at once, since a reply from the server would wipe the next sentence.
    for ending in (sentence.submit, start_over.click):
        ending(None, None, sentence, js="() => ''", api_visibility="private")
