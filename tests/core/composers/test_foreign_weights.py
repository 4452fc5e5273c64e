"""Foreign weights, on files built to the documented keys and shapes."""

import argparse
import json
import math
import os
import pickle
import shlex
import shutil
import sys
import types
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from cirplant_core import CirplantError
from cirplant_core.collection import Features, dataset_features
from cirplant_core.composers import foreign_weights, open_composer
from cirplant_core.datasets import open_dataset
from cirplant_core.encoders import open_encoder, resnet
from cirplant_core.index import VectorIndex
from cirplant_core.training import RECIPES
from cirplant_core.training.start import starting_point
from tests.support.fakes import make_cirr
from tests.support.servers import ROOT

pytestmark = pytest.mark.slow  # Each needs a BERT, and transformers takes seconds to import.
WIDTH = 2048


@pytest.fixture(autouse=True)
def tiny_tokenizer(bert, monkeypatch):
    monkeypatch.setattr(foreign_weights, "PAPER_BERT", str(bert))


def bert_weights(bert, layer_norm):
    torch.manual_seed(1)
    weights = {
        k: v + 0.05 * torch.randn_like(v) for k, v in load_file(bert / "model.safetensors").items()
    }
    weights["img_embedding.weight"] = torch.randn(64, WIDTH + 6) / 30
    weights["img_embedding.bias"] = torch.randn(64)
    if layer_norm:
        weights |= {"LayerNorm.weight": torch.rand(64), "LayerNorm.bias": torch.randn(64)}
    return weights


def save_lightning(path, weights, monkeypatch):
    """As Lightning 1.3 writes it: a Namespace, and callbacks keyed by a class that we lack."""
    module = "pytorch_lightning.callbacks.model_checkpoint"
    callback = type("ModelCheckpoint", (), {"__module__": module})
    state = {f"imageBert.bert.{key}": value for key, value in weights.items()}
    content = {
        "state_dict": state | {"normalization_layer.norm_s": torch.tensor([4.2])},
        "hyper_parameters": {"args": argparse.Namespace(lr=1e-5)},
        "callbacks": {callback: {"best_model_score": torch.tensor(0.4)}},
    }
    with monkeypatch.context() as patch:
        for name in ("pytorch_lightning", "pytorch_lightning.callbacks", module):
            patch.setitem(sys.modules, name, types.SimpleNamespace(ModelCheckpoint=callback))
        torch.save(content, path)
    return path


def plain_forward(weights, feature, tokens):
    """The published model in NumPy: text padded to 40, then the raw image token."""
    w = {key: value.double().numpy() for key, value in weights.items()}

    def linear(x, name):
        return x @ w[f"{name}.weight"].T + w[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-12)
        return x * w[f"{name}.weight"] + w[f"{name}.bias"]

    padded = tokens + [0] * (40 - len(tokens))
    x = (
        w["embeddings.word_embeddings.weight"][padded]
        + w["embeddings.position_embeddings.weight"][:40]
    )
    x = norm(x + w["embeddings.token_type_embeddings.weight"][0], "embeddings.LayerNorm")
    image = linear(np.pad(feature, (0, 6)), "img_embedding")
    image = norm(image, "LayerNorm") if "LayerNorm.weight" in w else image
    x = np.vstack([x, image])
    mask = -10000.0 * (np.array([*padded, 1]) == 0)
    for layer in ("encoder.layer.0", "encoder.layer.1"):
        q, k, v = (linear(x, f"{layer}.attention.self.{n}") for n in ("query", "key", "value"))
        attention = np.exp(q @ k.T / 8 + mask)
        mixed = linear(
            attention / attention.sum(1, keepdims=True) @ v, f"{layer}.attention.output.dense"
        )
        x = norm(x + mixed, f"{layer}.attention.output.LayerNorm")
        wide = linear(x, f"{layer}.intermediate.dense")
        wide = wide * (1 + np.vectorize(math.erf)(wide / math.sqrt(2))) / 2
        x = norm(x + linear(wide, f"{layer}.output.dense"), f"{layer}.output.LayerNorm")
    return x[-1] / np.linalg.norm(x[-1]), image / np.linalg.norm(image)


def resnet_features(space=None):
    matrix = np.random.default_rng(0).random((3, WIDTH), np.float32)
    return Features(
        "resnet152", space or open_encoder("resnet152").space, VectorIndex("abc", matrix)
    )


