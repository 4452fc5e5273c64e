"""Whom a sentence asks for or leaves out, in every script and listed language."""

import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cirplant_core import Collection, Dialogue, Searcher
from cirplant_core.search import complete_sentence
from cirplant_core.search.labels import label_masks
from tests.support.labelled import label
from tests.support.library import COLOSSEUM, LOUVRE, put
from tests.support.servers import ROOT
from tests.support.web import client_for

PEOPLE = (
    *("Odile", "Tom", "Varnholt, Ilse", "Ilse Brandt", "Jean", "Jean-Luc", "Anne-Marie Roux"),
    *(
        "राम",
        "रीमा",
        "மாலா",
        "மீலா",
        "ป้อม",
        "ปอม",
        "李小红",
        "김서연",
        "山田太郎",
        "マリ",
        "ジュン",
        "シュン",
    ),
    *("Me", "Paris", "Florence", 'Robert "Bob" Hale', "Stone, Mark", "May"),
)


def make(folder):
    for number, name in enumerate(PEOPLE):
        label(put(folder / f"{number}.jpg"), people=(name,), keywords=(name,))
    put(folder / "louvre.jpg", taken="2019:07:04 10:00:00", at=LOUVRE)
    put(folder / "colosseum.jpg", taken="2019:07:05 10:00:00", at=COLOSSEUM)
    label(put(folder / "ticket.jpg"), caption="The train to Paris", keywords=("मेला",))
    return folder


@pytest.fixture(scope="module")
def photos(open_shared):
    return open_shared(make)


def read(photos, sentence):
    """The words that are left, the people who come first, and those who are left out."""
    said = Searcher(photos).parse(sentence, None)
    masks = label_masks(photos.labels(), said.labels)
    first = set()
    out = set()
    for row, name in enumerate(photos.ids):
        if masks.named is not None and masks.named[row]:
            first.update(photos.info(name).people)
        if masks.allowed is not None and not masks.allowed[row]:
            out.update(photos.info(name).people)
    return said.rest, first, out


@pytest.mark.parametrize(
    ("sentence", "rest"),
    {
        "remove Odile": "", "flowers, get rid of odile": "flowers", "take Odile out": "",
        "anyone but Odile": "", "flowers -Odile": "flowers", "Odile gone": "",
        "remove Odile from the picture": "", "没有Odile的花": "花",
        "replace Odile with a dog": "a dog", "Blumen ohne Odile": "Blumen", "Odile entfernen": "",
        "flores pero sin Odile": "flores", "quita a Odile": "", "flores sem a Odile": "flores",
        "des fleurs, pas d’Odile": "des fleurs", "fiori senza Odile": "fiori", "把Odile去掉": "",
        "郁金香，不要Odile": "郁金香", "Odileのいない花": "花", "Odileさんなしで": "",
    }.items(),
)  # fmt: skip
def test_a_removal_leaves_her_out_and_takes_its_own_words_along(photos, sentence, rest):
    assert read(photos, sentence) == (rest, set(), {"Odile"})


@pytest.mark.parametrize(
    ("language", "kind", "form"),
    [
        *((language, "without", "{} Odile") for language in ("en", "es", "pt", "fr", "it", "de")),
        ("en", "gone", "Odile {}"),
        ("de", "gone", "Odile {}"),
        ("zh", "without", "{}Odile"),
        ("zh", "gone", "把Odile{}"),
        ("ja", "absent", "Odile{}"),
    ],
)
def test_so_does_each_removal_that_the_reader_learnt(photos, language, kind, form):
    learnt = tomllib.loads((ROOT / f"tools/reader/phrases/{language}.toml").read_text("utf-8"))
    cues = set(learnt[kind].replace("\n", "").split("|"))
    # These are said of things, and "wo" is also German for "where".
    cues -= {"take off the", "not wearing", "isn't holding", "not a single", "zero", "wo"}
    cues -= {"ningún", "ninguna", "nenhum", "nenhuma", "aucun", "aucune", "nessun", "nessuna"}
    sentences = [form.format(cue).replace("' ", "'") for cue in sorted(cues)]
    assert [each for each in sentences if read(photos, each)[1:] != (set(), {"Odile"})] == []


