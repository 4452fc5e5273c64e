"""The shortlist, paths for a pipe, duplicates, and the tools for an assistant."""

import io
import json
import os
import shutil
import subprocess
import zipfile
from concurrent.futures import ThreadPoolExecutor

import anyio
import numpy as np
import pytest
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from PIL import Image

from cirplant_core import Collection
from tests.support.assistant import answer_of
from tests.support.library import make_library, put
from tests.support.postgres import on_both_databases
from tests.support.servers import FAKE_CLI, ROOT, VISITOR
from tests.support.web import client_for, id_for


def star(client, name, starred=True, **options):
    starring = {"id": id_for(client, name), "starred": starred}
    return client.post("/api/shortlist", json=starring, **options)


def starred(client, **options):
    return [each["id"] for each in client.get("/api/shortlist", **options).json()["tiles"]]


def unzipped(client, **query):
    archive = zipfile.ZipFile(io.BytesIO(client.get("/api/shortlist/zip", params=query).content))
    return {name: archive.read(name) for name in archive.namelist()}


@on_both_databases
def test_stars_survive_a_restart_a_rename_and_another_folder(library, tmp_path):
    client = client_for(library)
    for name in ("rome.jpg", "nice.jpg", "nice.jpg", "orange.jpg"):
        star(client, name)
    star(client, "orange.jpg", False)
    (library.root / "rome.jpg").rename(library.root / "roma.jpg")
    again = client_for(Collection.open([library.root, put(tmp_path / "more/x.jpg").parent]))
    assert starred(again) == ["library/roma.jpg", "library/nice.jpg"]
    assert again.get("/api/shortlist").json()["tiles"][0]["path"] == str(library.root / "roma.jpg")


def test_the_zip_has_the_originals_with_their_raw_files_and_names_what_it_lacks(library):
    client, root = client_for(library), library.root
    for name in ("paris/tower.jpg", "rome.jpg", "nice.jpg"):
        star(client, name)
    (root / "paris/tower.CR3").write_bytes(b"sensor")
    (root / "nice.jpg").unlink()
    library.refresh()
    put(root / "rome.jpg", "yellow")
    assert unzipped(client) == {
        "paris/tower.jpg": (root / "paris/tower.jpg").read_bytes(),
        "paris/tower.CR3": b"sensor",
        "left-out.txt": b"nice.jpg has gone.\nrome.jpg has changed or gone.\n",
    }
    assert client.delete("/api/shortlist/missing").json()["missing"] == []


@on_both_databases
def test_in_public_each_visitor_has_a_limited_shortlist_of_copies_without_metadata(library):
    client = client_for(library, public=True, per_visitor=1)
    assert "path" not in star(client, "rome.jpg").raise_for_status().json()
    assert star(client, "nice.jpg").status_code == 429
    assert starred(client, headers={"x-visitor": "b" * 24}) == []
    star(client_for(library), "nice.jpg")
    assert client.get("/api/shortlist/zip").status_code == 403
    (copy,) = unzipped(client, visitor=VISITOR["x-visitor"]).values()
    assert not Image.open(io.BytesIO(copy)).getexif()


@pytest.mark.slow
def test_paths_reach_a_pipe_byte_for_byte(tmp_path):
    names = [b"caf\xe9.jpg", b"two\nlines.jpg", "ü space.jpg".encode()]
    paths = [put(tmp_path / "p" / "x.jpg").rename(tmp_path / "p" / os.fsdecode(n)) for n in names]
    command = [*FAKE_CLI, "search", tmp_path / "p", "--text", "red", "--paths", "-0"]
    printed = subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stdout
    assert sorted(printed.split(b"\0")) == sorted([b"", *map(os.fsencode, paths)])


def test_a_line_break_in_a_path_needs_the_null_flag(tmp_path, cli):
    put(tmp_path / "p/two\nlines.jpg")
    ran = cli("search", tmp_path / "p", "--text", "red", "--paths", code=1)
    assert (ran.out, "Add -0" in ran.err) == ("", True)


