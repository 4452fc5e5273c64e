"""What a sentence says about the conversation itself."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cirplant_core.language.conversation import LAST, Command, Utterance, parse_utterance


@pytest.mark.parametrize(
    "form",
    """No, {}|no no, {}|nope {}|sorry, I meant {}|no I meant {}|actually {}|oops, {}|wait, {}
    |make that {}|{}, I mean|on second thoughts, {}|that’s not what I meant, {}|nein, {}
    |it was actually {}""".split("|"),
)
def test_a_correction_is_told_from_its_words(form):
    assert parse_utterance(form.strip().format("pink"), 12) == Utterance("pink", corrects=True)


@pytest.mark.parametrize(
    ("command", "sentences"),
    {
        Command.UNDO: "go back|Back|undo that|never mind|scratch that.|no, go back",
        Command.REDO: "redo",
        Command.MORE: "more like these|show me more|next page|keep going",
        Command.NONE_OF_THESE: "none of these|no|not those|something else",
        Command.NOT_THIS: "not this one|no, not that|wrong picture",
        Command.START_OVER: "start over|let's start again|new search",
        Command.NOTHING: "thanks!|ok|that's it|hmm",
    }.items(),
)
def test_commands(command, sentences):
    for sentence in sentences.split("|"):
        heard = parse_utterance(sentence, 12)
        assert (heard.command, heard.words) == (command, ""), sentence


@pytest.mark.parametrize(
    ("sentence", "heard"),
    [
        ("like 5 but in the snow", Utterance("in the snow", picked=5)),
        ("Like number 3, but no people", Utterance("no people", picked=3)),
        ("the second one, closer", Utterance("closer", picked=2)),
        ("the 11th one", Utterance("", picked=11)),
        ("the last one but red", Utterance("red", picked=LAST)),
        ("#4 at night", Utterance("at night", picked=4)),
        ("7", Utterance("", picked=7)),
        ("at night, like 6", Utterance("at night", picked=6)),
        ("like 5, 2 dogs", Utterance("2 dogs", picked=5)),
        ("not 3", Utterance("", rejected=(3,))),
        ("not 3, 4 or 9", Utterance("", rejected=(3, 4, 9))),
        ("not 1, more like 8", Utterance("", picked=8, rejected=(1,))),
        ("between 2 and 5", Utterance("", picked=2, liked=(5,))),
        ("a mix of 1 and 4 in the snow", Utterance("in the snow", picked=1, liked=(4,))),
        ("also like 10", Utterance("", liked=(10,))),
    ],
)
def test_results_are_named_by_their_numbers(sentence, heard):
    assert parse_utterance(sentence, 12) == heard


@pytest.mark.parametrize(
    "sentence",
    """5 dogs|3 of them|3 in the snow|like 3 dogs|between 2 and 5 dogs|between 2018 and 2020
    |two dogs, not 3|more dogs|a no entry sign
    |wearing number 5|number 5 on his shirt|number 23 with a headband|first day at school|no pink
    |no one|no more people|well lit|close, two of them|next to a tree|back view
    |in 2019|4 stars|25/12/2019|like 3.5 metres high""".split("|"),
)
def test_what_only_resembles_these_is_left_as_it_is(sentence):
    assert parse_utterance(sentence.strip(), 12) == Utterance(sentence.strip())


def test_with_no_results_on_show_a_number_is_part_of_the_description():
    assert parse_utterance("number 3 in red", 0) == Utterance("number 3 in red")


WORDS = "no not like 3 12 the second one but and , . # between number go back sorry red 2nd ²"


@given(st.lists(st.sampled_from(WORDS.split()), max_size=8).map(" ".join))
def test_any_mixture_is_heard_without_an_error_or_a_new_word(sentence):
    assert set(parse_utterance(sentence, 12).words.replace(",", " ").split()) <= set(
        sentence.split()
    )
