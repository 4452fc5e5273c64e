"""Training as the authors' released code does."""

import json
import random
from dataclasses import replace

import numpy as np
import pytest
import torch

from cirplant_core.collection import dataset_features
from cirplant_core.composers.config import FeatureSource, ModelConfig
from cirplant_core.composers.networks import build
from cirplant_core.datasets import open_dataset
from cirplant_core.training import RECIPES, Plan, train
from cirplant_core.training.examples import Examples
from cirplant_core.training.losses import six_triplets
from cirplant_core.training.optimiser import Optimiser
from tests.support.fakes import make_cirr

pytestmark = pytest.mark.slow


def softplus(value):
    return np.logaddexp(0, value)


def test_the_loss_and_its_halved_gradient_by_hand():
    """On a line. The second query has no positive, so it serves only as a negative."""
    queries = torch.tensor([[0.0], [3.0]], requires_grad=True)
    targets = torch.tensor([[9.0], [1.0]])
    positives = [torch.tensor([[2.0]]), torch.zeros(0, 1)]
    loss = six_triplets(queries, targets, positives)
    assert loss.item() == pytest.approx((softplus(4 - 9) + softplus(4 - 1)) / 2)
    loss.backward()
    from_query, from_target = (1 / (1 + np.exp(-gap)) for gap in (4 - 9, 4 - 1))
    true = [(from_query * 2 * (3 - 2) + from_target * 2 * (1 - 2)) / 2, from_query * -2 * 3 / 2]
    assert (2 * queries.grad[:, 0]).tolist() == pytest.approx(true, rel=1e-5)


def test_a_query_meets_six_of_the_other_rows_queries_and_targets():
    torch.manual_seed(0)
    met = set()
    for _ in range(20):
        points = torch.rand(16, 2, requires_grad=True)
        positives = [torch.rand(1, 2), *[torch.zeros(0, 2)] * 7]
        six_triplets(points[:8], points[8:], positives).backward()
        negatives = set(points.grad.any(dim=1).nonzero()[:, 0].tolist()) - {0}
        assert len(negatives) == 6
        met |= negatives
    assert met == set(range(16)) - {0, 8}


def test_a_batch_without_a_positive_teaches_nothing():
    points = torch.rand(2, 2, requires_grad=True)
    six_triplets(points, points, [torch.zeros(0, 2)] * 2).backward()
    assert not points.grad.any()


def test_positives_are_the_subset_s_members_marked_as_the_same_image(cirr):
    dataset = open_dataset(cirr, split="val")
    first, *others = dataset.pairs
    names = sorted(dataset.images)
    twin, near = names[2:4]
    marks = {first.target: 1.0, twin: 1.0, near: 0.5, first.reference: 1.0, names[-1]: 1.0}
    pairs = [
        replace(first, soft_targets=marks),
        replace(first, soft_targets={first.reference: 1.0}),
        replace(first, soft_targets={}, members=()),
    ]
    positives = Examples([*pairs, *others], dataset_features(dataset), "cpu").positives[:3]
    found = [{names[place] for place in each} for each in positives]
    assert found == [{first.target, twin}, set(), {first.target}]


def test_an_epoch_draws_a_pair_for_each_image_with_replacement(cirr):
    dataset = open_dataset(cirr, split="val")
    pairs = [replace(pair, category=("dress", "shirt")[pair.id % 2]) for pair in dataset.pairs]
    batches = Examples(pairs, dataset_features(dataset), "cpu").drawn_batches(16, random.Random(0))
    assert [len(batch) for batch in batches] == [16] * (len(dataset.images) // 16)
    assert any(len(set(batch)) < 16 for batch in batches)
    assert all(len({pairs[row].category for row in batch}) == 1 for batch in batches)


def test_the_rate_falls_by_one_batch_s_worth_an_epoch():
    features = FeatureSource(name="", space="", width=2)
    network = build(
        ModelConfig(architecture="image-only", bert={}, features=features, initialisation="")
    )
    recipe = replace(RECIPES["released"], epochs=2, head_rate=1.0, weight_decay=0)
    stepper = Optimiser(network, recipe, 3, pretrained=True)
    weights = [network.scale.item()]
    for _ in range(6):
        stepper.step(network.scale.sum)  # Under a constant gradient, Adam moves by its rate.
        weights.append(network.scale.item())
    assert -6 * np.diff(weights) == pytest.approx([6, 6, 6, 5, 5, 5], rel=1e-4)


def test_it_learns_at_a_rate_that_suits_a_tiny_bert(cirr, bert, tmp_path):
    pairs = open_dataset(make_cirr(cirr, "train", subsets=100), split="train")
    rates = dict.fromkeys(("bert_rate", "head_rate", "projection_rate"), 2e-3)
    plan = Plan(replace(RECIPES["released"], epochs=7, **rates), init=str(bert))
    history = train(pairs, dataset_features(pairs), tmp_path / "run", plan)
    assert history[-1]["recall_subset@1"] > 60


def test_its_checkpoint_is_the_authors_variant_and_best_is_by_soft_score(cirr, bert, tmp_path, cli):
    captions = cirr / "captions/cap.rc2.val.json"
    entries = json.loads(captions.read_text())
    for entry in entries:  # Now any answer from the subset earns half.
        entry["target_soft"] = (
            dict.fromkeys(entry["img_set"]["members"], 0.5) | entry["target_soft"]
        )
    captions.write_text(json.dumps(entries))
    given = ("--split", "val", "--init", bert, "--epochs", 2, "--out", tmp_path / "run")
    cli("train", cirr, "--recipe", "released", *given)
    config = json.loads((tmp_path / "run/best/cirplant.json").read_text())
    variant = [config[key] for key in ("image_token", "distance", "readout", "centre_features")]
    assert variant == ["raw", "squared", "image-token", False]
    last = json.loads((tmp_path / "run/history.json").read_text())[-1]
    assert last["score"] == pytest.approx(50 + last["recall_subset@1"] / 2)