def test_duplicates_are_grouped_and_nothing_is_deleted(tmp_path, cli):
    folder = tmp_path / "p"
    for name, *about in [("a", "red", "snow"), ("b", "blue", "night"), ("c", "green", "night")]:
        put(folder / f"{name}.jpg", *about)
    shutil.copy(folder / "a.jpg", folder / "a copy.jpg")
    Image.open(folder / "b.jpg").resize((192, 128)).save(folder / "large.webp", quality=60)
    (folder / "a link.jpg").symlink_to(folder / "c.jpg")
    before = sorted(folder.iterdir())
    assert json.loads(cli("duplicates", folder, "--json").out) == [
        {"ids": ["a copy.jpg", "a.jpg"], "identical": True},
        {"ids": ["large.webp", "b.jpg"], "identical": False},
    ]
    assert "large.webp  (192×128)" in cli("duplicates", folder).out
    assert sorted(folder.iterdir()) == before


def test_two_pictures_that_share_only_their_light_and_dark_are_no_duplicates(tmp_path, cli):
    (folder := tmp_path / "p").mkdir()
    for seed in range(2):
        rocks = np.random.default_rng(seed).normal(0, 20, (16, 16))
        grey = (np.linspace(40, 220, 16)[:, None] + rocks).clip(0, 255).astype("u1")
        Image.fromarray(grey).resize((64, 64), Image.NEAREST).save(folder / f"{seed}.png")
    assert cli("duplicates", folder, "--json").out == "[]\n"


@pytest.mark.slow
def test_an_assistant_holds_a_dialogue_over_stdio(tmp_path):
    folder = make_library(tmp_path / "p")
    arguments = [*FAKE_CLI[1:], "mcp", str(folder)]
    server = StdioServerParameters(
        command=FAKE_CLI[0], args=arguments, env=dict(os.environ), cwd=ROOT
    )

    def ids(result):
        assert not result.isError, result.content
        return [hit["id"] for hit in answer_of(result)["hits"]]

    async def converse(call):
        while "partial" in str((found := await call("search", text="blue sea", k=3)).content[0]):
            await anyio.sleep(0.1)
        best, talk = answer_of(found)["hits"][0], answer_of(found)["dialogue"]
        assert (best["path"], best["taken"]) == (
            f"{folder}/paris/louvre.jpg",
            "2019-07-04T23:59:59",
        )
        assert [each.type for each in found.content] == ["text", "image", "image", "image"]
        assert len({*ids(found), *ids(await call("more", dialogue=talk))}) == 9
        turn = await call("turn", dialogue=talk, pick=best["id"], text="the same day")
        assert ids(turn) == ["paris/tower.jpg"]
        assert answer_of(await call("undo", dialogue=talk))["text"] == "blue sea"
        assert ids(await call("search", place="Italy", before="2021-01-01")) == ["rome.jpg"]
        narrowed = await call("search", text="red in France since 2020", place="Nice")
        assert ids(narrowed) == ["nice.jpg"]
        talk = answer_of(await call("search", text="red in Paris"))["dialogue"]
        assert ids(await call("turn", dialogue=talk, after="2020-01-01")) == ["paris/again.jpg"]
        assert len(ids(await call("turn", dialogue=talk, place=""))) == 4
        assert answer_of(await call("look", id="rome.jpg"))["camera"] == "Canon EOS R5"
        for wrong in (await call("look", id="../x"), await call("search", text="a", k=0)):
            assert wrong.isError

    async def run():
        with (tmp_path / "log").open("w") as log:
            async with stdio_client(server, log) as streams, ClientSession(*streams) as session:
                await session.initialize()
                tools = {tool.name for tool in (await session.list_tools()).tools}
                assert tools == set("search turn choose drop like more undo look".split())
                await converse(lambda tool, **values: session.call_tool(tool, values))

    with ThreadPoolExecutor(1) as aside:  # After a browser test, this thread has Playwright's loop.
        aside.submit(anyio.run, run).result()
    assert "Traceback" not in (tmp_path / "log").read_text()
