"""Composers from outside."""

import json
import re
import sys

import numpy as np
import pytest

from cirplant_core import CirplantError, Collection, Composer, Dialogue, Searcher, Study
from tests.core.dialogue.test_dialogue import START, after_a_poor_pick, ids, kinds, share, sparse  # noqa: F401
from tests.core.study.test_study import judge
from tests.support.fakes import COLOURS, scene
from tests.support.servers import ROOT
from tests.support.web import act, begin, client_for

EXAMPLES = re.findall(r"```python\n(.*?)```", (ROOT / "docs/composers.md").read_text(), re.DOTALL)


class Same(Composer):
    def compose(self, references, sentences):
        return references


class Adding(Composer):
    takes_words_alone = True

    def __init__(self):
        self.share = 3

    def compose(self, references, sentences):
        return references + self.share * self.encode_texts(sentences)


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return lambda name, text: (tmp_path / name).write_text(text)


def test_returning_the_references_is_image_only(photos, cirr, cli):
    search = [Searcher(photos, each).search(START, "blue") for each in (Same(), "image-only")]
    assert search[0] == search[1]
    flags = ("--composer", f"{__name__}:Same", "--composer", "image-only", "--json")
    ours, theirs = json.loads(cli("evaluate", cirr, *flags).out).values()
    assert ours == theirs


def test_the_manual_s_example_searches_is_scored_and_stands_beside_people(cirr, folder, cli, write):
    write("mine.py", EXAMPLES[0])
    mine = ("--composer", "mine.py:WordsFirst")
    assert (
        "blue/sea" in cli("search", folder, "--image", START, "--text", "blue", "-k", 1, *mine).out
    )
    assert json.loads(cli("evaluate", cirr, *mine, "--json").out)["recall_subset@1"] > 60
    judge(Study.create("pilot", dataset=cirr, pairs=6, checks=0), "p")
    report = json.loads(cli("study", "report", "pilot", *mine, "--json").out)
    assert report["composers"]["mine.py:WordsFirst"] >= 50


def test_the_manual_s_tower_and_reranker_run(folder, cirr, cli, write):
    write("by_colour.py", EXAMPLES[1])
    mine = ("--composer", "by_colour:ByColour")
    for text, place in (("darker", "night"), ("lighter", "snow")):
        assert place in cli("search", folder, "--image", START, "--text", text, "-k", 1, *mine).out
    cli("evaluate", cirr, *mine)


def test_it_gets_memory_pinning_and_compare(sparse):  # noqa: F811
    remembering, forgetting = (
        after_a_poor_pick(sparse, "blue", composer=Adding(), memory=on) for on in (True, False)
    )
    assert share(remembering.say("night"), "blue") > 0.6 > share(forgetting.say("night"), "blue")
    client = client_for(sparse, composers=[Adding()])
    view = act(client, begin(client, "red/snow-0.png"), "around", text="red/snow-0.png")
    (standing,) = act(client, view, "say", text="blue")["standings"]
    assert (standing["title"], len(standing["ranks"])) == ("Adding", 5)


class Reds(Same):
    tower, encoded = "reds", 0

    def encode_images(self, images):
        self.encoded += len(images)
        return [np.asarray(image.resize((1, 2)))[0, 0] - 127.5 for image in images]


def test_a_tower_s_vectors_are_cached_by_name_and_version_and_follow_the_folder(folder, photos):
    first, again, newer = Reds(), Reds(), Reds()
    newer.tower_version = 2
    for composer in (first, again, newer):
        hits = Searcher(Collection.open(folder), composer).search(START, k=8)
        assert {hit.id[:4] for hit in hits} == {"red/"}
    assert (first.encoded, again.encoded, newer.encoded) == (36, 0, 36)
    searcher = Searcher(photos, again)
    assert kinds(searcher.search(scene(COLOURS["blue"]), k=1)) < {
        "blue/sea",
        "blue/snow",
        "blue/night",
    }
    scene(COLOURS["red"], seed=5).save(folder / "new.png")
    (folder / "red/sea-1.png").unlink()
    Collection.open(folder)
    assert set(ids(searcher.search(START, k=99))) == set(photos.ids) - {START}
    assert ("new.png" in photos, again.encoded) == (True, 2)


