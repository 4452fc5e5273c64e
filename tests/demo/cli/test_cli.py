import json
import re
import shlex
import subprocess
import sys
from importlib.metadata import version

import pytest
import typer

from demo.cli import app
from tests.support.servers import ROOT

DOCS = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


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


@pytest.mark.parametrize("doc", DOCS, ids=lambda path: path.name)
def test_the_docs_use_real_commands_flags_and_links(doc):
    text = doc.read_text().replace("\\\n", " ")
    for line in re.findall(r"^cirplant (.*)", text, re.MULTILINE):
        command, words = typer.main.get_command(app), shlex.split(line, comments=True)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        flags = {flag for parameter in command.params for flag in parameter.opts}
        assert {word for word in words if word.startswith("-")} <= flags, line
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (doc.parent / link).exists(), link


@pytest.mark.slow
def test_the_python_page_s_examples_run():
    page, names = (ROOT / "docs/python.md").read_text(), {}
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(example, names)
    assert names["talk"].reference == names["hits"][0].id
    assert "Gallery" in {type(block).__name__ for block in names["app"].blocks.values()}
    assert names["study"].report().judgments == 1


def test_the_readme_s_front_matter_suits_spaces():
    front = (ROOT / "README.md").read_text().split("---")[1]
    fields = dict(line.split(": ", 1) for line in front.strip().splitlines())
    assert (fields["sdk"], fields["app_file"]) == ("gradio", "app.py")
    assert fields["sdk_version"].split(".")[0] == version("gradio").split(".")[0]
    assert re.fullmatch(r'"3\.12\.\d+"', fields["python_version"])
    assert len(fields["short_description"]) <= 60
