from cirplant_core.datasets import Pair, open_dataset
from cirplant_core.evaluation.labels import SENTENCE, labels_of


def test_the_sample_s_sentences_replace_when_they_say_so_and_none_compares():
    pairs = open_dataset("sample", split="val").pairs
    for pair, labels in zip(pairs, labels_of(pairs), strict=True):
        says_so = any(word in pair.sentence for word in ("instead", "replace", " into "))
        assert ("replaces" in labels[SENTENCE]) == says_so, pair.sentence
        assert "compares" not in labels[SENTENCE], pair.sentence


def test_a_comparison_is_told_from_a_word_that_only_ends_like_one():
    sentences = ["a bigger dog", "make it darker", "zoom in", "in the dark, under the counter"]
    found = labels_of([Pair(1, "r", sentence) for sentence in sentences])
    assert ["compares" in each[SENTENCE] for each in found] == [True, True, True, False]
