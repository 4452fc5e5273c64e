"""Measures how well words in screenshots are found: `python -m benchmarks.reading FLICKR WORK`.

Generated chats, mails and tickets lie among real photos. Each has one word and one code of its own.
"""

import random
import shutil
import string
from pathlib import Path
from textwrap import fill
from typing import NamedTuple

import matplotlib
from PIL import Image, ImageDraw, ImageFont

from cirplant_core import Collection, Searcher

from .common import flickr_parser, hide_warnings, scratch_home, table, wall_seconds
from .flickr import Flickr


class Screen(NamedTuple):
    width: int
    height: int
    font_size: int
    line_length: int  # In letters.


class Case(NamedTuple):
    """A screenshot, with the word and the code that only it has."""

    id: str
    word: str
    code: str


_PHOTOS = 600
_SCREENS = (Screen(1170, 2532, 46, 30), Screen(1920, 1080, 20, 90), Screen(1240, 1754, 26, 60))
_FONTS = Path(matplotlib.get_data_path()) / "fonts/ttf"
_FACES = ("DejaVuSans", "DejaVuSerif", "DejaVuSansMono", "STIXGeneral")
_WORDS = """
    dentist refund mortgage Thursday plumber deposit warranty allergy passport landlord
    pomegranate physiotherapy Okonkwo Ljubljana thermostat overdraft rehearsal vaccination
    insurance parcel deadline prescription tuition Halvorsen quarantine locksmith sourdough
    inheritance timetable voucher""".split()
_COMMON_MESSAGES = (
    "Thanks for getting back to me so soon.",
    "Let me know if anything changes before then.",
    "I will be there a little after six.",
    "We have received your message and will reply shortly.",
    "Please keep this for your records.",
    "Sorry, I only just saw this.",
    "That works for me.",
)


def screenshot(word: str, code: str, rng: random.Random) -> Image.Image:
    """A title bar and eight messages, of which one has the word and one the code."""
    screen = rng.choice(_SCREENS)
    is_dark = rng.random() < 0.3
    em = screen.font_size
    font = ImageFont.truetype(_FONTS / f"{rng.choice(_FACES)}.ttf", em)
    page = Image.new("RGB", (screen.width, screen.height), "#16181c" if is_dark else "white")
    draw = ImageDraw.Draw(page)
    draw.rectangle((0, 0, screen.width, 3 * em), rng.choice(["#1b6ac9", "#0a7d55", "#555"]))
    draw.text((em, em), rng.choice(["Inbox", "Messages", "Your booking"]), "white", font)

    messages = [
        f"About the {word} that we spoke of, it is all arranged.",
        f"Your reference is {code}.",
        *rng.sample(_COMMON_MESSAGES, 6),
    ]
    top = 5 * em
    for message in rng.sample(messages, len(messages)):
        text = fill(message, screen.line_length)
        left = em * rng.choice([2, 4])
        box = draw.textbbox((left, top), text, font)
        draw.rounded_rectangle(box, 8, "#2c3038" if is_dark else "#eceff3", width=em)
        draw.text((left, top), text, "#eee" if is_dark else "#111", font)
        bottom = round(box[3])
        top = bottom + 2 * em
    return page


def _write_screenshots(folder: Path) -> list[Case]:
    rng = random.Random(0)
    cases = []
    for number, word in enumerate(_WORDS):
        characters = rng.choices(string.ascii_uppercase, k=4) + rng.choices(string.digits, k=2)
        code = "".join(rng.sample(characters, len(characters)))
        case = Case(f"{number:02}.png", word, code)
        screenshot(word, code, rng).save(folder / case.id)
        cases.append(case)
    return cases


def _count_firsts(searcher: Searcher, queries: dict[str, str]) -> str:
    """How many screenshots come first, given each one's query by its id."""
    firsts = sum(searcher.search(None, query)[0].id == id for id, query in queries.items())
    return f"{firsts} of {len(queries)}"


def main() -> None:
    parser = flickr_parser(__doc__)
    parser.add_argument("work", type=Path, metavar="WORK", help="an empty folder")
    options = parser.parse_args()
    hide_warnings()
    flickr = Flickr(options.flickr)
    folder = options.work / "reading"
    folder.mkdir(parents=True)
    with scratch_home():
        photos = Collection.open(folder)
        photos.encoder.encode_images([Image.new("RGB", (224, 224))])  # Loading is not timed.
        for path in sorted(flickr.images.iterdir())[:_PHOTOS]:
            shutil.copy(path, folder)
        # The updater only indexes, and `wait` then reads any text.
        indexing = wall_seconds(photos.updater.refresh, None)
        share = wall_seconds(photos.wait) / indexing
        print(f"Reading text adds {share:.1%} to indexing {len(photos)} ordinary photos.")

        cases = _write_screenshots(folder)
        photos.updater.refresh(None)
        print(f"A screenshot takes {wall_seconds(photos.wait) / len(cases):.1f} s to read.")

        with_text = Searcher(photos)
        without_text = Searcher(photos)
        without_text.reads_filters = False
        words = {case.id: case.word for case in cases}
        codes = {case.id: case.code for case in cases}
        rows = {
            "A word": [_count_firsts(with_text, words), _count_firsts(without_text, words)],
            "A code": [_count_firsts(with_text, codes), _count_firsts(without_text, codes)],
        }
        print(table(["Comes first", "cirplant", "The encoder alone"], rows))


if __name__ == "__main__":
    main()
