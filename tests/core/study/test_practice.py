"""The practice study is always there, and always gives its score."""

import pytest

from cirplant_core import Study
from cirplant_core.datasets import sample_folder
from cirplant_core.study import PRACTICE, StudyRegistry

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("dataset", [[], ["--dataset", sample_folder()]])
def test_a_study_of_the_sample_leaves_practice_its_score(cli, dataset):
    cli("study", "create", "pilot", *dataset, "--pairs", 20)
    registry = StudyRegistry()
    hidden = registry.secrets()
    assert Study.open("pilot").design.split == "val"
    assert not any(hidden(item.as_pair()) for item in registry.get(PRACTICE).design.items)


def test_practice_cannot_be_closed(cli):
    practice = StudyRegistry().get(PRACTICE)
    assert "cannot be closed" in cli("study", "close", PRACTICE, code=1).err
    assert practice.next_trial("ann")


def test_practice_that_an_earlier_version_closed_is_open_again():
    practice = StudyRegistry().get(PRACTICE)
    practice.ledger.set_fact("closed", "yes")
    practice.join("ann")
    assert not practice.closed and practice.position_of("ann").trial