@pytest.mark.parametrize("layer_norm", [False, True])
def test_the_published_checkpoint_computes_what_the_authors_do(
    bert, tmp_path, monkeypatch, layer_norm
):
    weights = bert_weights(bert, layer_norm)
    features = resnet_features()
    published = open_composer(save_lightning(tmp_path / "a.ckpt", weights, monkeypatch))
    published.save(tmp_path / "saved")
    sentences = {"Make it RED": [2, 5, 6, 9, 3], "blue " * 50: [2, *[11] * 38, 3], " ": [2, 3]}
    raw = features.index.vectors("abc")
    for composer in (published, open_composer(tmp_path / "saved")):
        queries = composer.queries(features, raw, list(sentences))
        gallery = composer.gallery(features).vectors("abc")
        for number, tokens in enumerate(sentences.values()):
            query, candidate = plain_forward(weights, raw[number], tokens)
            assert np.allclose(queries[number], query, atol=1e-5)
            assert np.allclose(gallery[number], candidate, atol=1e-5)
        assert (composer.config.image_token, composer.config.distance) == ("raw", "squared")
    with pytest.raises(CirplantError, match="trained on the features 'resnet152'"):
        published.gallery(resnet_features("another"))


class Mischief:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_a_checkpoint_cannot_run_code(tmp_path):
    torch.save({"state_dict": Mischief(tmp_path / "ran")}, tmp_path / "a.ckpt")
    with pytest.raises(CirplantError, match="could run code"):
        open_composer(tmp_path / "a.ckpt")
    assert not (tmp_path / "ran").exists()


def test_a_checkpoint_that_lacks_a_tensor_is_refused(bert, tmp_path, monkeypatch):
    weights = bert_weights(bert, False)
    del weights["encoder.layer.1.output.dense.bias"]
    with pytest.raises(CirplantError, match=r"lacks a bert\.encoder\.layer\.1\.output"):
        open_composer(save_lightning(tmp_path / "a.ckpt", weights, monkeypatch))


def save_oscar(oscar, weights, bert):
    oscar.mkdir(parents=True)
    old_names = {
        "bert." + key.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): value
        for key, value in weights.items()
    }
    torch.save(old_names | {"cls.predictions.bias": torch.zeros(3)}, oscar / "pytorch_model.bin")
    (oscar / "vocab.txt").write_text((bert / "vocab.txt").read_text())
    config = (
        (bert / "config.json")
        .read_text()
        .replace('"model_type": "bert"', '"img_feature_dim": 2054')
    )
    (oscar / "config.json").write_text(config)
    return oscar


def test_an_oscar_folder_gives_its_text_layers_and_its_image_projection(bert, tmp_path):
    weights = bert_weights(bert, True)
    oscar = save_oscar(tmp_path / "ep_107", weights, bert)
    features = resnet_features()
    composer = starting_point(str(oscar), "cirplant", features, RECIPES["paper"]).composer
    assert "OSCAR (ep_107)" in composer.description
    raw = features.index.vectors("a")
    paper_query = composer.queries(features, raw, ["red"])
    composer.config.image_token = "raw"
    expected, _ = plain_forward(weights, raw[0], [2, 9, 3])
    assert np.allclose(composer.queries(features, raw, ["red"]), expected, atol=1e-5)
    assert not np.allclose(paper_query, expected, atol=1e-3)


def make_cirr_without_images(folder):
    """The annotations and the authors' features, which are all that can be had without asking."""
    for split in ("train", "val", "test1"):
        make_cirr(folder, split, targets=split != "test1")
    rng = np.random.default_rng(0)
    for image in sorted((folder / "img_raw").rglob("*.png")):
        feature = folder / "img_feat_res152" / image.parent.name / f"{image.stem}.pkl"
        feature.parent.mkdir(parents=True, exist_ok=True)
        feature.write_bytes(pickle.dumps(rng.random(WIDTH), 3))
    shutil.rmtree(folder / "img_raw")


