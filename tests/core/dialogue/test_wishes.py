"""Which chips stand after a series of sentences."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cirplant_core.dialogue import Goal, Picture, moves
from cirplant_core.dialogue.chips import sentence_of, wishes_in
from cirplant_core.dialogue.goal import advance
from cirplant_core.dialogue.wishes import can_be_added
from cirplant_core.language.conversation import parse_utterance
from cirplant_core.language.reader import understand
from cirplant_core.language.subjects import subject_of
from cirplant_core.language.words import fix_typos

PICK = None


def goal_after(*sentences):
    goal = Goal()
    for number, sentence in enumerate(sentences):
        if sentence is PICK:
            goal = advance(goal, moves.Pick(picture=Picture(id=str(number), hash=str(number))))
        else:
            heard = parse_utterance(sentence, 0)
            say = moves.Say(sentence=sentence, words=heard.words, corrects=heard.corrects)
            goal = advance(goal, say)
    return goal


def drawn(goal):
    return [str(chip) for chip in goal.chips if not chip.is_implied]


def chips_after(*sentences):
    """With a pick after each sentence but the last."""
    return drawn(goal_after(*[each for sentence in sentences for each in (sentence, PICK)][:-1]))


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
    wishes = wishes_in("one red mug on marble")
    assert [each for each in ("grass", "sand", "flowers") if can_be_added(each, wishes)] == [
        "flowers"
    ]


def test_a_slip_is_mended_unless_it_is_a_word():
    assert fix_typos("a dgo sleepnig, seeping gasses") == "a dog sleeping, seeping gasses"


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
        (
            ["dogs on a beach", "a cat instead of the dog"],
            ["a cat", "keep on a beach", "instead of dog"],
        ),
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
            ["a horse"],
        ),
        (["a man in a red shirt", "a bike instead"], ["a bike"]),
        (["a skier", "a surfer"], ["a surfer"]),
        (["a kiwi", "closer", "bananas"], ["bananas"]),
        (["daisies in a field", "a dog"], ["a dog"]),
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
    chip = later.removeprefix("add ").removesuffix(" too")
    assert chips_after("a man", "in a red shirt", later) == ["a man", "in a red shirt", chip]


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
    for goal in (goal_after(*sentences), goal_after(*sentences[:1], PICK, *sentences[1:])):
        said = [chip for chip in goal.chips if not chip.is_implied]
        assert all(chip.text.strip() for chip in said)
        assert {word for chip in said for word in chip.text.split()} <= {*WORDS, "people"}
        assert len({chip.key for chip in goal.chips}) == len(goal.chips)


def test_notes_that_come_to_say_the_same_make_one_chip():
    assert chips_after("red hat", "blue hat", "green hat") == ["hat", "green hat"]


def test_removing_a_repeated_chip_does_not_bring_back_its_earlier_self():
    goal = goal_after("snow", PICK, "snow")
    assert advance(goal, moves.Drop(key=goal.chips[-1].key)).chips == ()


def conversations(table):
    """Each line has the sentences, parted by ">", and after "=" the chips that stand."""
    lines = (line.strip().split(" = ") for line in table.strip().splitlines())
    cases = [(said.split(" > "), standing.split(" | ")) for said, standing in lines]
    return pytest.mark.parametrize(("sentences", "standing"), cases)


@conversations("""
    a cat on a sofa > a ginger one = a ginger cat | on a sofa
    a cat on a sofa > grey > sleeping > two of them = two grey cats | on a sofa | sleeping
    three boats > just one = one boat
    a horse in a field > it should be white = a white horse | in a field
    a horse in a field > the horse is jumping = a horse | in a field | jumping
    a horse in a field > a pony = a pony | in a field
    a bird > a black and white one = a black and white bird
    a woman on a scooter > a red one = a woman | on a red scooter
    a boy in a green hat > make the hat orange = a boy | in an orange hat
    a dog in a park > with a stick > and a child = a dog | in a park | with a stick | a child
    a dog in a park > a frisbee = a dog | in a park | a frisbee
    a dog in a park > in the snow > no people = a dog | in the snow | no people
    a man > in a red shirt > climbing = a man | in a red shirt | climbing
