"""What is offered, and what a tap does to a dialogue."""

import itertools
import re
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cirplant_core import CirplantError, Collection, Composer, Dialogue, Searcher
from cirplant_core.dialogue import moves
from cirplant_core.dialogue.search import Results
from cirplant_core.dialogue.store import ResultsAtStep, dialogue_store
from cirplant_core.encoders.phrase_store import file_name
from cirplant_core.ranking.phrases import vocabulary
from tests.support.fakes import COLOURS, PLACES
from tools.sample.scenes import all_scenes

pytestmark = pytest.mark.usefixtures("share_photos")


def texts(talk, k=8):
    return [each.text for each in talk.suggestions(k)]


def words(talk):
    """The stand-in cannot tell "blue shirt" from "blue", and may offer either."""
    return [word for text in texts(talk, 50) for word in text.split()]


def ids(hits):
    return [hit.id for hit in hits]


def sentences(talk):
    return [turn["sentence"] for turn in talk.export()["turns"]]


@pytest.fixture
def talk(photos):
    """Of the twelve snowy pictures, one has been shown."""
    talk = Dialogue(photos)
    talk.say("snow", k=1)
    return talk


def test_it_offers_what_splits_the_likely_pictures_with_an_example_of_each(talk, photos):
    offered = talk.suggestions()
    for colour in COLOURS:
        (example,) = (each.example for each in offered if colour in each.text.split())
        assert example.startswith(f"{colour}/")
    assert len({each.example for each in offered}) == len(offered) <= 8
    assert len(talk.suggestions(2)) == 2
    assert talk.suggestions() == offered


def test_nothing_is_offered_twice_or_again_or_against_a_removal(photos):
    talk = Dialogue(photos)
    talk.say("Snowy, no red", k=1)
    assert not {"snow", "red"} & set(words(talk))
    assert words(talk).count("blue") == 1
    talk.choose("blue")
    assert "blue" not in words(talk)


def test_only_what_the_pictures_in_scope_hold_is_offered(photos):
    talk = Dialogue(photos)
    talk.apply(moves.Configure(folder="green"), k=0)
    assert all(each.example.startswith("green/") for each in talk.suggestions(50))
    assert {"snow", "night"} <= set(words(talk))
    assert not {"red", "blue"} & set(words(talk))


def test_a_tap_narrows_what_was_said_and_is_a_turn_that_can_be_undone(talk):
    offered = talk.suggestions()
    green = next(each for each in offered if "green" in each.text)
    hits = talk.choose(green, k=2)
    assert all(name.startswith("green/snow") for name in ids(hits))
    assert sentences(talk) == ["snow", green.text]
    assert [turn.get("suggested") for turn in talk.export()["turns"]] == [None, True]
    assert not set(ids(talk.more(5))) & set(ids(hits))
    talk.undo()
    assert sentences(talk) == ["snow"]
    assert talk.suggestions() == offered


def test_typing_after_a_tap_adds_to_it_and_a_pick_remembers_it(photos):
    talk = Dialogue(photos, "red/sea-0.png")
    talk.choose("green")
    talk.say("night")
    assert ids(talk.say("snow", reword=True))[0].startswith("green/snow")
    assert (sentences(talk), talk.reference) == (["green", "snow"], "red/sea-0.png")
    talk.pick("green/snow-0.png")
    talk.choose("yellow")
    assert [chip.text for chip in talk.chips if chip.kind == "want"] == sentences(talk)


def test_a_removed_chip_stops_counting(talk):
    talk.choose("at night")
    talk.choose("green")

    def best_without(key):
        best = talk.drop(key)[0].id
        talk.undo()
        return best

    assert best_without("change:snow").startswith("green/night")
    assert best_without("change:at night").startswith("green/snow")


def test_a_tap_keeps_the_filter_even_with_memory_off(library):
    talk = Dialogue(library, memory=False)
    in_paris = ids(talk.say("in Paris", k=1) + talk.more(20))
    assert set(ids(talk.choose("red", k=20))) == set(in_paris) < set(library.ids)


def test_looking_at_the_suggestions_does_not_change_the_next_page(talk, photos):
    assert talk.suggestions()
    assert ids(talk.more(11)) == ids(Searcher(photos).search(None, "snow", 12))[1:]


def test_what_is_declined_sinks_and_is_not_offered_again(talk):
    green = next(text for text in texts(talk) if "green" in text)
    hits = talk.apply(moves.Decline(phrases=(green,)), k=6).hits
    assert not any(name.startswith("green") for name in ids(hits))
    assert green not in texts(talk, 50)
    talk.choose("at night")
    assert green not in texts(talk, 50)


