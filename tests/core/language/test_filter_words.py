"""Which words of a sentence are a date or a place, and which only look like one."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cirplant_core import Collection, Dialogue, Searcher
from cirplant_core.language.filters import read_filters
from tests.support.library import make_library, put


@pytest.fixture(scope="module")
def library(open_shared):
    return open_shared(make_library)


def read(library, sentence, reference="paris/tower.jpg"):
    about = library.description(reference)
    return read_filters(sentence, library.when_and_where(), about, date(2021, 5, 6))


@pytest.mark.parametrize(
    ("sentence", "rest", "after", "before"),
    [
        ("a dog in 2019", "a dog", "2019-01-01", "2020-01-01"),
        ("In 2019, a dog on the beach", "a dog on the beach", "2019-01-01", "2020-01-01"),
        ("2019", "", "2019-01-01", "2020-01-01"),
        ("photos from July 2019", "", "2019-07-01", "2019-08-01"),
        ("on the 4th of July 2019", "", "2019-07-04", "2019-07-05"),
        ("cake on Feb. 29, 2020", "cake", "2020-02-29", "2020-03-01"),
        ("2019-07-04", "", "2019-07-04", "2019-07-05"),
        ("last summer at the sea", "at the sea", "2020-06-01", "2020-09-01"),
        ("summer 2019", "", "2019-06-01", "2019-09-01"),
        ("last year", "", "2020-01-01", "2021-01-01"),
        ("yesterday", "", "2021-05-05", "2021-05-06"),
        ("two years ago", "", "2019-01-01", "2020-01-01"),
        ("snow before March 2020", "snow", None, "2020-03-01"),
        ("after 2019", "", "2020-01-01", None),
        ("since 2019", "", "2019-01-01", None),
        ("between 2018 and 2020", "", "2018-01-01", "2021-01-01"),
        ("in 2019 or 2020", "", "2019-01-01", "2021-01-01"),
        ("after 2018 but before 2020", "", "2019-01-01", "2020-01-01"),
        ("in the 2010s", "", "2010-01-01", "2020-01-01"),
        ("the same day but at night", "at night", "2019-07-04", "2019-07-05"),
        ("same dog, a year later", "same dog", "2020-04-04", "2020-10-04"),
        ("between March and July 2019", "", "2019-03-01", "2019-08-01"),
        ("from November to February 2020", "", "2019-11-01", "2020-03-01"),
        ("in June and July 2019", "", "2019-06-01", "2019-08-01"),
        ("July 4-10, 2019", "", "2019-07-04", "2019-07-11"),
        ("in winter 2018-2019", "", "2018-12-01", "2019-03-01"),
        ("prior to March 2020", "", None, "2020-03-01"),
        ("in July last year", "", "2020-07-01", "2020-08-01"),
        ("photos from early 2019 of my dog", "photos of my dog", "2019-01-01", "2020-01-01"),
        ("flowers 2019", "flowers", "2019-01-01", "2020-01-01"),
        ("new year's eve 2018", "", "2018-12-31", "2019-01-02"),
        ("cake at New Year 2019", "cake", "2018-12-31", "2019-01-02"),
        ("31/12/2018", "", "2018-12-31", "2019-01-01"),
        ("12/31/2018", "", "2018-12-31", "2019-01-01"),
        ("snow on 31-DEC-2018", "snow", "2018-12-31", "2019-01-01"),
        ("4.7.2019", "", "2019-07-04", "2019-07-05"),
        ("on 5/5/2021", "", "2021-05-05", "2021-05-06"),
        ("the year before", "", "2018-01-01", "2019-01-01"),
    ],
)
def test_dates_in_a_sentence(library, sentence, rest, after, before):
    found = read(library, sentence)
    bounds = [day and day.isoformat() for day in (found.after, found.before)]
    assert (found.rest, *bounds, found.place) == (rest, after, before, None)


@pytest.mark.parametrize(
    ("sentence", "rest", "place"),
    [
        ("a dog in Paris", "a dog", "Paris"),
        ("IN PARIS AT NIGHT", "AT NIGHT", "Paris"),
        ("in italy, no people", "no people", "Italy"),
        ("in Paris, France", "", "Paris, France"),
        ("in ile de france", "", "Île-de-France"),
        ("kids in Rome eating ice cream", "kids eating ice cream", "Rome"),
        ("in Nice", "", "Nice"),
        ("in Orange", "", "Orange"),
        ("a sandwich in turkey", "a sandwich", "Turkey"),
        ("same place, no people", "no people", "Paris, Île-de-France, France"),
        ("in the same country", "", "France"),
        ("a dog in Paris in 2019", "a dog", "Paris"),
        ("Paris 2019", "", "Paris"),
        ("in Roma", "", "Rome"),
        ("my trip to Rome", "", "Rome"),
        ("cats on our holiday in Stamboul", "cats", "Istanbul"),
        ("in Paris for Christmas", "for Christmas", "Paris"),
        ("in France, nice weather", "nice weather", "France"),
    ],
)
def test_places_in_a_sentence(library, sentence, rest, place):
    found = read(library, sentence)
    assert (found.rest, found.place) == (rest, place)


@pytest.mark.parametrize(
    "sentence",
    """a turkey sandwich|nice weather|an orange hat|people march|may be a dog|Turkey|Nice|Orange
    |number 2019 on his shirt|a man in orange|in nice weather|in an orange hat|in the orange
    |in Nice weather|A Man In Orange|in a Paris shirt|not in Paris|instead of in Rome|not in 2019
    |in Paris or Rome|in Paris and Rome|in 2018 and 2020|in 2019 pieces|last year's model
    |this may be a dog|class of 2019|from 2020 feet|on 31 February 2019|in London|in 2005
    |half a year later|twenty two years ago|over a year ago|anywhere but in Paris|far from Paris
    |in Paris, Texas|any time but last summer|same day delivery van|the same country road
    |in March and July 2019|the week before March 2020|the day before yesterday
    |a shirt that says 2019|the day after the storm|keep: in Paris|$2019|in 2019.5""".split("|"),
)
def test_words_that_are_no_filter_stay_in_the_sentence(library, sentence):
    found = read(library, sentence := sentence.strip())
    assert (found.rest, found.after, found.before, found.place) == (sentence, None, None, None)


@pytest.mark.parametrize(
    ("sentence", "rest", "place", "after"),
    [
        ("a dog in Paris July 2019", "a dog", "Paris", "2019-07-01"),
        ("France summer 2019", "", "France", "2019-06-01"),
        ("France in July 2019", "", "France", "2019-07-01"),
        ("italy last year", "", "Italy", "2020-01-01"),
        ("cake in Paris, France 4 July 2019", "cake", "Paris, France", "2019-07-04"),
        ("in Turkey New Year 2019", "", "Turkey", "2018-12-31"),
        ("in Italy 29/2/2020", "", "Italy", "2020-02-29"),
        ("summer 2019 France", "", "France", "2019-06-01"),
        ("turkey Christmas 2019", "turkey Christmas 2019", None, None),
    ],
)
def test_a_place_beside_a_date_gives_both_filters(library, sentence, rest, place, after):
    found = read(library, sentence)
    assert (found.rest, found.place, found.after and str(found.after)) == (rest, place, after)


def test_any_mixture_of_such_words_is_read_without_an_error(library):
    words = "in on the last this same day year may 2019 0 99 31 ago later before and to , Paris İ ſ"

    @given(st.lists(st.sampled_from(words.split()), max_size=8).map(" ".join))
    def check(sentence):
        found = read(library, sentence)
        assert library.when_and_where().between(found.after, found.before).any()
        assert set(found.rest.replace(",", " ").split()) <= set(sentence.split())

    check()


def test_a_town_that_is_also_a_word_needs_its_capital(tmp_path):
    towns = {"March": (52.5513, 0.0883), "Hay": (-34.5092, 144.8423), "Reading": (51.456, -0.971)}
    for town, at in towns.items():
        put(tmp_path / f"p/{town}.jpg", taken="2020:03:05 12:00:00", at=at)
    photos = Collection.open(tmp_path / "p")
    said = {
        "in March 2020": None,
        "in March": None,
        "a horse in hay": None,
        "a horse in Hay": "Hay",
    }
    said |= {"in England, reading a book": "England", "in March, England": "March, England"}
    assert {sentence: read(photos, sentence).place for sentence in said} == said
    assert "with a capital" in read(photos, "a horse in hay").unmet[0]


@pytest.fixture(scope="module")
def travels(open_shared):
    days = "2019:12:25 2019:07:04 2019:04:07 2019:04:21 2021:05:01 2018:06:09 2020:06:30".split()
    towns = [(41.9009, 12.4833), (54.316, 10.069), (69.649, 18.955), (51.759, 19.456)]
    towns += [(48.137, 11.575), (52.374, 9.738), (41.9022, 12.4539)]

    def make(folder):
        for number, (day, at) in enumerate(zip(days, towns, strict=True)):
            put(folder / f"{number}.jpg", taken=f"{day} 12:00:00", at=at)
        return folder

    return open_shared(make)


@pytest.mark.parametrize(
    ("sentence", "found"),
    {
        "christmas 2019": "0", "easter 2019": "3", "last weekend": "4", "in June": "56",
        "in June, after 2019": "6", "in Rome, Italy": "0", "in Kiel": "1", "in Tromso": "2",
        "in Lodz": "3", "in München": "4", "in Hanover": "5", "in Vatican City": "6",
    }.items(),
)  # fmt: skip
def test_what_people_call_a_date_or_a_place(travels, sentence, found):
    said = Searcher(travels).parse(sentence, None, date(2021, 5, 6))
    hits = Searcher(travels).search(None, said.rest, where=said.where)
    assert (said.rest, "".join(sorted(hit.id[0] for hit in hits))) == ("", found)


@pytest.mark.parametrize(
    ("sentence", "reason"),
    [
        ("a dog in Tokyo", "no picture is from there"),
        ("a dog in japan", "no picture is from there"),
        ("4/7/2019", "4 Jul 2019 or 7 Apr 2019"),
        ("in August", "no picture has such a date"),
    ],
)
def test_a_filter_that_cannot_be_used_gets_a_notice(travels, sentence, reason):
    talk = Dialogue(travels)
    assert talk.say(sentence)
    assert reason in " ".join(talk.notices)


def test_summer_is_in_december_where_most_pictures_are_southern(tmp_path):
    put(tmp_path / "p/a.jpg", taken="2021:01:10 12:00:00", at=(-33.8568, 151.2153))
    assert read(Collection.open(tmp_path / "p"), "last summer").after == date(2020, 12, 1)