""")
def test_a_follow_up_adds_to_the_goal(sentences, standing):
    assert drawn(goal_after(*sentences)) == standing


@conversations("""
    a girl in a yellow coat > No, pink = a girl | in a pink coat
    a girl in a yellow coat > no green = a girl | in a green coat
    a dog on the grass > in the woods instead = a dog | in the woods
    a girl in a yellow coat > red, not yellow = a girl | in a red coat
    a girl in a yellow coat > sorry, a scarf = a girl | in a scarf
    a girl in purple > oops, I meant green = a girl | in green
    a white cat with a red ball > no, blue = a white cat | with a blue ball
    a white cat with a ball > no, a toy = a white cat | with a toy
    a black dog in the snow > no, a cat = a black cat | in the snow
    a dog on the beach > no, in the water = a dog | in the water
    a dog running on the beach > no, swimming = a dog | swimming | on the beach
    a street at night > actually in daylight = a street | in daylight
    two men talking > no, three = three men | talking
    a man riding a horse > no, a bike = a man | riding a bike
""")
def test_a_correction_takes_the_place_of_what_was_wrong(sentences, standing):
    assert drawn(goal_after(*sentences)) == standing


def test_a_correction_reaches_back_past_a_pick():
    assert chips_after("a boy in a blue cap", "no, I meant red") == ["a boy", "in a red cap"]


@conversations("""
    a dog on the beach, no people > a woman reading = a woman | reading
    a dog on the beach > a red car = a red car
    a dog on the beach > a wedding cake = a wedding cake
    a dog on the beach > pizza = pizza
    a dog on the beach > a city street at night = a city street | at night
    a man on a bike > a man climbing a rock = a man | climbing a rock
    a child on a swing > a surfer = a surfer
    a snowy mountain > two horses = two horses
""")
def test_a_sentence_that_stands_by_itself_starts_afresh(sentences, standing):
    assert drawn(goal_after(*sentences)) == standing


@conversations("""
    a man sitting on a bench in a park > a woman instead = a woman | sitting on a bench | in a park
    a boy on a swing > make it a girl = a girl | on a swing
    a dog on the beach > what about a horse? = a horse | on the beach
    a man in a red shirt on the grass > a dog instead = a dog | on the grass
    a man on a bike > a surfer instead = a surfer
""")
def test_a_swap_keeps_what_the_new_subject_can_take_over(sentences, standing):
    assert drawn(goal_after(*sentences)) == standing


def test_a_swap_keeps_an_activity_that_was_typed_before_the_pick():
    goal = goal_after("a man on a bike", PICK, "a woman instead")
    assert [str(chip) for chip in goal.current_wishes] == [
        "a woman",
        "keep on a bike",
        "keep place",
    ]


@pytest.mark.parametrize(
    "aside",
    ["um, {}", "ok so, {}", "hmm maybe {}", "no no, {}", "{}, I think", "{} please", "oh wait, {}"],
)
def test_filler_words_never_become_chips(aside):
    assert drawn(goal_after("a dog", aside.format("in the snow"))) == ["a dog", "in the snow"]


@pytest.mark.parametrize(
    "sentences",
    [
        ["a cat on a sofa, no people", "a ginger one"],
        ["same dog but on the beach", "no ball", "running"],
        ["a cat instead of the dog", "at night"],
        ["change: no parking; remove: hat", "closer"],
    ],
)
def test_the_sentence_that_the_composer_gets_reads_back_as_the_chips(sentences):
    wishes = goal_after(*sentences).current_wishes
    again = wishes_in(sentence_of(wishes).spelt_out)
    assert sorted(chip.key for chip in again) == sorted(chip.key for chip in wishes)


@pytest.mark.parametrize("number", "six seven eight nine ten eleven twelve fifteen twenty".split())
@pytest.mark.parametrize("things", ["cars", "people", "mugs"])
def test_a_number_is_never_read_as_a_denial(number, things):
    chips = chips_after(f"{number} {things}")
    assert things in " ".join(chips)
    assert not any(chip.startswith("no ") for chip in chips)


@pytest.mark.parametrize(
    ("first", "second"), [("a man on the beach", "a skateboarder"), ("a surfer", "a woman")]
)
def test_with_no_pick_another_word_for_a_person_is_a_new_search(first, second):
    assert drawn(goal_after(first, second)) == [second]
