"""Which chips stand after a series of sentences."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cirplant_core.dialogue.notes import can_be_added, notes_from
from cirplant_core.language.reader import understand
from cirplant_core.language.spelling import respelt
from cirplant_core.language.subjects import subject_of


def chips_after(*sentences):
    notes, _ = notes_from(enumerate(sentences))
    return [note.text if note.wanted else f"no {note.text}" for note in notes]


@pytest.mark.parametrize(
    ("sentence", "wanted", "removed", "replaced"),
    [
        ("no people", "", ["people"], []),
        ("Remove the dog.", "", ["dog"], []),
        ("without the dog or the ball", "", ["dog", "ball"], []),
        ("a beach with no people", "a beach", ["people"], []),
        ("no people on the beach", "on the beach", ["people"], []),
        ("I don’t want any cars", "", ["cars"], []),
        ("blue, not red", "blue", ["red"], []),
        ("a dog, not indoors", "a dog", ["indoors"], []),
        ("not sure, no dog", "not sure", ["dog"], []),
        ("the fence is gone", "", ["fence"], []),
        ("a cat instead of the dog", "a cat", [], ["dog"]),
        ("Instead of the dog, a cat", "a cat", [], ["dog"]),
        ("replace the dog with a cat", "a cat", [], ["dog"]),
        ("a no parking sign", "a no parking sign", [], []),
        ("not necessarily a dog", "not necessarily a dog", [], []),
        ("water seeping", "water seeping", [], []),
    ],
)
def test_what_should_go_is_told_from_what_is_wanted(sentence, wanted, removed, replaced):
    assert understand(sentence).wording == (wanted, tuple(removed), tuple(replaced))


def test_no_other_ground_is_suggested_than_the_one_that_was_asked_for():
    notes, _ = notes_from([(1, "one red mug on marble")])
    assert [each for each in ("grass", "sand", "flowers") if can_be_added(each, notes)] == [
        "flowers"
    ]


def test_a_slip_is_mended_unless_it_is_a_word():
    assert respelt("a dgo sleepnig, seeping gasses") == "a dog sleeping, seeping gasses"


@pytest.mark.parametrize(
    ("sentences", "standing"),
    [
        (["red", "on grass", "make it blue"], ["on grass", "make it blue"]),
        (["a mug on marble", "on grass"], ["a mug", "on grass"]),
        (["on a wooden table", "on white marble"], ["on white marble"]),
        (["on the grass", "on a green lawn"], ["on the grass", "on a green lawn"]),
        (["on a bike", "on the grass"], ["on a bike", "on the grass"]),
        (["a red car", "make it blue"], ["a car", "make it blue"]),
        (["a white shirt", "a black skirt"], ["a white shirt", "a black skirt"]),
        (["two of them at night", "in daylight"], ["two of them", "in daylight"]),
        (["dogs on a beach", "a cat instead of the dog"], ["on a beach", "a cat"]),
        (["a dog in snow", "remove the dog"], ["in snow", "no dog"]),
        (["a red car", "remove the red hat"], ["a red car", "no red hat"]),
        (["a puppy", "no puppies"], ["no puppies"]),
        (["a red dress", "no dresses"], ["no dresses"]),
        (["a woman", "no women"], ["no women"]),
        (["a puppy on a sofa", "no dogs"], ["on a sofa", "no dogs"]),
        (["closer", "further away"], ["further away"]),
        (["two dogs running", "just standing"], ["two dogs", "just standing"]),
        (["a dog", "in snow", "a dog"], ["in snow", "a dog"]),
        (["a dog in the snow", "on the beach"], ["a dog", "on the beach"]),
        (["on grass", "in a kitchen"], ["in a kitchen"]),
        (["im Schnee", "am Strand"], ["am Strand"]),
        (["on the street", "indoors"], ["indoors"]),
        (["on the beach", "in the water"], ["on the beach", "in the water"]),
        (["in a forest", "outdoors"], ["in a forest", "outdoors"]),
    ],
)
def test_later_sentences_overrule_earlier_ones(sentences, standing):
    assert chips_after(*sentences) == standing


@pytest.mark.parametrize(
    "word",
    """red orange yellow green blue purple violet pink brown black white grey gray gold silver one
    single two three four five six seven eight nine ten many several 2 3 day daytime daylight noon
    morning sunrise dawn sunset dusk evening night nighttime spring summer autumn winter indoors
    outdoors big large huge small tiny""".split(),
)
def test_not_and_an_attribute_cancels_that_attribute_alone(word):
    assert chips_after(f"{word} cars", f"not {word}") == ["cars", f"no {word}"]


@pytest.mark.parametrize(
    ("sentences", "standing"),
    [
        (["old men", "just one", "younger", "a woman"], ["a woman"]),
        (
            ["a dog on the beach at night", "running", "now a horse"],
            ["on the beach", "at night", "a horse"],
        ),
        (["a man in a red shirt", "a bike instead"], ["a bike"]),
        (["a skier", "a surfer"], ["a surfer"]),
        (["a kiwi", "closer", "bananas"], ["bananas"]),
        (["daisies in a field", "a dog"], ["in a field", "a dog"]),
        (["a cake", "with candles", "flowers instead"], ["flowers"]),
        (["a dog", "no hats", "a child"], ["no hats", "a child"]),
    ],
)
def test_a_new_subject_retires_the_old_one_and_what_was_said_of_it(sentences, standing):
    assert chips_after(*sentences) == standing


@pytest.mark.parametrize(
    "later",
    [
        "on a bike",
        "with a dog",
        "add a dog",
        "a dog too",
        "a surfer",
        "a person",
        "a guy",
        "a ball",
    ],
)
def test_a_detail_or_another_name_retires_nothing(later):
    assert chips_after("a man", "in a red shirt", later) == ["a man", "in a red shirt", later]


@pytest.mark.parametrize(
    ("removal", "later", "ends"),
    [
        ("no people", "with people", True),
        ("no people", "a child instead of the dog", True),
        ("nobody", "a skateboarder", True),
        ("no dogs", "a puppy", True),
        ("no animals", "two horses", True),
        ("no kids", "a little boy", True),
        ("no dogs", "a horse", False),
        ("no men", "a woman", False),
        ("no black dogs", "a white dog", False),
    ],
)
def test_a_removal_ends_when_the_thing_or_a_kind_of_it_is_asked_for(removal, later, ends):
    assert any(chip.startswith("no ") for chip in chips_after(removal, later)) != ends


@pytest.mark.parametrize(
    "sentence",
    ["now at night", "now running", "white jerseys instead", "make it blue", "a dog park"],
)
def test_these_name_no_subject(sentence):
    assert subject_of(sentence) is None


WORDS = "no not now a the dog man instead of and , with replace . without red to make it".split()


@given(st.lists(st.lists(st.sampled_from(WORDS), max_size=7).map(" ".join), max_size=4))
def test_chips_invent_no_word_and_none_is_empty(sentences):
    notes, _ = notes_from(enumerate(sentences))
    assert all(note.text.strip() for note in notes)
    assert {word for note in notes for word in note.text.split()} <= {*WORDS, "people"}


def test_notes_that_come_to_say_the_same_make_one_chip():
    assert chips_after("red hat", "blue hat", "green hat") == ["hat", "green hat"]


def test_removing_a_repeated_chip_does_not_bring_back_its_earlier_self():
    assert notes_from(enumerate(["snow", "snow"]), forgotten=["1.0"]).notes == ()
