import json
import re
import subprocess
import sys

import pytest

from cirplant_core import Study
from tests.support.servers import ROOT


def test_index_counts_on_stdout_and_explains_on_stderr(folder, cli):
    (folder / "[red]empty.jpg").touch()
    ran = cli("index", folder)
    assert ran.out == "36 images, 36 newly encoded, 1 skipped.\n"
    assert "Skipped [red]empty.jpg: the file is empty" in ran.err


def test_search_takes_an_id_or_a_file_and_a_list_to_keep_within(folder, cli):
    by_id, by_file = (
        json.loads(cli("search", folder, "--image", image, "--text", "blue", "-k", 3, "--json").out)
        for image in ("red/sea-0.png", folder / "red/sea-0.png")
    )
    assert by_id == by_file
    assert [(set(hit), hit["id"][:5]) for hit in by_id] == [({"id", "score"}, "blue/")] * 3
    assert by_id[0]["id"].startswith("blue/sea")
    within = ["red/sea-1.png", "blue/snow-0.png", "green/sea-0.png"]
    lines = cli("search", folder, "--within", *within, "--text", "blue").out.splitlines()
    assert (len(lines), lines[0].split()[1]) == (3, within[1])


@pytest.mark.parametrize(
    "command",
    [
        "index nowhere",
        "index {folder} --split val",
        "search {folder}",
        "search {folder} --image nothing.png",
        "search {folder} --text two words",
        "search {folder} --text a --composer tirg",
        "subsets {folder} --out {folder}/inside",
        "evaluate {folder}",
        "evaluate sample --split nine",
        "train {folder} --out {folder}/../out",
        "study report nothing",
        "study pull nothing",
        "study create x --consent nowhere.txt",
        "serve --auth nocolon",
        "space {folder} --out {folder}/space",
    ],
)
def test_a_mistake_gets_one_message(folder, cli, command):
    ran = cli(*command.format(folder=folder).split(), code=1)
    assert (ran.out, ran.err.count("Error: ")) == ("", 1)


@pytest.mark.parametrize(
    ("file", "flags", "format"),
    [
        ("votes.json", [], "server"),
        ("answers.JSONL", [], "jsonl"),
        ("answers.csv", [], "csv"),
        ("answers.txt", [], "csv"),
        ("answers.json", ["--format", "csv"], "csv"),
    ],
)
def test_an_export_s_format_follows_the_file_unless_named(cirr, cli, tmp_path, file, flags, format):
    study = Study.create("pilot", dataset=cirr, pairs=1, checks=0)
    trial = study.next_trial("ann")
    study.record("ann", trial.pair_id, trial.candidates[0])
    cli("study", "export", "pilot", "--out", tmp_path / file, *flags)
    expected = cli("study", "export", "pilot", "--format", format).out
    assert (tmp_path / file).read_bytes().decode() == expected


def test_search_s_usage_names_what_it_takes(cli):
    usage = " ".join(cli("search", "--help").out.split())
    assert "FOLDER" in usage.partition("Search once")[0]
    assert "--within ID ID ..." in usage


@pytest.mark.slow
def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "demo", "train", "--help"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    assert "--recipe" in done.stdout
    assert not re.search(r"\| +(torch|gradio|transformers|faiss)$", done.stderr, re.MULTILINE)