@pytest.mark.parametrize(
    ("sentence", "first", "out"),
    [
        ("Odile ohne Hut", ["Odile"], []),
        ("Odile missing a tooth", ["Odile"], []),
        ("take Odile to the sea", ["Odile"], []),
        ("remove the hat from Odile", ["Odile"], []),
        ("Odileと花", ["Odile"], []),
        ("ohne Odile und Tom", [], ["Odile", "Tom"]),
        ("no Jean, Odile or Tom", [], ["Jean", "Odile", "Tom"]),
        ("no Odile, Tom by the sea", ["Tom"], ["Odile"]),
        ("Tom and not Odile", ["Tom"], ["Odile"]),
        ("swap Odile for Tom", ["Tom"], ["Odile"]),
        ("without Ilse Varnholt", [], ["Varnholt, Ilse"]),
        ("without Varnholt, Ilse", [], ["Varnholt, Ilse"]),
        ("without Ilse", [], ["Varnholt, Ilse", "Ilse Brandt"]),
        ("without Jean", [], ["Jean"]),
        ("without jean luc", [], ["Jean-Luc"]),
        ("without Anne", [], []),
        ("Jean, sea", ["Jean"], []),
        ("a dog and Mark", ["Stone, Mark"], []),
        ("राम, sea", ["राम"], []),
        ("without रीमा", [], ["रीमा"]),
        ("மாலா, sea", ["மாலா"], []),
        ("ป้อม, sea", ["ป้อม"], []),
        ("ジュンと海", ["ジュン"], []),
        ("红色的郁金香", [], []),
        ("小红花", [], []),
        ("マリンスポーツ", [], []),
        ("小红在海边", ["李小红"], []),
        ("海边的李小红", ["李小红"], []),
        ("没有小红的照片", [], ["李小红"]),
        ("太郎なし", [], ["山田太郎"]),
        ("서연", ["김서연"], []),
        ("서연이랑 바다", ["김서연"], []),
        ("me and Tom", ["Me", "Tom"], []),
        ("the sea without me", [], ["Me"]),
        ("show me Tom", ["Tom"], []),
        ("a dog in Florence", [], []),
    ],
)
def test_who_is_meant(photos, sentence, first, out):
    assert read(photos, sentence)[1:] == (set(first), set(out))


@pytest.mark.parametrize(
    ("sentence", "roles"), {"मेला": ["named"], "माली": [], "without मेला": ["without"]}.items()
)
def test_vowel_signs_tell_keywords_apart_too(photos, sentence, roles):
    assert [each.role for each in Searcher(photos).parse(sentence, None).labels] == roles


def test_a_pronoun_leaves_out_only_that_person(photos):
    talk = Dialogue(photos, f"{PEOPLE.index('Jean')}.jpg")
    assert f"{PEOPLE.index('Jean-Luc')}.jpg" in [hit.id for hit in talk.say("without him", 99)]


def test_a_place_is_not_the_person_of_that_name(photos):
    hits = Searcher(photos).search(None, "in Paris")
    assert {hit.id for hit in hits} == {"louvre.jpg", "ticket.jpg"}


@pytest.mark.parametrize("number", range(len(PEOPLE)))
def test_a_click_on_anyone_finds_them(photos, number):
    (shown,) = client_for(photos).get(f"/api/info?id={number}.jpg").json()["labels"]
    assert read(photos, shown["sentence"]) == ("", {PEOPLE[number]}, set())


def test_any_mixture_of_such_words_is_read_without_an_error(photos):
    words = [*"Odile|Jean|-|Luc|, | |without |and |小红|把|と|서연|이|राम|ा|me|1 |23".split("|")]

    @given(st.lists(st.sampled_from(words), max_size=9).map("".join))
    def check(sentence):
        assert set(read(photos, sentence)[0]) <= {*sentence, ",", " "}

    check()


def test_completions_follow_any_number_of_renames(tmp_path):
    for number in range(30):
        put(tmp_path / f"p/Trip {number}/{number}.jpg")
    photos = Collection.open(tmp_path / "p")
    for album in list((tmp_path / "p").iterdir()):
        album.rename(f"{album} Italy")
    photos.refresh()
    assert [each.name for each in complete_sentence(photos, "tri")] == [
        f"Trip {number} Italy" for number in range(6)
    ]