def test_the_manual_s_commands_for_the_paper_run_on_stand_ins(bert, tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(RECIPES, "released", replace(RECIPES["released"], epochs=2))
    weights = bert_weights(bert, False)
    make_cirr_without_images(tmp_path / "data/cirr")
    save_lightning(tmp_path / "data/cirplant.ckpt", weights, monkeypatch)
    save_oscar(tmp_path / "data/base-vg-labels/ep_107_1192087", weights, bert)

    lines = (ROOT / "docs/paper.md").read_text().replace("\\\n", "").splitlines()
    commands = [line for line in lines if line.startswith(("cirplant evaluate", "cirplant train"))]
    authors, _, ours, _ = [cli(*shlex.split(command)[1:]) for command in commands]
    for ran in (authors, ours):
        assert {"recall@50", "recall_subset@3"} < set(json.loads(ran.out)["soft"])
    assert "OSCAR (ep_107_1192087)" in open_composer("runs/oscar").description
    assert {path.name for path in Path("answers").iterdir()} == {
        "recall.json",
        "recall_subset.json",
    }


@pytest.fixture
def pickled(cirr):
    dataset = open_dataset(cirr)
    (cirr / "img_feat_res152/dev").mkdir(parents=True)
    for number, name in enumerate(dataset.images):
        feature = np.random.default_rng(number).random(WIDTH)
        (cirr / f"img_feat_res152/dev/{name}.pkl").write_bytes(pickle.dumps(feature, 3))
    return dataset


def test_the_dataset_s_pickles_are_preferred_and_a_disagreement_is_told(
    pickled, monkeypatch, caplog
):
    def unlike(self, images):
        return np.eye(len(images), WIDTH)

    monkeypatch.setattr(resnet.ResNetEncoder, "encode_images", unlike)
    features = dataset_features(pickled, "resnet152")
    assert np.allclose(
        features.index.vectors(["dev-0-0-img0"]), np.random.default_rng(0).random(WIDTH)
    )
    assert "disagrees" in caplog.text
    assert features.encoder is None


@pytest.mark.parametrize("fault", ["missing", "zeros", "code"])
def test_a_bad_feature_is_an_error_and_never_zeros(pickled, tmp_path, fault):
    path = pickled.source / "img_feat_res152/dev/dev-1-1-img0.pkl"
    path.unlink()
    if fault != "missing":
        path.write_bytes(
            pickle.dumps(np.zeros(WIDTH) if fault == "zeros" else Mischief(tmp_path / "ran"))
        )
    with pytest.raises(CirplantError, match="dev-1-1-img0"):
        dataset_features(pickled, "pkl")
    assert not (tmp_path / "ran").exists()


def test_timm_s_resnet_layout_computes_what_timm_does():
    """A narrow ResNet under timm's names, against its forward pass written out."""
    functional = torch.nn.functional
    weights = {}
    torch.manual_seed(0)

    def conv_norm(x, conv, norm, out, size, stride=1):
        weights[f"{conv}.weight"] = torch.randn(out, x.shape[1], size, size) / (
            size * x.shape[1] ** 0.5
        )
        parts = {
            n: torch.rand(out) + 0.5 for n in ("running_mean", "running_var", "weight", "bias")
        }
        weights.update({f"{norm}.{name}": value for name, value in parts.items()})
        x = functional.conv2d(x, weights[f"{conv}.weight"], None, stride, size // 2)
        return functional.batch_norm(x, *parts.values())

    pixels = torch.randn(2, 3, 64, 64)
    x = functional.max_pool2d(conv_norm(pixels, "conv1", "bn1", 4, 7, 2).relu(), 3, 2, 1)
    for stage, depth in enumerate([1, 2, 3, 1], 1):
        for block in range(depth):
            at, width, stride = (
                f"layer{stage}.{block}.",
                2 << stage,
                2 if stage > 1 and not block else 1,
            )
            y = conv_norm(x, at + "conv1", at + "bn1", width, 1).relu()
            y = conv_norm(y, at + "conv2", at + "bn2", width, 3, stride).relu()
            y = conv_norm(y, at + "conv3", at + "bn3", 4 * width, 1)
            if not block:
                x = conv_norm(x, at + "downsample.0", at + "downsample.1", 4 * width, 1, stride)
            x = (x + y).relu()
    model = resnet.from_timm(weights | {"fc.bias": torch.zeros(3)}).eval()
    assert torch.allclose(model(pixels).pooler_output.flatten(1), x.mean((2, 3)), atol=1e-4)
