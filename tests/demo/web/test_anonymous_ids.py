"""Where labels are off, nothing that a stranger is sent holds a file's or a folder's name."""

import io
import json
import shutil
import zipfile
from urllib.parse import unquote

import numpy as np
import pytest
from gradio import Error

from cirplant_core import Collection
from demo.web.api import Api
from tests.support.fakes import make_photos
from tests.support.servers import VISITOR
from tests.support.web import act, begin, client_for

ALBUM = "2019-07-04 Marta's birthday, Paris"
TELLING = ("Kowalski", "Marta", "Paris", "2019-07", "IMG_", "Wexford")
STRANGER = {"x-visitor": "s" * 24}


@pytest.fixture
def family(tmp_path):
    """Every file's name tells something, and so do its folder's and the collection's."""
    root = tmp_path / "Kowalski family"
    (root / ALBUM).mkdir(parents=True)
    (root / "Wexford").mkdir()
    for number, path in enumerate(sorted(make_photos(tmp_path / "plain").rglob("*.png"))):
        path.rename(root / (ALBUM if number % 4 else "Wexford") / f"IMG_{number:02}.png")
    (root / ALBUM / "IMG_broken.jpg").write_bytes(b"\xff\xd8\xff no picture")
    (root / ALBUM / "IMG_film.mp4").write_bytes(b"a film")
    return Collection.open(root)


def telling_words(data):
    """In a zip, those of its members and their names."""
    if zipfile.is_zipfile(io.BytesIO(data)):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            data = b" ".join(name.encode() + archive.read(name) for name in archive.namelist())
    text = unquote(data.decode("latin-1"))
    return [word for word in TELLING if word in text]


class Crawler:
    """A stranger's browser, which checks every reply and notes which routes it has tried."""

    def __init__(self, photos):
        self.client = client_for(photos, public=True)
        self.client.event_hooks["response"].append(self._check)
        self.asked = set()

    def _check(self, reply):
        headers = json.dumps(dict(reply.headers)).encode()
        assert telling_words(reply.read()) + telling_words(headers) == [], reply.request.url
        self.asked.add((reply.request.method, reply.request.url.path))

    def look_at_pictures(self, ids):
        for name in ids:
            for route in ("thumbnail", "image", "save", "info"):
                self.client.get(f"/api/{route}", params={"id": name})
        held = [{"id": "0" * 32, "hash": name} for name in ids]
        self.client.post("/api/renamed", json={"pictures": held}).raise_for_status()

    def look_at_lists(self):
        for route in (
            *("collection", "left-out", "research", "subsets", "folders", "browse", "filters"),
            *("completions?text=Ma", "completions?text=We", "shortlist", "pairs", "pairs/export"),
            f"shortlist/zip?visitor={VISITOR['x-visitor']}",
        ):
            self.client.get(f"/api/{route}")

    def look_at_dialogue(self, id):
        """Every step of it, and what going on from there brings."""
        client, address = self.client, f"/api/dialogues/{id}"
        last = client.get(address, params={"beside": "blend"}).raise_for_status().json()
        for step in range(last["step"] + 1):
            client.get(address, params={"step": step})
            client.get(f"{address}/export", params={"step": step})
        client.get(f"{address}/upload")
        shown = {"dialogue": id, "step": last["step"], "version": last["version"]}
        results = [each["id"] for each in last["results"][:8]]
        client.post("/api/reasons", json=shown | {"ids": results}).raise_for_status()
        for chip in last["chips"]:
            client.post("/api/marks", json=shown | {"key": chip["key"]}).raise_for_status()
        client.post("/api/drafts", json={"dialogue": id, "text": "green"})
        copy = client.post(f"{address}/snapshots", params={"version": last["version"]}).json()
        client.get(f"/api/dialogues/{copy['id']}")
        view = act(client, last, "say", STRANGER, text="yellow")
        for composer in ("image-only", "text-only"):
            view = act(client, view, "set", STRANGER, settings={"composer": composer})
        return last

    def routes_not_tried(self):
        """Less the study's, which know pictures only by token or need the researcher's secret."""
        paths = self.client.app.pages.openapi()["paths"]

        def was_tried(method, template):
            steps = template.split("/")
            return any(
                method.upper() == asked
                and len(steps) == len(path.split("/"))
                and all(a == b or "{" in a for a, b in zip(steps, path.split("/"), strict=True))
                for asked, path in self.asked
            )

        return [
            (method, template)
            for template, methods in paths.items()
            for method in methods
            if template.startswith("/api/")
            and not template.startswith(("/api/judge", "/api/results"))
            and not was_tried(method, template)
        ]


