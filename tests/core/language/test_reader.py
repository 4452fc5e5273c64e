"""The learnt reader, with the weights that ship."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cirplant_core.language import reader, transformer
from cirplant_core.language.reader import understand
from cirplant_core.language.tokens import word_pieces, word_spans
from cirplant_core.language.words import fix_typos


def parts(sentence):
    return [f"{part.role}: {part.text}" for part in understand(sentence).parts]


@pytest.mark.parametrize(
    ("sentence", "thing"),
    [
        *(
            (f"{form} dog", "dog")
            for form in ("no", "w/o", "withuot the", "remvoe the", "lose the")
        ),
        *((sentence, "dog") for sentence in ("dog-free", "-dog", "no dgo", "the dog is gone")),
        ("Sin perro", "perro"),
        ("quita el paraguas", "paraguas"),
        ("ohne Hund", "Hund"),
        ("kein Regenschirm", "Regenschirm"),
        ("sans parapluie", "parapluie"),
        ("pas de chien", "chien"),
        ("sem cachorro", "cachorro"),
        ("senza ombrello", "ombrello"),
        ("没有狗", "狗"),
        ("不要雨伞", "雨伞"),
        ("犬なし", "犬"),
        ("傘がない", "傘"),
        ("без собаки", "собаки"),
    ],
)
def test_a_removal_is_read_in_many_languages_and_through_typos(sentence, thing):
    assert parts(sentence) == [f"remove: {thing}"]


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Same dog but on the beach", ["keep: dog", "change: on the beach"]),
        ("same place, no people", ["keep: place", "remove: people"]),
        ("a cat instead of the dog", ["change: a cat", "replace: dog"]),
        ("remove the dogs and add a hamster", ["remove: dogs", "change: add a hamster"]),
        ("without the dog or the ball", ["remove: dog", "remove: ball"]),
        ("no people on the beach", ["remove: people", "change: on the beach"]),
        ("blue, not red", ["change: blue", "remove: red"]),
        ("???", []),
    ],
)
def test_a_sentence_is_split_by_what_each_part_does(sentence, expected):
    assert parts(sentence) == expected


@pytest.mark.parametrize(
    "sentence",
    [
        "not sure",
        "a no parking sign",
        "no parque",
        "a t-shirt",
        "a knot in a rope",
        "夕焼けの海",
        "🐶",
        "a 3.5 inch disk",
        "Place the teapot on a wooden shelf",
        "My father takes a picture of the bridge while his friends are all waving",
    ],
)
def test_what_only_resembles_a_signal_is_left_as_it_is(sentence):
    assert parts(sentence) == [f"change: {sentence}"]


@pytest.mark.parametrize(
    ("sentence", "cue"),
    [
        ("just one dog", "one"),
        ("only two of them", "two"),
        ("a whole crowd", "many"),
        ("one more", "more"),
        ("fewer people", "fewer"),
        ("a bit clsoer", "closer"),
        ("weiter weg", "farther"),
        ("更近", "closer"),
        ("Indoors", "indoors"),
        ("seen from behind", "back"),
    ],
)
def test_counts_and_comparisons_are_noticed(sentence, cue):
    assert cue in understand(sentence).cues()


def test_a_spelt_out_sentence_is_taken_at_its_word():
    spelt = ["keep: white dog", "change: no parking", "remove: ball", "replace: sin"]
    assert parts("; ".join(spelt)) == spelt
    assert "closer" in understand("change: much closer").cues()


def test_only_slips_are_corrected():
    assert fix_typos("a dgo on the baech") == "a dog on the beach"
    for real in ("father", "polo shirt", "a cast", "sanding a chair", "god", "Beach"):
        assert fix_typos(real) == real


@pytest.mark.slow
@given(st.text(max_size=60))
def test_any_text_is_read_without_inventing_words(text):
    for part in understand(text).parts:
        assert part.text.strip()
        assert part.text in fix_typos(text)


@pytest.mark.slow
def test_the_reader_is_the_same_on_numpy_as_where_it_was_trained():
    import torch

    weights = transformer.load_weights(reader.WEIGHTS_FILE)
    sentence = "same dog, no hat " * 9
    tensors = {name: torch.tensor(values) for name, values in weights.items()}
    pieces = torch.tensor(word_pieces(sentence, word_spans(sentence)))[None]
    on_torch = transformer.word_states(tensors, pieces)[0].numpy()
    on_numpy = transformer.word_states(weights, pieces.numpy())[0]
    assert np.allclose(on_torch, on_numpy, atol=1e-3)
