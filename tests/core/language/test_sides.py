"""Where in the picture a sentence wants a thing."""

import pytest

from cirplant_core.language.sides import placements_in, without_sides


@pytest.mark.parametrize(
    ("words", "placements", "rest"),
    [
        ("a cup on the left", [("a cup", "left")], "a cup"),
        ("A Cup On The Far Right.", [("A Cup", "right")], "A Cup."),
        ("a cup, on the left-hand side of the photo", [("a cup", "left")], "a cup"),
        ("kite at the top", [("kite", "top")], "kite"),
        ("a dog in the lower half", [("a dog", "bottom")], "a dog"),
        ("a bird in the top left corner", [("a bird", "top"), ("a bird", "left")], "a bird"),
        ("logo bottom-right", [("logo", "bottom"), ("logo", "right")], "logo"),
        ("on the left, a red door", [("a red door", "left")], "a red door"),
        (
            "a man on the left and a dog on the right",
            [("a man", "left"), ("a dog", "right")],
            "a man and a dog",
        ),
        ("a girl with a ball to the right", [("a ball", "right")], "a girl with a ball"),
        ("put it on the left", [("", "left")], "put it"),
        ("hills in the background", [("hills", "background")], "hills"),
    ],
)
def test_a_thing_gets_its_side(words, placements, rest):
    assert placements_in(words) == placements
    assert without_sides(words) == rest


@pytest.mark.parametrize(
    "words",
    [
        "a dog on top of a rock",
        "a cake with a cherry on top",
        "a cup in the left hand",
        "books on the top shelf",
        "a dog facing left",
        "a man looking to the right",
        "the right size",
        "a girl in a red top",
        "he left",
        "a white background",
    ],
)
def test_other_uses_of_the_same_words_are_left_alone(words):
    assert placements_in(words) == []
    assert without_sides(words) == words
