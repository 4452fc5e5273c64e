"""Why a picture ranks where it does."""

import random

import pytest

from cirplant_core import CirplantError, Dialogue, Searcher, Where
from tests.support.fakes import SPOTS

SENTENCES = ["red", "blue on the left", "no red", "green, closer", "yellow, no blue", "two of them"]


def gain_of(why, text):
    return next(reason.gain for reason in why.reasons if reason.text == text)


def assert_adds_up(why, rank, hit):
    gains = [reason.gain for reason in why.reasons]
    assert why.rank == rank
    assert gains == sorted(gains, reverse=True)
    assert sum(gains) == pytest.approx(hit.score, abs=1e-3)
    assert sum(why.terms.values()) == pytest.approx(hit.score, abs=1e-3)
    assert all(reason.text for reason in why.reasons)


@pytest.mark.parametrize("sentence", ["", *SENTENCES])
def test_the_gains_add_up_to_a_search_s_own_score(spotted, sentence):
    searcher = Searcher(spotted)
    hits = searcher.search("red-left.png", sentence, k=len(spotted))
    for rank in (1, 5, len(hits)):
        hit = hits[rank - 1]
        assert_adds_up(searcher.explain("red-left.png", sentence, hit.id), rank, hit)


@pytest.mark.parametrize("seed", range(4))
def test_they_add_up_after_any_moves(spotted, seed):
    rng = random.Random(seed)
    talk = Dialogue(spotted, "green-top.png")
    for _ in range(4):
        hits = talk.say(rng.choice(SENTENCES))
        rank = rng.randint(1, len(hits))
        why = talk.explain(hits[rank - 1].id)
        assert_adds_up(why, rank, hits[rank - 1])
        wishes = {str(chip) for chip in talk.chips if chip.kind in ("want", "avoid")}
        assert wishes <= {reason.text for reason in why.reasons}
        rng.choice([talk.pick, talk.pick, talk.like, talk.reject])(rng.choice(hits).id)


def test_each_chip_gets_the_gain_of_what_the_picture_shows(shared_photos):
    talk = Dialogue(shared_photos)
    talk.say("red, sea")
    only_red = talk.explain("red/night-0.png")
    only_sea = talk.explain("blue/sea-0.png")
    assert gain_of(only_red, "red") > max(0, gain_of(only_red, "sea"))
    assert gain_of(only_sea, "sea") > max(0, gain_of(only_sea, "red"))


def test_the_reference_is_named_in_plain_words(shared_photos):
    searcher = Searcher(shared_photos)
    alike = searcher.explain("red/snow-0.png", "blue", "red/snow-1.png")
    assert gain_of(alike, "looks like your reference") > 0
    assert gain_of(alike, "blue") < 0


def test_a_reason_has_one_topic_whether_it_lifts_or_sinks(shared_photos):
    searcher = Searcher(shared_photos)
    topics = {}
    for name in ("red/snow-1.png", "green/night-0.png"):
        why = searcher.explain("red/snow-0.png", "blue", name)
        topics |= {reason.text: reason.topic for reason in why.reasons}
    assert topics["looks unlike your reference"] == topics["looks like your reference"]
    assert topics["blue"] == "blue"


def test_a_reason_marks_where_its_thing_is(spotted):
    why = Searcher(spotted).explain(None, "red", "red-right.png")
    box = next(reason.box for reason in why.reasons if reason.text == "red")
    assert box == pytest.approx(SPOTS["right"], abs=0.1)


def test_a_chip_marks_every_result_unless_it_names_no_thing(spotted):
    talk = Dialogue(spotted, "plain-0.png")
    talk.say("red, closer")
    keys = {chip.text: chip.key for chip in talk.chips}
    names = ["red-left.png", "red-top.png"]
    left, top = talk.search().marks(keys["red"], names)
    assert left == pytest.approx(SPOTS["left"], abs=0.1)
    assert top == pytest.approx(SPOTS["top"], abs=0.1)
    assert talk.search().marks(keys["closer"], names) == [None, None]


def test_a_composer_with_one_query_gives_one_reason(shared_photos):
    searcher = Searcher(shared_photos, "blend")
    best = searcher.search("red/snow-0.png", "blue")[0]
    why = searcher.explain("red/snow-0.png", "blue", best.id)
    assert why.rank == 1
    assert why.reasons == [("fits your words and reference together", why.terms["query"], None)]


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("red/snow-0.png", {}, "it is the reference"),
        ("red/sea-0.png", {"within": ["blue/sea-0.png"]}, "being compared"),
        ("red/sea-0.png", {"where": Where(folder="blue")}, "a filter"),
        ("nothing.png", {}, "nothing.png"),
    ],
)
def test_a_picture_that_is_no_result_gets_the_cause(shared_photos, name, options, cause):
    with pytest.raises(CirplantError, match=cause):
        Searcher(shared_photos).explain("red/snow-0.png", "blue", name, **options)


def test_an_empty_dialogue_has_nothing_to_explain(shared_photos):
    with pytest.raises(CirplantError, match="nothing to explain"):
        Dialogue(shared_photos).explain("red/sea-0.png")
