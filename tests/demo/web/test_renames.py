"""A page can ask what has become of the ids that it holds."""

from tests.support.library import put
from tests.support.web import client_for


def ask(client, ids, hash=None):
    pictures = [{"id": name, "hash": hash} for name in ids]
    return client.post("/api/renamed", json={"pictures": pictures})


def renamed(client, *ids, hash=None):
    reply = ask(client, ids, hash).json()
    return {old: tile["id"] for old, tile in reply.items()}


def test_only_a_picture_with_a_new_id_is_reported_even_if_it_was_retagged(library):
    old_hash = library.hash_of("rome.jpg")
    library.path("nice.jpg").rename(library.root / "nizza.jpg")
    put(library.path("rome.jpg"), "blue", "night", taken="2020:02:28 09:00:00")
    library.path("rome.jpg").rename(library.root / "roma.jpg")
    library.refresh()
    client = client_for(library)
    assert renamed(client, "roma.jpg", "nice.jpg", "never.jpg") == {"nice.jpg": "nizza.jpg"}
    assert renamed(client, "rome.jpg", hash=old_hash) == {"rome.jpg": "roma.jpg"}
    assert renamed(client, "never.jpg", hash="0" * 32) == {}
    assert ask(client, ["a"] * 1001).status_code == 422


def test_a_stranger_learns_nothing_by_guessing_names(photos):
    photos.path("red/sea-0.png").rename(photos.root / "new.png")
    photos.refresh()
    client = client_for(photos, public=True)
    assert renamed(client, "red/sea-0.png", "new.png", "red/sea-1.png") == {}
