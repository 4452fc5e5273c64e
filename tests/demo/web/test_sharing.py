"""What a public server tells its visitors, and what `--share` leaves its owner."""

import sqlite3
import sys

import httpx
import pytest
from playwright.sync_api import expect
from starlette.requests import Request

from demo.web.gate import is_from_this_machine
from tests.support.pages import click, opened
from tests.support.servers import VISITOR
from tests.support.web import begin, client_for

# As the tunnel passes a request on: from loopback, under the link's name.
THROUGH_THE_LINK = {"host": "abc.gradio.live", "x-forwarded-for": "192.0.2.7"}
WITH_A_PRETENDED_TUNNEL = """
from dataclasses import replace
from demo.web import server

def launch(listening, *others, real=server.launch):
    launched = real(replace(listening, share=False), *others)
    return launched._replace(share_url="https://abc.gradio.live")

server.launch = launch
import tests.support.fake_cli
"""


def share(serve, folder, *flags):
    command = [sys.executable, "-c", WITH_A_PRETENDED_TUNNEL]
    return serve("serve", folder, "--share", *flags, command=command).indexed()


def keep_one_of_each(client, place):
    ids = [tile["id"] for tile in client.get("/api/browse").json()["tiles"]]
    client.post("/api/shortlist", json={"id": ids[place], "starred": True}).raise_for_status()
    pair = {"members": ids[:6], "reference": ids[0], "target": ids[1], "sentence": f"pair {place}"}
    client.post("/api/pairs", json=pair).raise_for_status()
    assert begin(client, ids[place])["id"]


def counts(client):
    stars = client.get("/api/shortlist").json()["tiles"]
    return len(stars), client.get("/api/pairs").json()["count"]


@pytest.mark.slow
def test_while_sharing_the_owner_keeps_what_is_theirs(serve, photos, home):
    private = client_for(photos)
    keep_one_of_each(private, 0)
    server = share(serve, photos.root)
    assert f"For you:      {server.url}/" in server.log.read_text()
    owner = server.http
    visitor = httpx.Client(base_url=server.url, headers=VISITOR | THROUGH_THE_LINK, timeout=120)
    assert (counts(owner), counts(visitor)) == ((1, 1), (0, 0))
    starred = owner.get("/api/shortlist").json()["tiles"][0]["id"]
    owner.post("/api/shortlist", json={"id": starred, "starred": False})
    assert counts(private) == (0, 1)

    keep_one_of_each(owner, 1)
    keep_one_of_each(visitor, 2)
    assert (counts(owner), counts(private), counts(visitor)) == ((1, 2), (1, 2), (1, 1))
    assert owner.get("/api/collection").json()["lifetime"] is None
    assert visitor.get("/api/collection").json()["lifetime"] == 24 * 3600
    database = sqlite3.connect(home / "dialogues.sqlite")
    for table in ("stars", "pairs", "dialogues"):
        assert database.execute(f"SELECT count(expires) FROM {table}").fetchone() == (1,)
    database.close()


@pytest.mark.slow
def test_with_public_a_proxy_on_this_machine_is_not_taken_for_the_owner(serve, photos):
    keep_one_of_each(client_for(photos), 0)
    assert counts(share(serve, photos.root, "--public").http) == (0, 0)


@pytest.mark.parametrize(
    ("peer", "headers", "is_owner"),
    [
        ("127.0.0.1", {"host": "127.0.0.1:7860"}, True),
        ("::1", {"host": "localhost:7860"}, True),
        ("192.0.2.7", {"host": "localhost:7860"}, False),
        ("127.0.0.1", {"host": "abc.gradio.live"}, False),
        ("127.0.0.1", {"host": "localhost", "x-forwarded-for": "127.0.0.1"}, False),
        ("127.0.0.1", {"host": "localhost", "forwarded": "for=192.0.2.7"}, False),
    ],
)
def test_the_owner_is_whoever_comes_straight_from_this_machine(peer, headers, is_owner):
    raw = [(name.encode(), value.encode()) for name, value in headers.items()]
    request = Request({"type": "http", "client": (peer, 50_000), "headers": raw})
    assert is_from_this_machine(request, "0.0.0.0") == is_owner


@pytest.mark.browser
@pytest.mark.parametrize("public", [True, False])
def test_only_a_visitor_is_told_how_long_stars_and_pairs_last(photos, serve_here, new_page, public):
    page = opened(new_page, address := serve_here(photos, public=public))
    told = page.get_by_text("for up to 24 hours")
    page.locator("#content .tile").first.hover()
    click(page, "Pin its six look-alikes")
    page.goto(f"{page.url}&tab=compare&writing=1")
    expect(page.locator("#writing")).to_be_visible()
    expect(told).to_have_count(int(public))
    page.goto(f"{address}/?tab=shortlist")
    expect(page.get_by_text("Nothing is starred yet")).to_be_visible()
    expect(told).to_have_count(int(public))


def test_only_the_owner_is_told_why_indexing_failed(photos):
    photos.updater.failure = f"Cannot read {photos.root}, nor 2019 Marta/a.jpg."
    assert client_for(photos).get("/api/collection").json()["failure"] == photos.failure
    told = client_for(photos, public=True).get("/api/collection")
    assert "has stopped" in told.json()["failure"]
    assert str(photos.root) not in told.text
    assert "Marta" not in told.text
