"""What the start page is told to offer: the showcase, the composer's line, and training."""

from cirplant_core import CirplantError, Collection
from cirplant_core.training import about_minutes, teaching_minutes
from demo.web.composer_registry import ComposerRegistry
from tests.support.web import act, begin, client_for


def described(collection, **options):
    return client_for(collection, **options).get("/api/collection").json()


def test_the_showcase_is_the_sample_s_first_held_out_pair():
    sample = Collection.open("sample")
    held_out = [
        pair for pair in sample.dataset.pairs if sample.path(pair.reference).parent.name == "val"
    ]
    first = min(held_out, key=lambda pair: pair.id)
    showcase = described(sample)["showcase"]
    ids = [each["id"] for each in showcase["members"]]
    assert (showcase["pair"], ids[0]) == (first.id, first.reference)
    assert sorted(ids) == sorted(first.members)

    client = client_for(sample)
    client.service.studies.secrets = lambda: lambda pair: pair == first
    other = client.get("/api/collection").json()["showcase"]
    assert other["pair"] in {pair.id for pair in held_out if pair.subset != first.subset}


def test_only_a_dataset_or_a_space_is_a_demo(photos, cirr, monkeypatch):
    assert not described(photos)["is_demo"]
    assert not described(photos, public=True)["is_demo"]
    dataset = described(Collection.open(cirr))
    assert (dataset["is_demo"], dataset["showcase"]) == (True, None)
    client = client_for(photos, public=True)
    monkeypatch.setenv("SPACE_ID", "someone/photos")
    assert client.get("/api/collection").json()["is_demo"]


def test_only_who_may_train_is_told_how_long_it_takes(photos):
    assert client_for(photos).get("/api/training").json() == about_minutes(teaching_minutes(photos))
    assert client_for(photos, public=True).get("/api/training").status_code == 403


def test_a_second_composer_that_cannot_be_loaded_says_why(photos, monkeypatch):
    def get(registry, key):
        if key == "blend":
            raise CirplantError("There is no network.")
        return get_as_usual(registry, key)

    get_as_usual = ComposerRegistry.get
    monkeypatch.setattr(ComposerRegistry, "get", get)
    client = client_for(photos)
    view = act(client, begin(client), "around", text="red/sea-0.png", beside="blend")
    assert (view["notices"], len(view["standings"])) == (["There is no network."], 1)
    assert act(client, view, "say", text="blue", beside="unknown")["notices"] == []
