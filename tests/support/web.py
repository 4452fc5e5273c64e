"""The pages' handlers and the gate, called in this process."""

from dataclasses import replace

from fastapi.testclient import TestClient

from cirplant_core.study import StudyRegistry
from demo.web.app import pages
from demo.web.gate import Gate
from demo.web.service import SearchService
from demo.web.studies import Studies
from tests.support.servers import VISITOR


def client_for(
    collection,
    *,
    composers=(),
    public=False,
    auth=None,
    wiped=False,
    dates_and_places=None,
    **limits,
):
    studies = Studies(StudyRegistry(), secret="open sesame", disk_is_wiped=wiped)
    service = SearchService(
        collection, composers, studies.registry, public=public, dates_and_places=dates_and_places
    )
    service.limits = replace(service.limits, **limits)
    studies.composers = service.composers.all
    upload_bytes = service.limits.upload_bytes
    gate = Gate(pages(service, studies), None, upload_bytes, auth, local_only=not public)
    client = TestClient(gate, base_url="http://localhost", headers=VISITOR)
    client.service = service
    client.photos = collection
    return client


def id_for(client, name):
    """What this client calls a file: where names are hidden, that is its hash."""
    is_hidden = hasattr(client, "service") and client.service.collection is not client.photos
    return client.photos.hash_of(name) if is_hidden and name in client.photos else name


def begin(client, reference="red/sea-0.png"):
    return client.post("/api/dialogues", json={"reference": id_for(client, reference)}).json()


def act(client, view, do, headers=None, **fields):
    """As a page that is showing `view` does."""
    command = {"do": do, "step": view["step"], "version": view["version"], **fields}
    return client.post(f"/api/dialogues/{view['id']}", json=command, headers=headers).json()


def chips(view, *kinds):
    """As the page draws them. Without kinds, the wishes."""
    drawn = (chip for chip in view["chips"] if chip["kind"] in (kinds or ("want", "avoid")))
    return [chip["lead"] + chip["text"] for chip in drawn]


def drop(client, view, text):
    (key,) = (chip["key"] for chip in view["chips"] if chip["lead"] + chip["text"] == text)
    return act(client, view, "drop", key=key)
