"""The Blocks' reference, trail and heading as HTML. Users' text is escaped, so it stays text."""

import base64
import io
from html import escape
from pathlib import Path

from PIL import Image

from .visit import Visit

_LISTED_TURNS = 30
_SMALL_SIDE = 108
# Everything is scoped to our own row, so it neither needs nor disturbs the host's CSS and scripts.
ROW_CLASS = "cirplant-dialogue"
HEAD = f"<style>{Path(__file__).with_name('style.css').read_text('utf-8')}</style>"
# A pick leads to the next sentence. The second half of a double click is no pick: it would land
# on the picture that the first half brought.
ON_PICK = f"""
    const row = element.closest(".{ROW_CLASS}");
    row.addEventListener("click", (event) => {{
        if (!event.target.closest(".results button")) return;
        if (event.detail > 1) event.stopPropagation();
        row.querySelector(".sentence input").focus();
    }}, true);
"""
ON_SUGGESTION = """
    element.addEventListener("click", (event) => {
        const button = event.target.closest("button");
        if (button && event.detail < 2) trigger("select", { index: 0, value: button.value });
    });
"""


def _jpeg(picture: Image.Image) -> bytes:
    picture.save(jpeg := io.BytesIO(), "JPEG", quality=85)
    return jpeg.getvalue()


def _source(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"


def _image(visit: Visit, name: str | None) -> str:
    """A turn's reference. With no id it is the upload, or nothing if words began the dialogue."""
    if name and name in visit.photos:
        jpeg = visit.photos.thumbnail(name)
    elif name is None and visit.upload:
        jpeg = _jpeg(visit.upload)
    else:
        return ""
    return f'<img src="{_source(jpeg)}" alt="{escape(name or "your upload")}">'


def reference(visit: Visit) -> str:
    picture = _image(visit, visit.talk.reference) if visit.talk else ""
    nothing = '<span class="hint">No reference yet.<br>Click or upload a picture.</span>'
    return f'<div class="reference">{picture or nothing}</div>'


def suggestions(visit: Visit) -> str:
    def button(text: str, example: str) -> str:
        small = Image.open(io.BytesIO(visit.photos.thumbnail(example)))
        small.thumbnail((_SMALL_SIDE, _SMALL_SIDE))
        picture = f'<img src="{_source(_jpeg(small))}" alt="">'
        return f'<button type="button" value="{escape(text)}">{picture}{escape(text)}</button>'

    buttons = "".join(button(each.text, each.example) for each in visit.suggestions)
    return f'<div class="suggestions" role="group" aria-label="Suggestions">{buttons}</div>'


def trail(visit: Visit) -> str:
    def stop(name: str | None, sentence: str | None, last: bool) -> str:
        unsaid = "What should differ?" if last and sentence is None else "by the picture alone"
        words = escape(sentence) if sentence else f'<span class="hint">{unsaid}</span>'
        return f"<li>{_image(visit, name) or '<i></i>'}<span>{words}</span></li>"

    turns = visit.turns[-_LISTED_TURNS:]
    stops = (stop(turn["reference"], turn["sentence"], turn is turns[-1]) for turn in turns)
    return f'<ol class="trail" aria-label="Trail">{"".join(stops)}</ol>'


def heading(visit: Visit) -> str:
    title = "Like the reference" if visit.talk else "Start from any picture"
    pinned = ", among the pinned" if visit.talk and visit.talk.pinned else ""
    chips = visit.talk.chips if visit.talk else []
    title = " + ".join(f"“{escape(str(chip))}”" for chip in chips) or title
    notices = "".join(f'<div class="notice">{escape(text)}</div>' for text in visit.notices)
    hint = '<span class="hint">Click a picture to go on from it.</span>'
    return f'<div><span class="heading">{title}{pinned}</span> &nbsp; {hint}</div>{notices}'
