"""The CIRPLANT that comes with the sample, and checkpoints that borrow their words as it does."""

import json
import shutil

import pytest
from safetensors.torch import load_file, save_file

from cirplant_core import CirplantError, Collection, Dialogue, Searcher
from cirplant_core.composers import checkpoint_config, collection_checkpoint, open_composer
from cirplant_core.composers.borrowed_words import save_borrowing
from cirplant_core.composers.collection_checkpoint import checkpoint_folder, shipped_checkpoint
from cirplant_core.training import Course, is_trained, teach
from tests.support.web import act, begin, client_for

pytestmark = pytest.mark.slow


@pytest.fixture
def lender(bert, tmp_path):
    """A copy of the tiny BERT, with a tokenizer.json as those on the Hub have."""
    from transformers import BertTokenizer

    folder = shutil.copytree(bert, tmp_path / "lender")
    BertTokenizer.from_pretrained(bert).save_pretrained(folder)
    return folder


@pytest.fixture
def sample(lender, tmp_path, monkeypatch):
    """The sample on the fake encoder, with a small CIRPLANT in the shipped one's place."""
    course = Course(bert=str(lender), epochs=2, most_subsets=1, most_written_pairs=20)
    monkeypatch.setattr(Course, "default", course)
    pictures = Collection.open("sample")
    teach(pictures)
    trained = open_composer("cirplant")
    trained.config.training = "trained for shipping"
    save_borrowing(trained.network, str(lender), tmp_path / "shipped")
    checkpoint_folder("sample").rename(tmp_path / "whole")
    monkeypatch.setattr(collection_checkpoint, "shipped_checkpoint", lambda: tmp_path / "shipped")
    return pictures


def scores_of(sample, composer):
    hits = Searcher(sample, composer).search("still-000", "make it blue", k=len(sample))
    return {hit.id: hit.score for hit in hits}


def test_it_ranks_as_the_whole_one_does_and_is_whole_once_saved(sample, lender, tmp_path):
    assert not any(
        "embeddings." in name for name in load_file(tmp_path / "shipped/model.safetensors")
    )
    shipped = scores_of(sample, "cirplant")
    assert shipped == pytest.approx(scores_of(sample, tmp_path / "whole"), abs=0.01)
    open_composer("cirplant").save(tmp_path / "saved")
    shutil.rmtree(lender)
    assert scores_of(sample, tmp_path / "saved") == shipped


def test_the_user_s_own_takes_its_place_only_when_finished(sample):
    assert is_trained(sample)
    talk = Dialogue(sample, "still-000", composer="cirplant")
    talk.say("make it blue")
    while not teach(sample, minutes=0):
        assert "for shipping" in open_composer("cirplant").description
    assert "20 written ones" in Dialogue.resume(sample, talk.id).composer.description
    shutil.rmtree(checkpoint_folder("sample"))
    assert "for shipping" in Dialogue.resume(sample, talk.id).composer.description


def test_other_words_than_it_was_trained_with_are_refused(sample, lender):
    weights = {
        name: values.clone() for name, values in load_file(lender / "model.safetensors").items()
    }
    weights["embeddings.word_embeddings.weight"][5] += 1
    save_file(weights, lender / "model.safetensors")
    with pytest.raises(CirplantError, match="not those that this CIRPLANT was trained with"):
        open_composer("cirplant")


def test_without_the_hub_only_choosing_it_fails(sample, tmp_path, hub):
    path = tmp_path / "shipped/cirplant.json"
    config = json.loads(path.read_text())
    config["borrowed_words"]["model"] = "someone/words"
    path.write_text(json.dumps(config))
    client = client_for(sample)
    assert "CIRPLANT" not in [composer.title for composer in client.service.composers.all()]
    view = begin(client, reference="still-000")
    refusal = act(client, view, "set", settings={"composer": "cirplant"})
    assert "needs someone/words from the Hugging Face Hub" in str(refusal)
    assert act(client, view, "say", text="blue")["settings"]["composer"] == "relative"


def test_another_encoder_s_sample_is_offered_training_instead():
    assert not is_trained(Collection.open("sample"))


def test_it_is_under_ten_megabytes():
    assert sum(path.stat().st_size for path in shipped_checkpoint().iterdir()) < 10**7


@pytest.mark.model
def test_the_shipped_one_needs_no_training_and_beats_the_blend_on_val(home, cli):
    sample = Collection.open("sample")
    assert "of the sample (train)" in checkpoint_config("sample", sample.encoder.space).training
    client = client_for(sample)
    assert not client.get("/api/collection").json()["trainable"]
    view = act(
        client, begin(client, reference="still-000"), "set", settings={"composer": "cirplant"}
    )
    assert view["settings"]["composer"] == "cirplant"

    both = ("--composer", "cirplant", "--composer", "blend")
    scores = json.loads(cli("evaluate", "sample", *both, "--json").out)
    assert scores["cirplant"]["recall_subset@1"] >= 70
    (comparison,) = scores["cirplant"]["comparisons"]
    for figure, margin in {"recall@1": 15, "recall_subset@1": 3}.items():
        least_lead, _ = comparison["figures"][figure]["interval"]
        assert least_lead > margin
    assert not list(home.glob("trained/*"))