def keep_things(client, ids):
    """Stars, a pair and a dialogue, which between them hold the first eight pictures."""
    for name in ids[:3]:
        client.post("/api/shortlist", json={"id": name, "starred": True}).raise_for_status()
    for reference, target in ((0, 1), (4, 5)):
        pair = {"members": ids[:6], "reference": ids[reference], "target": ids[target]}
        client.post("/api/pairs", json=pair | {"sentence": "at night"}).raise_for_status()
    view = begin(client, ids[0])
    for do, fields in (
        ("say", {"text": "blue"}),
        ("more", {}),
        ("like", {"text": ids[1]}),
        ("reject", {"text": ids[6]}),
        ("pick", {"text": ids[7]}),
        ("pin", {"ids": ids[:6]}),
        ("unpin", {}),
        ("pick", {"text": ids[2]}),
    ):
        view = act(client, view, do, **fields)
        assert "error" not in view
    return view


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Duplicate Operation ID")
def test_no_public_reply_holds_a_real_name(family):
    real = family.ids[:8]
    private = client_for(family)
    owners = keep_things(private, real)
    in_album = act(private, begin(private, real[5]), "set", settings={"folder": ALBUM})
    in_album = act(private, in_album, "say", text="blue")
    # As an earlier release stored a visitor's: under the real names.
    earlier = keep_things(client_for(family, public=True, dates_and_places=True), real)

    crawler = Crawler(family)
    client, ids = crawler.client, list(map(family.hash_of, real))
    assert len(client.get("/api/browse").json()["tiles"]) == 36
    assert [tile["id"] for tile in client.get("/api/shortlist").json()["tiles"]] == ids[:3]
    assert client.get("/api/pairs").json()["count"] == 2
    dialogues = [view["id"] for view in (owners, in_album, earlier, keep_things(client, ids[::-1]))]

    def crawl():
        crawler.look_at_lists()
        crawler.look_at_pictures(ids)
        return [crawler.look_at_dialogue(id) for id in dialogues]

    views = crawl()
    assert [view["reference"]["id"] for view in views] == [ids[2], ids[5], ids[2], ids[5]]
    assert all(len(view["results"]) >= 12 for view in views)

    for name in (real[0], real[2], real[6]):
        family.path(name).unlink()
    family.path(real[1]).write_bytes(b"no longer a picture")
    crawl()  # Before the collection knows of it,
    family.refresh()
    views = crawl()  # and after.
    assert views[0]["reference"] == {"id": ids[2], "missing": True}
    assert set(ids[:3]) <= set(client.get("/api/shortlist").json()["missing"])

    family.updater.failure = f"Cannot read {real[3]}."
    family.root.rename(family.root.with_name("unplugged"))
    family.refresh()
    assert client.get("/api/collection").json()["offline"]
    crawl()

    picture = client.get("/api/thumbnail", params={"id": ids[3]}).content
    client.post("/api/uploads", content=picture).raise_for_status()
    number = client.get("/api/pairs").json()["latest"][0]["id"]
    client.delete(f"/api/pairs/{number}")
    client.post(f"/api/pairs/{number}/restore")
    client.delete("/api/shortlist/missing")
    client.get("/api/training")
    client.post("/api/training")
    client.post("/api/closer-look")
    assert crawler.routes_not_tried() == []


