"""Another site's page may link to ours or frame them, and may ask for nothing else."""

import pytest

from tests.support.fakes import make_photos
from tests.support.pages import in_both_browsers, opened, pick, say
from tests.support.servers import in_a_thread
from tests.support.web import client_for

MODES = pytest.mark.parametrize("options", [{}, {"public": True}, {"auth": "a:b"}], ids=str)
NAVIGATION = {"sec-fetch-site": "cross-site", "sec-fetch-mode": "navigate"}


@pytest.fixture(scope="module")
def photos(open_shared):
    return open_shared(make_photos)


def signed_in(photos, options):
    client = client_for(photos, **options)
    client.auth = ("a", "b")
    return client


def test_only_this_machine_s_exact_names_pass_as_the_host(photos):
    client = client_for(photos)
    ours = ["localhost", "LOCALHOST:7860", "127.0.0.1:1", "[::1]", "[::1]:7860"]
    others = [
        "[::ffff:127.0.0.1]",
        "[::ffff:7f00:1]:7860",
        "[0:0:0:0:0:0:0:1]",
        "127.0.0.2:7860",
        "0.0.0.0",
        "localhost.",
        "localhost.elsewhere.test",
        "elsewhere.test@localhost",
        "localhost:80@elsewhere.test",
        "localhost/x",
        "",
    ]
    replies = {
        host: client.get("/api/collection", headers={"host": host}) for host in ours + others
    }
    statuses = {host: reply.status_code for host, reply in replies.items()}
    assert statuses == dict.fromkeys(ours, 200) | dict.fromkeys(others, 403)


@MODES
@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "http://localhost:1"},
        {"origin": "http://127.0.0.1"},
        {"origin": "https://elsewhere.test"},
        {"origin": "http://localhost.elsewhere.test"},
        {"origin": "null"},
        {"origin": ""},
        {"sec-fetch-site": "cross-site"},  # An <img> has no Origin.
        {"sec-fetch-site": "same-site"},
        {"sec-fetch-site": "cross-site", "origin": "https://localhost"},
        NAVIGATION,
    ],
    ids=str,
)
def test_another_site_s_request_is_refused(photos, options, headers):
    client = signed_in(photos, options)
    for method, path in (
        ("GET", "/api/collection"),
        ("GET", "/api/thumbnail?id=red/sea-0.png"),
        ("GET", "/config"),
        ("GET", "/gradio_api/startup-events"),
        ("POST", "/api/training"),
        ("POST", "/gradio_api/queue/join"),
        ("POST", "/login"),
        ("POST", "/"),
        ("OPTIONS", "/gradio_api/call/search"),
    ):
        reply = client.request(method, path, headers=headers)
        assert reply.status_code == 403, path
        assert "Another site" in reply.json()["error"]
    assert client.service.composers.training is None


@MODES
def test_another_site_may_link_to_a_page_or_frame_it(photos, options):
    client = signed_in(photos, options)
    for path in ("/", "/?d=abc", "/judge?study=practice", "/results"):
        for place in ("document", "iframe"):
            reply = client.get(path, headers=NAVIGATION | {"sec-fetch-dest": place})
            assert reply.status_code == 200
        assert client.get(path, headers={"origin": "http://localhost:1"}).status_code == 403


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"sec-fetch-site": "none"},
        {"host": "nas:7860", "origin": "http://nas:7860"},
        {"host": "[fe80::1]:7860", "origin": "http://[fe80::1]:7860"},
        {"host": "abc.gradio.live", "origin": "https://abc.gradio.live"},
        {"host": "photos.test:443", "origin": "https://photos.test"},
        # A proxy that puts in a Host of its own.
        {"origin": "https://photos.test", "sec-fetch-site": "same-origin"},
        {"origin": "http://photos.test", "x-forwarded-host": "photos.test, inner.test"},
        {"origin": "https://me-app.hf.space"},
    ],
    ids=str,
)
def test_our_own_pages_and_programs_are_answered_by_any_name(photos, headers, monkeypatch):
    monkeypatch.setenv("SPACE_HOST", "photos.example, me-app.hf.space")
    client = client_for(photos, public=True)
    assert client.post("/api/dialogues", json={}, headers=headers).status_code == 200


@pytest.mark.browser
@in_both_browsers
def test_the_page_works_where_a_browser_sends_only_its_origin(photos, new_page):
    """As it does over plain HTTP to another machine."""
    gate = client_for(photos).app

    async def without_fetch_metadata(scope, receive, send):
        headers = [each for each in scope["headers"] if not each[0].startswith(b"sec-fetch-")]
        await gate(scope | {"headers": headers}, receive, send)

    with in_a_thread(without_fetch_metadata) as address:
        page = opened(new_page, address)
        pick(page)
        assert say(page, "green")[0].startswith("green/")
        page.close()


@pytest.mark.browser
@in_both_browsers
def test_a_page_on_another_port_cannot_load_a_picture(photos, serve_here, hub, new_page):
    load = """(source) => new Promise((done) => Object.assign(new Image(),
        { onload: () => done(true), onerror: () => done(false), src: source }))"""
    ours = serve_here(photos)
    picture = f"{ours}/api/thumbnail?id=red/sea-0.png"
    assert opened(new_page, ours).evaluate(load, picture)
    theirs = new_page()
    theirs.goto(f"{hub.url}/space-page?app={ours}")
    theirs.frame_locator("iframe").locator(".tile").first.wait_for()
    assert not theirs.evaluate(load, picture)
