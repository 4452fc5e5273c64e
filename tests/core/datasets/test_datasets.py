import csv
import io
import json
import os
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cirplant_core import CirplantError, Collection, Dialogue
from cirplant_core.datasets import open_dataset, sample_folder
from cirplant_core.storage import to_csv, unguard
from tests.support.fakes import make_cirr, write_json
from tools.sample.scenes import Scene, all_scenes


def edit(path, change):
    value = json.loads(path.read_text())
    change(value)
    write_json(path, value)


def test_a_cirr_folder_uses_its_own_ids_and_subsets(cirr):
    make_cirr(cirr, "test1", subsets=2, targets=False)
    val = Collection.open(cirr)
    test = Collection.open(cirr, split="test1")
    assert (len(val), len(test)) == (36, 12)
    assert sorted(val.subset_around("dev-2-4-img0")) == [f"dev-2-{n}-img0" for n in range(6)]
    assert {pair.target for pair in test.dataset.pairs} == {None}


def test_not_applicable_annotations_become_none(cirr):
    notes = {"0": "the cup", "1": "[c] None existed", "2": "[cr0] Nothing", "3": "darker"}
    write_json(
        cirr / "captions_ext/cap.ext.rc2.val.json", [{"pairid": 100, "caption_extend": notes}]
    )
    assert list(open_dataset(cirr).pairs[0].notes.values()) == ["the cup", None, None, "darker"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda entries: entries[2].pop("caption"), r"val.json, entry 3 \(pairid 102\), caption"),
        (lambda entries: entries[2].update(reference="x"), r"entry 3 .*'x' is not in split"),
        (lambda entries: entries[2].update(pairid=100), "entry 3 .*earlier entry"),
    ],
)
def test_a_malformed_entry_is_named(cirr, change, message):
    edit(cirr / "captions/cap.rc2.val.json", change)
    with pytest.raises(CirplantError, match=message):
        open_dataset(cirr)


def test_missing_files_and_images_are_named(cirr):
    elsewhere = (cirr / "img_raw").rename(cirr.parent / "elsewhere")
    with pytest.raises(CirplantError, match=r"dev-0-0-img0.*--images"):
        Collection.open(cirr)
    assert len(Collection.open(cirr, images=elsewhere)) == 36
    (cirr / "image_splits/split.rc2.val.json").unlink()
    with pytest.raises(CirplantError, match=r"split\.rc2\.val\.json"):
        open_dataset(cirr)


def test_annotations_cannot_point_outside_the_image_folder(cirr):
    edit(cirr / "image_splits/split.rc2.val.json", lambda paths: paths.update(x="../../a.png"))
    with pytest.raises(CirplantError, match="outside"):
        open_dataset(cirr)


def test_fashioniq_joins_its_captions_and_passes_over_blank_ones(tmp_path):
    entries = [
        {"candidate": "a", "target": "b", "captions": ["is red", " has  sleeves"]},
        {"candidate": "b", "target": "a", "captions": ["", "is blue"]},
    ]
    write_json(tmp_path / "captions/cap.dress.val.json", entries)
    write_json(tmp_path / "image_splits/split.dress.val.json", ["a", "b", "c"])
    pairs = open_dataset(tmp_path).pairs
    assert [(p.reference, p.sentence, p.category) for p in pairs] == [
        ("a", "is red and has sleeves", "dress"),
        ("b", "is blue", "dress"),
    ]


ROW = ("red/sea-0.png", "bleu, très bleu", "blue/sea-0.png")
CLEAN = 'reference,sentence,target\nred/sea-0.png,"bleu, très bleu",blue/sea-0.png\n'


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n") + ",,\r\n\r\n",
        CLEAN.replace("\n", "\r"),
        "sep=;\nReference ; Caption ; Target\nred\\sea-0.png ; bleu, très bleu ; ./blue/sea-0.png",
        "target\tsentence\treference\t\nblue/sea-0.png\tbleu,  très bleu\tred/sea-0.png\t\n",
    ],
)
def test_a_csv_reads_the_same_however_it_was_saved(folder, text):
    (folder / "pairs.csv").write_bytes(text.encode())
    assert [(p.reference, p.sentence, p.target) for p in open_dataset(folder).pairs] == [ROW]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.encode("cp1252"), "not UTF-8"),
        (CLEAN.replace('"', "").encode(), "line 2 has more cells"),
        (CLEAN.partition("\n")[2].encode(), "no header"),
        (CLEAN.replace('bleu",', "bleu,").encode() + b"a,b,c\n", "not closed"),
    ],
)
def test_an_ambiguous_csv_names_the_cause(folder, content, message):
    (folder / "pairs.csv").write_bytes(content)
    with pytest.raises(CirplantError, match=message):
        open_dataset(folder / "pairs.csv")


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "below", ["", "\n", "\ne,f,green\n", '\ne,f,"green, dark"\n', '\ne,f,"green\ng,h,red']
)
def test_an_unclosed_quote_in_the_last_column_is_refused_at_its_line(folder, below, newline):
    text = 'reference,target,sentence\na,b,"two\nlines"\nc,d,"blue' + below
    (folder / "pairs.csv").write_text(text, newline=newline)
    with pytest.raises(CirplantError, match="line 4: a quote is not closed"):
        open_dataset(folder)


