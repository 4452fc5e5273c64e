"""An assistant that connects while the model is still on its way."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import anyio
import pytest
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

from tests.demo.web.test_startup import SLOW_MODEL
from tests.support.assistant import answer_of
from tests.support.servers import ROOT

pytestmark = pytest.mark.slow
IMPATIENT = "import demo.mcp_server; demo.mcp_server.CALL_SECONDS = 0.2\n"


def test_the_handshake_comes_first_and_a_failed_download_is_tried_again(folder, tmp_path):
    arguments = ["-c", IMPATIENT + SLOW_MODEL, str(tmp_path), "mcp", str(folder)]
    server = StdioServerParameters(
        command=sys.executable, args=arguments, env=dict(os.environ), cwd=ROOT
    )

    def end_download(failure):
        (tmp_path / "draft").write_text(failure)
        (tmp_path / "draft").replace(tmp_path / "downloaded")

    async def converse(session):
        async def search_until(words):
            while (
                words
                not in (found := await session.call_tool("search", {"text": "blue"}))
                .content[0]
                .text
            ):
                await anyio.sleep(0.05)
            return found

        await session.initialize()
        search = next(each for each in (await session.list_tools()).tools if each.name == "search")
        assert "Start a dialogue" in search.description
        assert list(search.inputSchema["properties"])[:3] == ["text", "image", "k"]
        assert (await search_until("Downloading it: 500 of 1,500 MB")).isError
        end_download("The Hub is away.")
        assert (await search_until("The Hub is away.")).isError
        end_download("")
        (tmp_path / "converted").touch()
        assert answer_of(await search_until('"id": "blue/'))["dialogue"]

    async def run():
        with (tmp_path / "log").open("w") as log, anyio.fail_after(180):
            async with stdio_client(server, log) as streams, ClientSession(*streams) as session:
                await converse(session)

    with ThreadPoolExecutor(1) as aside:  # After a browser test, this thread has Playwright's loop.
        aside.submit(anyio.run, run).result()
    assert "Traceback" not in (tmp_path / "log").read_text()


def test_a_wrong_folder_ends_the_command(cli, tmp_path):
    assert "nowhere" in cli("mcp", tmp_path / "nowhere", code=1).err
