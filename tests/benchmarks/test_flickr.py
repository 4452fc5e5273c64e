"""Building the benchmarks' folder, from a generated stand-in for Flickr8k."""

import csv
import hashlib
import json
import random
import shutil

import pytest
from PIL import Image

from benchmarks.flickr import Flickr
from benchmarks.flickr.__main__ import SENTENCE_FILES, main
from benchmarks.flickr.hunts import cut_phrases
from tests.support import fakes

WHO = [
    "A brown dog",
    "Two girls",
    "A well-dressed man",
    "The cyclist",
    "Some geese",
    "A boy 's cat",
]
DOING = ["is running fast", "are sitting down", 'holds a " stop " sign', "waves , smiling", "jumps"]
WHERE = ["in the snow", "on wet grass", "next to a wall", "under old trees", "with red hats"]
WHERE += ["across a river", "behind the fence", "at night", "while people watch", "near boats"]


def stand_in_captions(photos=40):
    rng = random.Random(0)
    captions = {}
    for number in range(photos):
        own = [f"{rng.choice(WHO)} {rng.choice(DOING)} {rng.choice(WHERE)} ." for _ in range(5)]
        captions[f"{1000 + number}_{number:010x}.jpg"] = own
    return captions


def write_photos(folder, names):
    folder.mkdir(parents=True)
    for number, name in enumerate(names):
        photo = fakes.scene(fakes.GREY, seed=number, size=(50, 38))
        photo.convert("L" if number % 7 == 0 else "RGB").save(folder / name)


def write_original(folder, captions):
    """As the two archives unpack, with their shadow folder and their caption of no photo."""
    write_photos(folder / "Flickr8k_Dataset/Flicker8k_Dataset", captions)
    shadow = folder / "Flickr8k_Dataset/__MACOSX/Flicker8k_Dataset"
    shadow.mkdir(parents=True)
    (shadow / "._1000_0000000000.jpg").write_bytes(b"\0")
    lines = ["2258277193_586949ec62.jpg.1#0\tnothing at all"]
    for name, own in captions.items():
        lines += [f"{name}#{number}\t{caption}" for number, caption in enumerate(own)]
    (folder / "Flickr8k_text").mkdir()
    (folder / "Flickr8k_text/Flickr8k.token.txt").write_text("\n".join(lines) + "\n")
    return folder


def write_kaggle(folder, captions):
    write_photos(folder / "Images", captions)
    with (folder / "captions.txt").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["image", "caption"])
        for name, own in captions.items():
            writer.writerows([name, caption] for caption in own)
    return folder


@pytest.fixture
def original(tmp_path):
    return write_original(tmp_path / "original", stand_in_captions())


@pytest.fixture
def kaggle(tmp_path):
    return write_kaggle(tmp_path / "kaggle", stand_in_captions())


def build(download, out, *flags):
    main([str(download), str(out), *flags])
    return out


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


def test_the_half_and_its_dialogues_never_change(original, tmp_path):
    out = build(original, tmp_path / "out")
    flickr = Flickr(out)
    assert len(flickr.captions) == 19
    assert flickr.captions.items() <= stand_in_captions().items()
    assert {path.name for path in flickr.images.iterdir()} == flickr.captions.keys()
    digest = hashlib.sha256((out / "dialogues.json").read_bytes()).hexdigest()
    assert digest == "64943f9c43762dceda26c7d8b3ec7e04429b6487782fbe76e1b54a60650c69b5"


def test_both_downloads_give_the_same_folder(original, kaggle, tmp_path):
    assert contents(build(original, tmp_path / "one")) == contents(build(kaggle, tmp_path / "two"))


def test_a_detour_is_a_far_hunt_after_two_turns_towards_another_photo(kaggle, tmp_path):
    hunts = Flickr(build(kaggle, tmp_path / "out")).held_out_hunts()
    assert hunts["near"] and hunts["far"]
    for far, detour in zip(hunts["far"], hunts["detour"], strict=True):
        assert detour.turns[2:] == far.turns
        assert far.goal not in {far.start, detour.turns[0].wants, detour.turns[1].wants}