def test_a_stranger_cannot_test_a_guess_at_a_name(family):
    client = client_for(family, public=True)

    def replies(folder):
        view = act(client, begin(client, None), "set", settings={"folder": folder})
        view = act(client, view, "say", text="blue")
        return [
            client.get("/api/thumbnail", params={"id": f"{folder}/IMG_00.png"}).status_code,
            client.get("/api/folders", params={"folder": folder}).json(),
            client.get("/api/browse", params={"folder": folder}).json(),
            view["results"],
        ]

    assert replies("Wexford") == replies("Waterford")


def test_a_hidden_filter_cannot_be_found_by_trying_to_remove_it(family):
    private = client_for(family)
    owners = act(private, begin(private, family.ids[0]), "set", settings={"folder": "Wexford"})
    client = client_for(family, public=True)
    for key in ("folder:Wexford", "folder:Waterford"):
        assert act(client, owners, "drop", STRANGER, key=key)["chips"] == []


def test_a_notice_tells_a_stranger_no_path(family):
    family.closer_look.record()
    family.closer_look.trouble = f"Cannot read {family.root}/model: it is damaged."
    client = client_for(family, public=True, dates_and_places=True)
    api = Api()
    api.service = client.service
    view = act(client, begin(client, None), "say", text="blue")
    told = "These results do without the closer look. Cannot read …: it is damaged."
    assert view["notices"] == api.search("blue")["notices"] == [told]


def test_programs_get_the_same_ids(family):
    api = Api()
    api.service = client_for(family, public=True).service
    first = api.search("blue", family.hash_of(family.ids[0]))
    best = first["hits"][0]["id"]
    answers = [first, api.turn(first["dialogue"], "snow", best)]
    answers.append(api.pin(first["dialogue"], around=best))
    assert family.find(best)
    assert telling_words(json.dumps(answers).encode()) == []
    with pytest.raises(Error, match="is not an image of Photos"):
        api.search("blue", family.ids[0])


@pytest.mark.parametrize("options", [{}, {"public": True, "dates_and_places": True}], ids=str)
def test_names_stay_where_labels_are_on(family, options):
    client = client_for(family, **options)
    assert client.get("/api/folders").json() == [ALBUM, "Wexford"]
    assert client.get("/api/collection").json()["name"] == "Kowalski family"


def published(space):
    """The name and the bytes of each file but the app's own."""
    files = (path for path in space.rglob("*") if path.is_file())
    return {
        path.relative_to(space).as_posix(): path.read_bytes()
        for path in files
        if path.relative_to(space).parts[0] not in ("cirplant_core", "demo")
    }


@pytest.mark.slow
def test_a_space_s_files_hold_no_real_name(family, cli, bert, tmp_path):
    rows = [f'"{family.ids[n]}",greener,"{family.ids[n + 1]}"' for n in range(35)]
    table = family.root / "pairs.csv"
    table.write_text("\n".join(["reference,sentence,target", *rows]))
    vectors = np.random.default_rng(0).random((36, 9), np.float32)
    np.savez(tmp_path / "f.npz", names=family.ids, features=vectors)
    features = ("--features", tmp_path / "f.npz")
    cli("train", table, "--init", bert, "--epochs", 1, "--out", tmp_path / "run", *features)
    shutil.move(table, tmp_path)

    space = tmp_path / "space"
    ran = cli("space", family.root, "--out", space, "--composer", tmp_path / "run", *features)
    assert "under names that say nothing" in ran.out
    for name, data in published(space).items():
        assert telling_words(name.encode()) + telling_words(data) == [], name
    copy = Collection.open(space / "collection")
    first = f"{family.hash_of(family.ids[0])}.jpg"
    assert (len(copy), copy.newly_encoded) == (36, 0)
    assert np.allclose(copy.index.vectors([first]), family.index.vectors(family.ids[:1]))
    with np.load(space / "collection/features.npz") as packed:
        assert packed["names"].tolist() == copy.ids
        assert np.array_equal(packed["features"][copy.ids.index(first)], vectors[0])

    cli("space", family.root, "--out", space, "--dates-and-places")
    assert f"collection/{ALBUM}/IMG_01.png.jpg" in published(space)
