"""The names of countries and cities in other languages, from GeoNames.

`python -m tools.place_names` writes the file. A line has a city, its country and its folded names.
"""

import gzip
from functools import cache
from pathlib import Path

FILE = Path(__file__).with_name("place-names.tsv.gz")


@cache
def _text() -> str:
    return gzip.decompress(FILE.read_bytes()).decode()


@cache
def _by_city() -> dict[str, str]:
    return dict(line.rsplit("\t", 1) for line in _text().splitlines())


def other_names(town: str, country: str) -> list[str]:
    return _by_city().get(f"{town}\t{country}", "").split("|")[1:-1]


def is_well_known(folded_name: str) -> bool:
    """Whether it names a country or a city, wherever the collection's pictures are from."""
    return f"|{folded_name}|" in _text()