def test_a_reranker_orders_its_shortlist_and_the_rest_follow(photos):
    class Backwards(Same):
        rerank_depth = 5

        def rerank(self, reference, sentence, candidates):
            assert (reference.size, sentence) == ((64, 64), "blue")
            return np.arange(len(candidates)) - 100

    plain = ids(Searcher(photos, Same()).search(START, "blue"))
    talk = Dialogue(photos, START, composer=Backwards())
    hits = talk.say("blue", k=3) + talk.more(k=9)
    assert ids(hits) == plain[:5][::-1] + plain[5:]
    assert hits == sorted(hits, key=lambda hit: -hit.score)


def fail(*arguments):
    raise KeyError("oops")


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"compose": fail}, r"Odd\.compose raised KeyError at test_composers.py, line \d+: 'oops'"),
        (
            {"compose": lambda _, r, s: r[0]},
            r"Odd\.compose returned the shape \[48\]. Return \[1, 48",
        ),
        ({"compose": lambda _, r, s: r[:, :9]}, r"Odd\.compose returned the shape \[1, 9\]"),
        ({"compose": lambda _, r, s: r * np.nan}, r"Odd\.compose returned NaN"),
        ({"compose": lambda _, r, s: r * 0}, r"Odd\.compose returned a vector of zeros"),
        ({"compose": lambda _, r, s: None}, r"Odd\.compose returned NoneType"),
        ({"compose": lambda _, r, s: [[1], [1, 2]]}, r"Odd\.compose returned list"),
        ({"compose": Composer.compose}, r"Odd\.compose raised NotImplementedError"),
        ({"rerank": fail}, r"Odd\.rerank raised KeyError"),
        ({"rerank": lambda *_: [1.0]}, r"Odd\.rerank returned the shape \[1\]. Return \[24\]"),
        ({"encode_images": fail, "tower": "t"}, r"Odd\.encode_images raised KeyError"),
        (
            {"encode_images": lambda *_: [[1]], "tower": "t"},
            r"Odd\.encode_images returned the shape",
        ),
        ({"encode_images": fail}, r"Odd\.encode_images needs a name"),
    ],
)
def test_a_fault_names_the_class_and_the_method_and_changes_nothing(photos, members, message):
    talk = Dialogue(photos, START, composer=type("Odd", (Same,), members)())
    with pytest.raises(CirplantError, match=message):
        talk.say("blue")
    assert (
        Dialogue.resume(photos, talk.id, composer="blend").export()["turns"][0]["sentence"] is None
    )


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("absent.py:Mine", "no file absent.py"),
        ("absent.module:Mine", "No module named 'absent'"),
        ("broken.py:Mine", "ZeroDivisionError at broken.py, line 1"),
        ("mine.py:Typo", "it has: WordsFirst"),
        ("mine.py", "it has: WordsFirst"),
        ("json:JSONDecoder", "does not name a subclass"),
    ],
)
def test_a_wrong_name_gets_one_message(folder, cli, write, name, message):
    write("broken.py", "1 / 0")
    write("mine.py", EXAMPLES[0])
    assert message in cli("search", folder, "--text", "a", "--composer", name, code=1).err


@pytest.mark.parametrize("name", ["trap.py:Trap", "trap:Trap"])
def test_no_visitor_link_or_stored_dialogue_makes_us_import(photos, tmp_path, write, name):
    write("trap.py", "open('sprung', 'w').close()")
    sys.path.append(str(tmp_path))
    named = Same()
    named.name = name
    stored = Dialogue(photos, START, composer=named).id
    with pytest.raises(CirplantError, match="never imported"):
        Dialogue.resume(photos, stored)
    client = client_for(photos)
    view = client.get(f"/api/dialogues/{stored}", params={"beside": name}).json()
    assert (view["settings"]["composer"], view["count"]) == ("relative", 12)
    assert "not on offer, so Relative" in view["notices"][0]
    assert "not on offer" in act(client, view, "set", settings={"composer": name})["error"]
    assert "not on offer" in client.post("/api/dialogues", json={"composer": name}).text
    assert not (tmp_path / "sprung").exists()
