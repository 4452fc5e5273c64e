"""The lists that the start page and Subsets mirror."""

import json
import shutil

from cirplant_core import Collection, Study
from tests.support.web import act, begin, client_for


def browsed(client, **asked):
    return client.get("/api/browse", params=asked).json()


def test_a_stack_at_the_edge_of_a_page_stays_one_tile(folder):
    for number in range(30):
        shutil.copy(folder / "blue/night-1.png", folder / f"blue/night-1_{number}.png")
    client = client_for(Collection.open(folder))
    page = browsed(client, count=2)
    assert [len(each["stack"]) for each in page["tiles"]] == [0, 30]
    assert browsed(client, offset=page["next"])["tiles"][0]["id"] == "blue/night-2.png"
    assert browsed(client)["next"] is None


def test_a_renamed_subfolder_is_followed_and_a_deleted_one_gives_way(photos, folder):
    client = client_for(photos)
    view = client.post("/api/dialogues", json={"folder": "red"}).json()
    (folder / "red").rename(folder / "blue/rot")
    photos.refresh()
    page = browsed(client, folder="red")
    assert (page["folder"], len(page["tiles"])) == ("blue/rot", 9)
    view = act(client, view, "say", text="snow")
    assert (view["settings"]["folder"], view["count"]) == ("blue/rot", 9)
    shutil.rmtree(folder / "blue/rot")
    photos.refresh()
    assert browsed(client, folder="blue/rot")["folder"] == "blue"


def test_a_subfolder_s_tally_counts_its_own_pictures(library):
    client = client_for(library)
    assert browsed(client, folder="paris", after="2020-01-01")["filters"]["tally"].endswith(
        "leaves 1 of 3 pictures."
    )
    assert browsed(client, after="2020-01-01")["filters"]["tally"].endswith(
        "leaves 4 of 9 pictures; 1 has no date."
    )
    view = act(client, begin(client, None), "set", settings={"folder": "paris"})
    assert "2 of 3 pictures." in act(client, view, "say", text="red in 2019")["filters"]["tally"]


def test_a_subset_opens_on_a_picture_that_has_a_sentence(cirr):
    captions = cirr / "captions/cap.rc2.val.json"
    captions.write_text(json.dumps(json.loads(captions.read_text())[2:3]))
    client = client_for(Collection.open(cirr))
    (subset,) = client.get("/api/subsets").json()["subsets"]
    view = act(client, begin(client, None), "subset", ids=[x["id"] for x in subset["members"]])
    assert [offer["sentence"] for offer in view["offers"]] == ["make it yellow"]


def test_the_sample_s_train_split_is_marked():
    sample = Collection.open("sample")
    subsets = client_for(sample).get("/api/subsets?count=120").json()["subsets"]
    folders = {(s["for_training"], sample.path(s["members"][0]["id"]).parent.name) for s in subsets}
    assert folders == {(True, "train"), (False, "val")}


def test_the_research_pages_start_in_view_on_a_dataset_or_with_a_study(photos, cirr):
    client = client_for(photos)
    assert client.get("/api/research").json() is False
    assert client_for(Collection.open(cirr)).get("/api/research").json() is True
    Study.create("pilot", dataset=cirr, pairs=6)
    assert client.get("/api/research").json() is True