def test_quotes_that_take_in_no_other_row_are_accepted(folder):
    rows = ['a;b;"two\nlines" ', 'a;b;"Stop" sign', 'a;b;a 12" record', 'a;b;red,"ish']
    (folder / "pairs.csv").write_text("\n".join(["reference;target;sentence", *rows]))
    sentences = [pair.sentence for pair in open_dataset(folder).pairs]
    assert sentences == ["two lines", "Stop sign", 'a 12" record', 'red,"ish']


@pytest.mark.slow
@pytest.mark.parametrize(
    "form",
    [
        *("a\n{}.png", "a\r{}.png", "a\r\n{}.png", "\n{}.png", "{}.png\n", " {}.png", "{}.png "),
        *("a\\{}.png", "c:{}.png", '={}, "a|b".png', os.fsdecode(b"caf\xe9 {}.png")),
    ],
    ids=ascii,
)
def test_a_worksheet_loads_back_whatever_the_files_are_called(folder, tmp_path, cli, form):
    for number, path in enumerate(sorted(folder.rglob("*.png"))):
        path.rename(folder / form.format(number))
    folder = folder.rename(tmp_path / "my\rphotos ")
    cli("subsets", folder, "--out", tmp_path / "out")
    table = tmp_path / "out/pairs.csv"
    header, *rows = csv.reader(io.StringIO(table.read_bytes().decode("utf-8-sig"), newline=""))
    table.write_bytes(to_csv(header, [[*map(unguard, [*r[:3], "so", *r[4:]])] for r in rows]))
    dataset = open_dataset(table)
    photos = Collection.open(folder)
    assert [len(pair.members) for pair in dataset.pairs] == [6] * len(rows)
    assert all(dataset.path(name) == photos.path(name) for name in dataset.images)


@given(st.text(alphabet="=+-@' \ta1", max_size=5))
def test_no_cell_is_a_formula_and_every_cell_comes_back(text):
    (cell, _) = list(csv.reader(to_csv(["a", "b"], [[text, 1]]).decode().splitlines()))[1]
    assert not cell.lstrip().startswith(("=", "+", "-", "@"))
    assert unguard(cell) == text


def test_mined_subsets_are_filled_in_and_loaded_back(folder, tmp_path, cli):
    cli("subsets", folder, "--out", tmp_path / "out")
    table = tmp_path / "out/pairs.csv"
    header, *rows = csv.reader(table.read_text("utf-8-sig").splitlines())
    assert set(Counter(row[0] for row in rows).values()) == {9}
    assert (tmp_path / "out/sheets/1.jpg").is_file()
    table.write_bytes(to_csv(header, [[*row[:3], "=so", *row[4:]] for row in rows[:9]] + rows[9:]))
    pairs = open_dataset(table).pairs
    assert {(p.sentence, p.subset, len(p.candidates)) for p in pairs} == {("=so", 1, 5)}
    assert "may hold your sentences" in cli("subsets", folder, "--out", table.parent, code=1).err


def test_an_exported_dialogue_s_turns_are_pairs(photos, tmp_path):
    talk = Dialogue(photos, "red/sea-0.png")
    talk.say("blue")
    talk.pick("blue/sea-0.png")
    talk.say("unfinished")
    dataset = open_dataset(write_json(tmp_path / "talk.json", talk.export()))
    (pair,) = dataset.pairs
    assert (pair.reference, pair.sentence, pair.target) == (ROW[0], "blue", ROW[2])
    assert dataset.path(pair.target).is_file()


def test_the_sample_is_small_dense_and_split_cleanly():
    train, val = (open_dataset("sample", split=split) for split in ("train", "val"))
    assert not set(train.images) & set(val.images)
    assert {*train.images, *val.images} == set(all_scenes())
    sizes = {path: path.stat().st_size for path in sample_folder().rglob("*.*")}
    cirplant = sum(size for path, size in sizes.items() if path.parent.name == "cirplant")
    parts = sum(size for path, size in sizes.items() if path.name.startswith("cirplant-parts"))
    assert 0 < cirplant < 10_000_000
    assert 0 < parts < 7_000_000
    assert sum(sizes.values()) - cirplant - parts < 8_000_000
    scenes = all_scenes()
    for pair in val.pairs:
        if "colour" in scenes[pair.reference].differences(scenes[pair.target]):
            assert scenes[pair.target].colour in pair.sentence


def test_the_samples_training_pairs_teach_every_kind_of_change():
    scenes = all_scenes()
    pairs = open_dataset("sample", split="train").pairs
    changes = [scenes[pair.reference].differences(scenes[pair.target]) for pair in pairs]
    for attribute in Scene._fields:
        assert sum(attribute in each for each in changes) > len(pairs) / 10, attribute
