import json
import math

import numpy as np
import pytest

from cirplant_core import Collection, Dialogue
from cirplant_core.composers import open_composer
from cirplant_core.datasets import open_dataset
from cirplant_core.evaluation.dialogues import (
    INTEGRAL,
    DialogueOutcome,
    Line,
    SimulatedDialogue,
    dialogue_figures,
    follow_chain,
    pair_chains,
    replay,
)
from tests.support.fakes import make_cirr


@pytest.mark.parametrize("memory", [True, False])
def test_a_rehearsal_shows_what_the_app_shows(photos, memory):
    composer = open_composer()
    start = "red/sea-0.png"
    lines = [Line(sentence, "") for sentence in ("blue", "snow", "no blue", "green")]
    real = Dialogue(photos, start, memory=memory)
    simulated = SimulatedDialogue(composer.features_of(photos), composer, start, memory=memory)
    ours, theirs = ([*replay(t, lines, lambda page, _: page[3])] for t in (simulated, real))
    assert ours == theirs
    assert simulated.place_of([real.more(100)[4].id]) == 17


def test_chains_follow_the_pairs_and_meet_no_picture_twice(cirr):
    found = pair_chains(open_dataset(cirr), 5)
    assert len(found) == 6 * 6  # From each step of each ring. A branch cuts the ring short.
    for chain in found:
        assert [pair.target for pair in chain[:-1]] == [pair.reference for pair in chain[1:]]
        assert len({chain[0].reference, *(pair.target for pair in chain)}) == 6


def test_a_worked_example():
    outcomes = [
        DialogueOutcome([100, 4, 20], [True, True, False]),
        DialogueOutcome([50, 60, 1], [False] * 3),
    ]
    found = {name: figure.mean for name, figure in dialogue_figures(outcomes).items()}
    assert [found[f"found by turn {turn}"] for turn in (1, 2, 3)] == [0, 50, 100]
    assert [found[f"shown on turn {turn}"] for turn in (1, 2, 3)] == [0, 50, 50]
    assert [found[f"step on turn {turn}"] for turn in (1, 2, 3)] == [50, 50, 0]
    areas = (math.log(100) / 2 + 1.5 * math.log(4), 1.5 * math.log(50))
    assert found[INTEGRAL] == pytest.approx(sum(areas) / 2 / 2)


def test_the_person_picks_the_target_or_its_nearest_but_never_a_later_target(tmp_path):
    photos = Collection.open(make_cirr(tmp_path / "cirr", subsets=10))
    composer = open_composer("random")
    index = photos.index
    misses = 0

    class Watched(SimulatedDialogue):
        def say(self, sentence, k):
            self.hits = super().say(sentence, k)
            return self.hits

        def pick(self, id):
            self.chosen = id, [hit.id for hit in self.hits]
            super().pick(id)

    for first, second in pair_chains(photos.dataset, 2):
        talk = Watched(composer.features_of(photos), composer, first.reference)
        outcome = follow_chain(talk, [first, second], index)
        picked, page = talk.chosen
        offered = [name for name in page if name != second.target]
        seen = index.vectors([first.target, *offered]) - index.mean
        cosines = seen[1:] @ seen[0] / np.linalg.norm(seen[1:], axis=1)
        assert picked == offered[cosines.argmax()]
        assert outcome.steps[0] == (picked == first.target)
        assert (outcome.ranks[0] <= 12) == (second.target in page)
        misses += not outcome.steps[0]
    assert misses > 50


def test_dialogues_are_scored_on_features_alone_and_nothing_is_stored(cirr, cli, tmp_path, home):
    names = sorted(open_dataset(cirr).images)
    rng = np.random.default_rng(0)
    features = np.repeat(np.eye(6), 6, axis=0) + rng.normal(0, 0.01, (36, 6))
    np.savez(tmp_path / "f.npz", names=names, features=features)
    (cirr / "img_raw").rename(tmp_path / "away")
    flags = ("--features", tmp_path / "f.npz", "--composer", "image-only", "--turns", 3)
    found = json.loads(cli("evaluate", cirr, *flags, "--json").out)["dialogues"]
    assert (found["count"], found["turns"], found["page"]) == (48, 3, 12)
    assert found["memory_off"]["shown on turn 3"]["value"] == 100
    assert 0 < found["memory_off"][INTEGRAL]["value"] < math.log(5)
    assert [(each["a"], each["b"]) for each in found["comparisons"]] == [
        ("image-only", "image-only, memory off")
    ]
    assert not list(home.glob("dialogues.sqlite*"))
    assert "best-rank integral" in cli("evaluate", cirr, *flags).out
