import json

import numpy as np
import pytest

from cirplant_core import Collection, Dialogue
from cirplant_core.collection import Features, collection_features
from cirplant_core.composers import open_composer
from cirplant_core.datasets import Dataset, Pair
from cirplant_core.evaluation import rank, score, server_file
from cirplant_core.index import VectorIndex
from tests.support.fakes import make_cirr

NAMES = list("rabcdefg")


def scores_of(pairs, angles, galleries=None):
    """Image-only on a circle: the smaller an image's angle from the reference's, the better."""
    index = VectorIndex(NAMES, np.stack([np.cos(angles), np.sin(angles)], axis=1))
    dataset = Dataset("cirr", None, "val", pairs, None, dict.fromkeys(NAMES), galleries or {})
    return score(list(rank(dataset, Features("n", "s", index), open_composer("image-only"))))


def test_a_worked_example():
    pairs = [
        Pair(1, "r", "", "a", tuple("rabcde"), 1, {"a": 1.0}),
        Pair(2, "r", "", "d", tuple("rbdefg"), 2, {"d": 1.0, "a": 0.5, "b": -1.0}),
        Pair(3, "r", "", "g", tuple("rbdefg"), 2, {"r": 1.0}),
        Pair(4, "r", "", "b", tuple("rbdefg"), 2, {"b": 1.0}),
    ]
    found = scores_of(pairs, np.arange(8) / 10)
    assert [found[f"recall@{k}"] for k in (1, 5, 10)] == [25, 75, 100]
    assert [found[f"recall_subset@{k}"] for k in (1, 2, 3)] == [50, 75, 75]
    assert found["cirr_average"] == 62.5
    assert found["map@5"] == pytest.approx(100 * (1 + 1 / 4 + 0 + 1 / 2) / 4)
    assert [found["soft"][f"recall@{k}"] for k in (1, 10)] == [37.5, 75]


def test_ties_never_favour_the_target():
    found = scores_of([Pair(1, "r", "", "a", tuple("rabcde"), 1, {"a": 1.0})], np.zeros(8))
    assert found["recall@5"] == found["recall_subset@3"] == found["soft"]["recall@5"] == 0


def test_each_category_is_ranked_in_its_own_gallery_and_then_averaged():
    pairs = [Pair(n, "r", "", "f", category="dress") for n in range(3)]
    pairs.append(Pair(3, "r", "", "b", category="shirt"))
    found = scores_of(pairs, np.arange(8) / 10, {"dress": list("rfg"), "shirt": list("rab")})
    assert [found["categories"][name]["recall@1"] for name in ("dress", "shirt")] == [100, 0]
    assert found["recall@1"] == 50


def test_evaluation_ranks_as_the_app_does(cirr):
    photos = Collection.open(cirr)
    for ranking in rank(photos.dataset, collection_features(photos), open_composer()):
        talk = Dialogue(photos, ranking.pair.reference)
        assert [hit.id for hit in talk.say(ranking.pair.sentence, k=50)] == ranking.best
        talk.pin(ranking.pair.members)
        assert [hit.id for hit in talk.say(ranking.pair.sentence)] == ranking.subset


def test_composers_print_side_by_side_and_the_blend_beats_the_baselines(cirr, cli):
    names = ["blend", "random", "image-only", "text-only", "random-image-text"]
    flags = [part for name in names for part in ("--composer", name)]
    assert cli("evaluate", cirr, *flags).out.split()[:5] == names
    found = json.loads(cli("evaluate", cirr, *flags, "--json").out)
    assert max(names, key=lambda name: found[name]["recall@5"]) == "blend"


def test_a_submission_has_the_server_s_shape(tmp_path, cli):
    cirr = make_cirr(tmp_path / "cirr", "test1", subsets=10, targets=False)
    assert "--submission" in cli("evaluate", cirr, code=1).err
    cli("evaluate", cirr, "--submission", tmp_path / "out")
    for metric, depth in (("recall", 50), ("recall_subset", 3)):
        sent = json.loads((tmp_path / f"out/{metric}.json").read_text())
        assert (sent.pop("version"), sent.pop("metric"), len(sent)) == ("rc2", metric, 90)
        assert len(set(sent["100"]) - {"test1-0-0-img0"}) == depth


def test_a_submission_of_test1_s_size_is_under_5_mb():
    answers = dict.fromkeys(range(10_000, 14_148), ["test1-1000-0-img0"] * 50)
    assert len(server_file("recall", answers)) < 5_000_000
