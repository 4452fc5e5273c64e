"""The parts of a Space's build that need no push: sharding, sizes, preloading, the database."""

import os
from collections import Counter
from pathlib import PurePosixPath
from types import SimpleNamespace

import pytest
from huggingface_hub import constants
from hypothesis import given
from hypothesis import strategies as st

from cirplant_core import CirplantError
from cirplant_core.encoders import DEFAULT_MODEL, LARGE_MODEL
from demo.hosting import build, hub_limits
from demo.hosting.push import unreachable_database_warning
from tests.demo.hosting.test_space_push import front_matter


@given(st.sets(st.lists(st.sampled_from("abcdefgh"), min_size=1, max_size=3).map("/".join)))
def test_sharding_keeps_every_name_apart_and_every_folder_small(monkeypatch, names):
    monkeypatch.setattr(hub_limits, "FOLDER_ENTRIES", 8)
    paths = [f"{name}.jpg" for name in sorted(names)]
    moved = list(map(PurePosixPath, hub_limits.shard_paths(paths)))
    entries = {each for path in moved for each in (path, *path.parents[:-1])}
    assert max(Counter(each.parent for each in entries).values(), default=0) < 8
    assert ["/".join(p for p in path.parts if "part-" not in p) for path in moved] == paths


def test_only_a_folder_past_the_hubs_limit_is_sharded():
    roomy, crowded = ([f"{n}/{m:05}.jpg" for m in range(n)] for n in (9_999, 10_001))
    moved = hub_limits.shard_paths(roomy + crowded)
    assert moved[:9_999] == roomy
    assert (moved[9_999], moved[-1]) == ("10001/part-1/00000.jpg", "10001/part-3/10000.jpg")


def test_a_model_over_a_gigabyte_is_named_as_the_cause(tmp_path):
    for name, size in {"model": 10**9 + 1, "collection": 2 * 10**9, ".git": 3 * 10**9}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "file").touch()
        os.truncate(tmp_path / name / "file", size)
    with pytest.raises(CirplantError, match=r"has 3,000 MB, of which 1,000 MB .* --model"):
        hub_limits.check_limits(tmp_path, None)


def test_only_models_that_are_open_to_all_are_preloaded(hub, tmp_path, monkeypatch):
    def models(name, looked=False):
        photos = SimpleNamespace(encoder=SimpleNamespace(name=name))
        contents = SimpleNamespace(
            collection=photos, composer=None, has_closer_look=looked, has_shipped_cirplant=False
        )
        return build.hub_models(contents)

    hub.models = {"me/open": {"gated": False}, "me/gated": {"gated": "manual"}}
    assert models(DEFAULT_MODEL, looked=True) == [DEFAULT_MODEL, LARGE_MODEL]
    assert models("me/open") == ["me/open"]
    assert models("me/gated") == models("me/private") == models(str(tmp_path)) == []

    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    cached = tmp_path / "models--me--open"
    for name in ("refs/main", "snapshots/abc/config.json", "snapshots/abc/model.safetensors"):
        (cached / name).parent.mkdir(parents=True, exist_ok=True)
        (cached / name).write_text("abc")
    listed = front_matter(build.space_card("x", ["me/open", "me/other"], False))["preload_from_hub"]
    assert listed == ["me/open config.json,model.safetensors", "me/other"]


@pytest.mark.parametrize(
    ("place", "cause"),
    [
        ("db.example.org/x", "none of the ports"),
        ("db.example.org:5432/x", "none of the ports"),
        ("localhost:443/x", "this machine"),
        ("192.168.1.9:443/x", "private network"),
        ("/x?host=/run/postgresql", "this machine"),
        ("db.example.org:443/x", None),
        ("db.example.org/x?port=8080", None),
    ],
)
def test_a_database_that_a_space_cannot_reach_is_warned_of(place, cause):
    warning = unreachable_database_warning(f"postgresql://ann:hunter2@{place}")
    assert (cause in warning and "hunter2" not in warning) if cause else warning is None
