"""How well words in screenshots are found: `python -m benchmarks.reading FLICKR WORK`.

Generated chats, mails and tickets lie among real photos. Each has one word and one code of its own.
"""

import argparse
import logging
import random
import shutil
import string
import time
from collections.abc import Iterator
from pathlib import Path
from textwrap import wrap

import matplotlib
from PIL import Image, ImageDraw, ImageFont

from cirplant_core import Collection, Searcher

from .common import scratch_home, table

_FONTS = Path(matplotlib.get_data_path()) / "fonts/ttf"
_FACES = ("DejaVuSans", "DejaVuSerif", "DejaVuSansMono", "STIXGeneral")
_WORDS = """
    dentist refund mortgage Thursday plumber deposit warranty allergy passport landlord
    pomegranate physiotherapy Okonkwo Ljubljana thermostat overdraft rehearsal vaccination
    insurance parcel deadline prescription tuition Halvorsen quarantine locksmith sourdough
    inheritance timetable voucher""".split()
_LINES = (
    "Thanks for getting back to me so soon.", "Let me know if anything changes before then.",
    "I will be there a little after six.", "We have received your message and will reply shortly.",
    "Please keep this for your records.", "Sorry, I only just saw this.", "That works for me.",
)  # fmt: skip
_SCREENS = (((1170, 2532), 46, 30), ((1920, 1080), 20, 90), ((1240, 1754), 26, 60))
_PHOTOS = 600


def screenshot(word: str, code: str, rng: random.Random) -> Image.Image:
    (size, points, letters), is_dark = rng.choice(_SCREENS), rng.random() < 0.3
    page = Image.new("RGB", size, "#16181c" if is_dark else "white")
    draw = ImageDraw.Draw(page)
    font = ImageFont.truetype(_FONTS / f"{rng.choice(_FACES)}.ttf", points)
    draw.rectangle((0, 0, size[0], 3 * points), rng.choice(["#1b6ac9", "#0a7d55", "#555"]))
    draw.text((points, points), rng.choice(["Inbox", "Messages", "Your booking"]), "white", font)
    own = [f"About the {word} that we spoke of, it is all arranged.", f"Your reference is {code}."]
    top = 5 * points
    for text in rng.sample([*own, *rng.sample(_LINES, 6)], 8):
        lines, left = "\n".join(wrap(text, letters)), points * rng.choice([2, 4])
        box = draw.textbbox((left, top), lines, font)
        draw.rounded_rectangle(box, 8, "#2c3038" if is_dark else "#eceff3", width=points)
        draw.text((left, top), lines, "#eee" if is_dark else "#111", font)
        top = round(box[3]) + 2 * points
    return page


def _write_screenshots(folder: Path) -> Iterator[tuple[str, str, str]]:
    rng = random.Random(0)
    for number, word in enumerate(_WORDS):
        code = "".join(rng.choices(string.ascii_uppercase, k=4) + rng.choices(string.digits, k=2))
        code = "".join(rng.sample(code, len(code)))
        screenshot(word, code, rng).save(folder / (name := f"{number:02}.png"))
        yield name, word, code


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flickr", type=Path)
    parser.add_argument("work", type=Path, help="an empty folder")
    options = parser.parse_args()
    logging.getLogger("cirplant").setLevel(logging.ERROR)
    (folder := options.work / "reading").mkdir(parents=True)
    with scratch_home():
        photos = Collection.open(folder)
        photos.encoder.encode_images([Image.new("RGB", (224, 224))])  # Loading is not timed.
        for path in sorted((options.flickr / "images").iterdir())[:_PHOTOS]:
            shutil.copy(path, folder)
        began = time.perf_counter()
        photos.updater.refresh(None)
        indexed = time.perf_counter()
        photos.wait()
        share = (time.perf_counter() - indexed) / (indexed - began)
        print(f"Reading text adds {share:.1%} to indexing {len(photos)} ordinary photos.")
        cases = list(_write_screenshots(folder))
        photos.updater.refresh(None)
        began = time.perf_counter()
        photos.wait()
        print(f"A screenshot takes {(time.perf_counter() - began) / len(cases):.1f} s to read.")
        ours, by_sight = Searcher(photos), Searcher(photos)
        by_sight.reads_filters = False

        def firsts(searcher: Searcher, column: int) -> str:
            right = sum(searcher.search(None, case[column])[0].id == case[0] for case in cases)
            return f"{right} of {len(cases)}"

        kinds = {"A word": 1, "A code": 2}
        rows = {kind: [firsts(ours, n), firsts(by_sight, n)] for kind, n in kinds.items()}
        print(table(["Comes first", "cirplant", "The encoder alone"], rows))


if __name__ == "__main__":
    main()
