"""Real server processes, over HTTP."""

import base64
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from gradio_client import Client
from gradio_client.exceptions import AppError, ValidationError

from cirplant_core import Collection, Study
from tests.core.composers.test_composers import EXAMPLES
from tests.support.fakes import make_cirr
from tests.support.servers import until
from tests.support.web import act, begin, client_for

pytestmark = pytest.mark.slow


def test_the_api_works_from_gradio_client_behind_the_password(serve, folder):
    server = serve("serve", folder, "--auth", "ann:secret")
    assert server.http.get("/config").status_code == 401
    server.http.auth = ("ann", "secret")
    server.indexed()
    client = Client(server.url, auth=("ann", "secret"), verbose=False, analytics_enabled=False)
    assert set(client.view_api(return_format="dict")["named_endpoints"]) == {
        "/search",
        "/turn",
        "/pin",
        "/choose",
        "/drop",
        "/like",
    }
    upload = (
        "data:image/png;base64,"
        + base64.b64encode((folder / "red/sea-0.png").read_bytes()).decode()
    )
    first = client.predict(text="blue", image=upload, k=3, api_name="/search")
    talk, best = first["dialogue"], first["hits"][0]["id"]
    assert best.startswith("blue/sea")
    pinned = client.predict(talk, around=best, api_name="/pin")["pinned"]
    second = client.predict(talk, text="snow", pick=best, api_name="/turn")
    assert {hit["id"] for hit in second["hits"]} == set(pinned) - {best}
    assert client.predict(talk, api_name="/pin")["pinned"] == []
    for wrong, message in (
        ({"image": str(folder / "red/sea-0.png")}, "not an image of"),
        ({"k": "x"}, "integer"),
    ):
        with pytest.raises(AppError, match=message):
            client.predict(text="blue", **wrong, api_name="/search")


def test_an_oversized_upload_through_gradio_client_is_told_the_limit(serve, folder):
    client = Client(serve("serve", folder, "--public").url, verbose=False, analytics_enabled=False)
    # The first is read and then refused. The second is refused by its length alone.
    for size, error in ((10_100_000, AppError), (30_000_000, ValidationError)):
        upload = "data:image/png;base64," + base64.b64encode(bytes(size)).decode()
        with pytest.raises(error, match="limit of 10 MB"):
            client.predict(image=upload, api_name="/search")


@pytest.mark.parametrize("by", ["flag", "variable"])
def test_it_serves_an_outside_composer(serve, folder, tmp_path, by):
    (tmp_path / "mine.py").write_text(EXAMPLES[0])
    name = f"{tmp_path / 'mine.py'}:WordsFirst"
    flags, env = (["--composer", name], {}) if by == "flag" else ([], {"CIRPLANT_COMPOSER": name})
    http = serve("serve", folder, *flags, env=env).indexed().http
    offered = http.get("/api/collection")
    first = offered.json()["composers"][0]
    view = act(http, begin(http), "say", text="blue")
    assert (first["title"], view["settings"]["composer"]) == ("WordsFirst", first["key"])
    assert view["results"][0]["id"].startswith("blue/sea")
    assert "mine.py" not in offered.text


def test_pairs_are_served_with_the_cirplant_of_their_images(
    serve, folder, tmp_path, cli, short_course
):
    cli("learn", folder, "--composer", "cirplant")
    pairs = tmp_path / "pairs.csv"
    pairs.write_text("reference,sentence,target\nred/sea-0.png,blue,blue/sea-0.png\n")
    server = serve("serve", pairs, "--images", folder, "--composer", "cirplant").indexed()
    assert "is trained on these pictures first" not in server.log.read_text()
    assert "cut short" not in server.log.read_text()
    assert act(server.http, begin(server.http), "say", text="blue")["results"]

    unasked = client_for(Collection.open(pairs, images=folder))
    for client in (server.http, unasked):
        described = client.get("/api/collection").json()
        assert "cirplant" in [composer["key"] for composer in described["composers"]]
        assert not described["trainable"]


def test_kill_9_amid_20_participants_loses_and_repeats_nothing(serve, tmp_path):
    cirr = make_cirr(tmp_path / "cirr", subsets=20)
    study = Study.create("pilot", dataset=cirr, pairs=100, judges=4, checks=0)
    server = serve("study", "serve", "pilot")
    assert server.http.get("/api/collection").status_code == 404
    acknowledged, back = {}, threading.Event()

    def post(route, body):
        while True:
            try:
                return server.http.post(f"/api/judge/{route}", json=body).raise_for_status().json()
            except httpx.TransportError:
                assert back.wait(120)

    def take_part(number):
        state = post("state", {"participant": f"p{number}", "consent": True})
        while state["stage"] == "trial":
            token, position = state["token"], 1 + number % 5
            state = post("answer", {"token": token, "position": position})
            acknowledged[token] = position
        return state["code"]

    def on_disk():
        rows = Study.open("pilot").ledger.answers()
        return {r.token: r.candidates.index(r.choice) + 1 for r in rows}

    with ThreadPoolExecutor(20) as pool:
        codes = pool.map(take_part, range(20))
        until(lambda: len(acknowledged) > 100)
        server.kill()
        assert dict(acknowledged).items() <= on_disk().items()
        assert len(acknowledged) < 400
        server.start()
        back.set()
        assert set(codes) == {study.design.settings.completion_code}
    assert on_disk() == acknowledged
    assert study.report().coverage == [0, 0, 0, 0, 100]
    assert not any(b"127.0.0.1" in path.read_bytes() for path in study.folder.glob("*.*"))


def test_a_port_in_use_is_a_plain_error(serve, folder, cli_on_hub):
    ran = cli_on_hub("serve", folder, "--port", serve("serve", folder).port, code=1)
    assert "Error: Cannot listen" in ran.err
