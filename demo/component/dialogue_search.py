"""The component: a `gr.HTML` that shows the Search page in a frame, and carries its requests."""

import itertools
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import gradio as gr

from cirplant_core import Collection, Composer
from cirplant_core.datasets import Location

from .backend import backend_for
from .document import GUEST, guest_document
from .tunnel import Reply, Tunnel

# At most the window's height, so that its bars and its enlarged view can be seen whole. The cap is
# for a Space, whose window grows to fit the app, and would then make the app grow in turn.
_DEFAULT_HEIGHT = "min(100dvh - 32px, 900px)"
_numbers = itertools.count(1)


class DialogueSearch(gr.HTML):
    """The app's own Search page, in which each visitor has their own dialogue.

    Its value is the id of the dialogue on show, or None. `select` fires when a picture is picked,
    with that picture's id as the event's value, and `change` fires when the results change.

    Attributes:
        collection: The pictures, under the ids that visitors see and events carry.
    """

    def __init__(
        self,
        photos: Collection,
        composer: Location | Composer | None = None,
        *,
        dates_and_places: bool = False,
        public: bool = True,
        height: int | str = _DEFAULT_HEIGHT,
        **options: Any,
    ) -> None:
        """`options` are those that Gradio's components share, such as `visible` and `elem_id`."""
        # Gradio sends the browser each attribute that has a parameter's name, so none may.
        self._backend = backend_for(
            photos, composer, dates_and_places=dates_and_places, public=public
        )
        self.collection = self._backend.collection
        # What the browser keeps this component's dialogue under, from one page load to the next.
        storage_scope = options.get("elem_id") or options.get("key") or next(_numbers)
        super().__init__(
            html_template="",
            js_on_load=(GUEST / "mount.js").read_text("utf-8"),
            apply_default_css=False,
            server_functions=_server_functions(self._backend.tunnel),
            frame_height=f"{height}px" if isinstance(height, int) else height,
            storage_scope=str(storage_scope),
            **options,
        )

    def preprocess(self, payload: str | None) -> str | None:
        return payload or None

    def example_payload(self) -> None:
        return None

    def example_value(self) -> None:
        return None


def _server_functions(tunnel: Tunnel) -> list[Callable[..., Any]]:
    """What mount.js can call, by name. Gradio checks the login first, and takes no methods."""

    def read_page(no_arguments: object) -> str:
        return guest_document()

    async def send_requests(calls: object, request: gr.Request) -> list[Reply]:
        return await tunnel.answer(calls, request)

    return [read_page, send_requests]


# Gradio has just written a stub beside this file, as it does for every subclass of a component.
# Type checkers would read that in place of the source. A read-only install has none.
with suppress(OSError):
    Path(__file__).with_suffix(".pyi").unlink()
