"""The graph that merges a vision transformer's tokens, on made-up ones."""

import numpy as np
import pytest

pytest.importorskip("cirplant_core.encoders.fast_path.engine", reason="It needs x86-64.")
from cirplant_core.encoders.fast_path import attention
from cirplant_core.encoders.fast_path.attention import Tokens, attend, attend_and_tally
from cirplant_core.encoders.fast_path.engine import ops, ov

WIDTH = 128


def evaluate(values, build):
    x = ops.parameter(values.shape, np.float32)
    graph = ov.Model(list(build(x))[:3], [x])
    model = ov.Core().compile_model(graph, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    return [each[0] for each in model(values).to_tuple()]


def merge(tokens, count):
    x = tokens.values
    return attention.merge(tokens, [x], attend_and_tally(tokens, x, x, x).received, count)


def clusters(seed, sizes, scatter):
    rng = np.random.default_rng(seed)
    members = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    values = rng.normal(size=(len(sizes), WIDTH))[members]
    values += rng.normal(size=values.shape) * scatter
    return values[None].astype(np.float32) * 0.4, members


@pytest.mark.parametrize("seed", range(3))
def test_alike_tokens_become_their_mean_however_many_merges_it_takes(seed):
    values, members = clusters(seed, sizes := [1, 2, 3, 5, 9], scatter=0.1)
    means, patches, spread = evaluate(values, lambda x: merge(merge(Tokens(x), 11), 5))
    order = np.argsort(patches[:, 0])
    groups = [values[0, members == number] for number in range(5)]
    assert patches[order, 0] == pytest.approx(sizes)
    assert np.allclose(means[order], [group.mean(axis=0) for group in groups], atol=1e-5)
    assert np.allclose(spread[order, 0], [group.var(axis=0).mean() for group in groups], atol=1e-5)


def test_attention_is_unchanged_by_merging_copies():
    values, _ = clusters(0, [1, 4, 7], scatter=1e-3)

    def before_and_after(x):
        fewer = merge(Tokens(x), 3)
        after = attend(x, fewer.values, fewer.values, bias=fewer.attention_bias())
        return attend(x, x, x), after

    assert np.allclose(*evaluate(values, before_and_after), atol=1e-2)


def test_a_blank_picture_s_equal_tokens_give_finite_ones():
    values = np.ones((1, 12, WIDTH), np.float32)
    means, patches, spread = evaluate(values, lambda x: merge(merge(Tokens(x), 8), 4))
    assert np.isfinite(means).all() and np.isfinite(spread).all()
    assert patches.sum() == pytest.approx(12, abs=1e-3)


def test_each_patch_is_followed_through_the_merges():
    values, members = clusters(0, [1, 2, 3, 5, 9], scatter=0.1)

    def owners(x):
        return [ops.unsqueeze(merge(merge(Tokens(x), 11), 5).token_of_patch, np.array([0]))]

    (token_of_patch,) = evaluate(values, owners)
    assert len(set(token_of_patch)) == len(set(zip(token_of_patch, members, strict=True))) == 5