def test_phrases_keep_their_prepositions_and_drop_their_connectives():
    phrases = cut_phrases("A well-fed dog is running fast next to a wall and barks .")
    assert phrases == ["a well-fed dog", "running fast", "next to a wall"]


def test_the_labelled_sentences_come_along_in_two_halves(kaggle, tmp_path):
    flickr = Flickr(build(kaggle, tmp_path / "out"))
    assert all((flickr.folder / name).is_file() for name in SENTENCE_FILES)
    for half in ("fitted", "held out"):
        assert sum(map(len, flickr.subsets("terse.csv", half))) == 300
        assert sum(map(len, flickr.subsets("changes.csv", half))) == 600
        assert len(flickr.approaches(half)) == 150


def test_photos_keep_their_size_unless_a_side_is_given(kaggle, tmp_path):
    for flags, size in [([], (50, 38)), (["--side", "24"], (24, 24))]:
        out = build(kaggle, tmp_path / "out", *flags)
        assert {Image.open(path).size for path in (out / "images").iterdir()} == {size}


def test_other_dialogues_than_the_published_are_reported(kaggle, tmp_path, capsys):
    build(kaggle, tmp_path / "out")
    assert "dialogues differ" in capsys.readouterr().err


def test_archives_that_are_still_packed_are_named(tmp_path):
    (tmp_path / "archive.zip").touch()
    with pytest.raises(SystemExit, match=r"Unpack archive\.zip there first"):
        build(tmp_path, tmp_path / "out")
    with pytest.raises(SystemExit, match="is not a folder"):
        build(tmp_path / "archive.zip", tmp_path / "out")


def test_captions_without_photos_are_refused(kaggle, tmp_path):
    shutil.rmtree(kaggle / "Images")
    with pytest.raises(SystemExit, match="has no photos of Flickr8k"):
        build(kaggle, tmp_path / "out")


def test_a_missing_or_broken_photo_is_named(kaggle, tmp_path):
    name = next(iter(json.loads((build(kaggle, tmp_path / "out") / "captions.json").read_text())))
    (kaggle / "Images" / name).write_text("not a photo")
    with pytest.raises(SystemExit, match=f"{name} cannot be read"):
        build(kaggle, tmp_path / "again")
    with pytest.raises(SystemExit, match=r"python -m benchmarks\.flickr"):
        Flickr(tmp_path / "again")
    (kaggle / "Images" / name).unlink()
    with pytest.raises(SystemExit, match=f"lacks 1 of .* such as {name}"):
        build(kaggle, tmp_path / "again")


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("captions.txt", b"image_name|caption_number|caption_text\n", "does not start with"),
        ("captions.txt", b"image,caption\n1.jpg\n", "Line 2 of"),
        ("captions.txt", b"image,caption\n", "too few photos"),
        ("captions.txt", b"image,caption\nImages/1.jpg,A dog\n", "where a file name belongs"),
        ("captions.txt", b"\xff\xfe", "not UTF-8"),
        ("Flickr8k.token.txt", b"1.jpg#0\tA dog\n<html>\n", "Line 2 of"),
    ],
)
def test_other_caption_files_are_refused(tmp_path, file, text, message):
    (tmp_path / file).write_bytes(text)
    with pytest.raises(SystemExit, match=message):
        build(tmp_path, tmp_path / "out")


def test_neither_the_download_nor_other_photos_are_overwritten(kaggle, folder):
    (kaggle / "Images").rename(kaggle / "images")
    before = contents(kaggle)
    with pytest.raises(SystemExit, match="would overwrite Flickr8k"):
        build(kaggle, kaggle)
    assert contents(kaggle) == before
    (folder / "red").rename(folder / "images")
    with pytest.raises(SystemExit, match="holds other files"):
        build(kaggle, folder)