@pytest.mark.parametrize("undo", [Dialogue.undo, lambda talk: talk.apply(moves.Undo(), k=0)])
def test_a_decline_is_logged_and_undo_takes_back_it_and_its_page(talk, photos, undo):
    offered, first = texts(talk), talk.shown(1)
    hits = talk.decline(k=5)
    assert len(hits) == 5
    assert first[0] not in ids(hits)
    resumed = Dialogue.resume(photos, talk.id)
    assert set(offered).isdisjoint(texts(resumed, 50))
    assert resumed.shown(5) == ids(hits)
    undo(resumed)
    assert (sentences(resumed), texts(resumed)) == (["snow"], offered)
    assert resumed.shown(1) == first
    assert ids(resumed.more(11)) == ids(Searcher(photos).search(None, "snow", 12))[1:]


def test_pointing_after_a_decline_stays_one_turn(photos):
    talk = Dialogue(photos, "red/sea-0.png")
    talk.say("snow", k=1)
    talk.decline(k=1)
    talk.point((0, 0, 1, 0.5))
    assert sentences(talk) == ["snow"]


def test_a_result_on_show_that_fits_a_tap_stays_and_the_others_make_room(photos):
    talk = Dialogue(photos, "red/sea-0.png")
    shown = ids(talk.say("snow", k=12))
    fitting = {name for name in shown if name.startswith("green/")}
    hits = ids(talk.choose("green", k=6))
    assert fitting <= set(hits[:4])
    assert set(hits) & set(shown) == fitting


@pytest.mark.usefixtures("folder")
def test_another_process_offers_and_chooses_alike_and_encodes_nothing_to_offer(talk, photos):
    offered, encoder = talk.suggestions(), photos.encoder
    elsewhere = Dialogue.resume(photos, talk.id)
    encoder.forget_sentences()
    before = encoder.text_passes, encoder.images_seen
    assert elsewhere.suggestions() == offered
    assert (encoder.text_passes, encoder.images_seen) == before
    by_text = elsewhere.choose(offered[-1].text)
    talk.undo()
    assert talk.choose(offered[-1]) == by_text


def test_results_stored_without_contenders_or_before_a_change_still_get_suggestions(
    talk, photos, folder
):
    offered, store = talk.suggestions(), dialogue_store()
    older = store.results(talk.id, 1).model_dump(exclude={"contenders"})
    store.write(talk.id, store.load(talk.id).version, shown=ResultsAtStep(1, Results(**older)))
    talk = Dialogue.resume(photos, talk.id)
    assert talk.suggestions() == offered
    talk.more(1)
    for path in (folder / "blue").iterdir():
        path.unlink()
    photos.refresh()
    assert "blue" not in words(talk)
    assert all(each.example in photos for each in talk.suggestions())


@pytest.mark.usefixtures("folder")
def test_a_composer_in_a_space_of_its_own_is_narrowed_too(photos):
    class Below(Composer):
        tower = "the lower half"

        def encode_images(self, images):
            return [[shade - 128 for shade in each.getpixel((5, 60))] for each in images]

        def compose(self, references, sentences):
            return references

    assert Dialogue(photos, composer=Below()).suggestions() == []  # It needs a reference.
    talk = Dialogue(photos, "red/snow-0.png", composer=Below())
    talk.say("like this", k=1)
    assert "green" in words(talk)
    assert ids(talk.choose("green"))[0].startswith("green/snow")


def test_none_while_pinned(talk, photos):
    talk.choose("green")
    talk.pin(["red/snow-0.png", "green/sea-0.png"])
    assert talk.suggestions() == []
    assert talk.shown(2)[0] == "green/sea-0.png"
    with pytest.raises(CirplantError, match="Unpin"):
        talk.choose("red")
    talk.unpin()
    talk.undo()
    assert talk.suggestions()


@pytest.mark.parametrize("wrong", ["", "purple cow", None, 3, ["red"], "x" * 100_000])
def test_what_is_no_suggestion_is_refused_and_changes_nothing(talk, wrong):
    with pytest.raises(CirplantError, match="is no suggestion") as refused:
        talk.choose(wrong)
    assert len(str(refused.value)) < 200
    assert sentences(talk) == ["snow"]


def test_a_second_tap_on_the_same_phrase_is_refused(talk):
    talk.choose("red")
    with pytest.raises(CirplantError, match="already"):
        talk.choose("red")
    with pytest.raises(CirplantError, match="at least one"):
        talk.suggestions(0)


