"""How the pages' scripts are arranged. These tests read the files and need no browser."""

import re
from graphlib import TopologicalSorter

import pytest

from tests.support.servers import ROOT

UI = ROOT / "demo/ui"
SEARCH = UI / "search"
SEARCH_LAYERS = ["host", "model", "widgets", "panels", "tabs"]
IMPORT = re.compile(r'^import\s(?:[^;]*?\sfrom\s)?"([^"]+)";', re.MULTILINE)


def code_of(script):
    return re.sub(r"(^|\s)//.*", "", script.read_text("utf-8"))


def imports_of(script):
    return [(script.parent / name).resolve() for name in IMPORT.findall(code_of(script))]


def modules_of(entry):
    """Maps each module that a page loads to the round of requests in which it is fetched."""
    rounds = {entry: 1}
    queue = [entry]
    for script in queue:
        for imported in imports_of(script):
            if imported not in rounds:
                rounds[imported] = rounds[script] + 1
                queue.append(imported)
    return rounds


def test_no_scripts_import_one_another_in_a_cycle():
    graph = {script: imports_of(script) for script in UI.rglob("*.js")}
    assert any(graph.values())
    TopologicalSorter(graph).prepare()


def test_each_folder_of_the_search_page_imports_only_from_earlier_ones():
    for place, layer in enumerate(SEARCH_LAYERS):
        allowed = {"common", *SEARCH_LAYERS[: place + 1]}
        for script in (SEARCH / layer).glob("*.js"):
            assert {imported.parent.name for imported in imports_of(script)} <= allowed, script


def test_the_search_page_loads_all_its_modules_in_three_rounds():
    """A browser learns of a module only from one that imports it, so each round is a wait."""
    rounds = modules_of(SEARCH / "search.js")
    assert set(SEARCH.rglob("*.js")) <= set(rounds)
    assert max(rounds.values()) <= 3


@pytest.mark.parametrize(
    ("pattern", "owners"),
    [
        (r"(?<![.\w])fetch\(", {"net.js"}),
        (r"api/|net\.js", {"server.js"}),
        (r"(?<![.\w])(location|history)\.|popstate", {"home.js"}),
        (r"localStorage|sessionStorage", {"storage.js"}),
    ],
    ids=["requests", "routes", "address", "storage"],
)
def test_the_search_page_reaches_the_outside_through_one_module_each(pattern, owners):
    scripts = modules_of(SEARCH / "search.js")
    assert {script.name for script in scripts if re.search(pattern, code_of(script))} == owners