@pytest.mark.slow
@settings(max_examples=20)
@given(st.lists(st.sampled_from(["tap", "tap", "say", "pick", "more", "undo"]), max_size=8))
def test_whatever_is_done_the_log_gives_the_same_suggestions_again(photos, done):
    talk = Dialogue(photos, "red/sea-0.png")
    for move, place in zip(done, itertools.cycle(PLACES)):
        offered = talk.suggestions()
        said = {word for chip in talk.chips if chip.kind == "want" for word in chip.text.split()}
        assert not any(set(each.text.split()) <= said for each in offered)
        if move == "tap" and offered:
            assert talk.reference not in ids(talk.choose(offered[-1], k=2))
        elif move == "undo" and talk.history.head:
            talk.undo()
        elif move == "pick":
            talk.pick(f"blue/{place}-1.png")
        else:
            talk.say(place, k=2) if move == "say" else talk.more(2)
        assert Dialogue.resume(photos, talk.id).suggestions() == talk.suggestions()


@pytest.mark.usefixtures("folder")
def test_a_front_end_does_not_wait_while_a_new_encoder_reads_the_phrases(talk, monkeypatch):
    may_go_on, plain = threading.Event(), vocabulary.encoded
    monkeypatch.setattr(vocabulary, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(vocabulary, "encoded", lambda *given: may_go_on.wait() and plain(*given))
    assert talk.on_offer(talk.apply(k=1)) == []
    may_go_on.set()
    assert "red" in words(talk)
    assert talk.on_offer(talk.apply(k=1)) == talk.suggestions()


def test_the_phrases_are_distinct_and_keep_off_race_religion_health_and_body():
    listed = [phrase.text for phrase in vocabulary.phrases()]
    assert len(set(listed)) == len(listed)
    assert all(all(phrase.forms) for phrase in vocabulary.phrases())
    sensitive = """asian african indian arab latino hispanic ethnic skin muslim jew christian hindu
        sikh monk nun priest pray church mosque temple hijab headscarf turban sick hospital
        wheelchair crutch disabled blind pregnant bandage fat thin slim muscular bald blond hair
        beard tattoo naked shirtless bikini old elderly""".split()
    for text in listed:
        assert not {word.removesuffix("s") for word in text.split()} & {*sensitive}, text
        person = r"(man|men|woman|women|boy|girl|child|baby|people|person|family|couple)"
        assert not re.search(rf"\b(black|white|brown|tan|dark|big|small)( {person}|$)", text) or (
            text == "in the dark"
        )


@pytest.mark.model
def test_the_real_model_offers_the_sample_s_things_from_vectors_that_ship():
    photos = Collection.open("sample")
    assert (vocabulary.SHIPPED / file_name(photos.encoder, vocabulary.prompts())).exists()
    talk = Dialogue(photos)
    talk.say("on grass")
    assert len({"bottle", "candle", "vase", "dice", "donut"} & set(texts(talk))) >= 3
    assert not {"grass", "dog", "man", "beach", "car"} & set(texts(talk, 100))


def test_with_words_alone_taps_lead_to_what_typing_them_would(photos):
    tapping = Dialogue(photos, dates_and_places=False)
    tapping.say("night")
    typed = Dialogue(photos, dates_and_places=False).say("night, green", k=3)
    assert set(ids(tapping.choose("green", k=3))) == set(ids(typed))


@pytest.mark.model
def test_no_suggestion_s_example_goes_against_the_goal():
    photos, scenes = Collection.open("sample"), all_scenes()
    for sentence, named in {
        "three blue mugs": {"thing": "mug", "colour": "blue"},
        "green bottles": {"thing": "bottle", "colour": "green"},
        "a yellow vase": {"thing": "vase", "colour": "yellow"},
    }.items():
        talk = Dialogue(photos)
        talk.say(sentence)
        for suggestion in talk.suggestions():
            example = scenes[suggestion.example]
            assert {name: getattr(example, name) for name in named} == named, suggestion
        assert not {"cup", "tea", "coffee"} & set(texts(talk))


@pytest.mark.model
@pytest.mark.parametrize("thing", ["mug", "vase", "candle"])
def test_no_suggestion_s_example_goes_against_the_thing_that_the_reference_shows(thing):
    scenes = all_scenes()
    reference = next(name for name, scene in scenes.items() if scene.thing == thing)
    talk = Dialogue(Collection.open("sample"), reference)
    talk.say("at night")
    assert {scenes[each.example].thing for each in talk.suggestions()} <= {thing}
