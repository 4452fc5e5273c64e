"""Runs these tests in both of the page's homes: its own server, and a Gradio app.

A test that uses neither `url` nor `serve_here` starts `cirplant serve`, and has only the first.
"""

import pytest

import demo
from tests.support.hosts import FRAME_FILLS_THE_WINDOW, Guest, launched

# These are about what a guest does not have: the Back button, links, and the other pages.
ONLY_ON_ITS_OWN_SERVER = {
    "test_back_goes_turn_by_turn_and_no_draft_is_lost",
    "test_back_after_undo_goes_on_backward",
    "test_back_after_undoing_everything_leaves_the_dialogue",
    "test_back_after_redo_takes_back_what_was_redone",
    "test_a_long_grid_keeps_its_place_and_follows_the_files",
    "test_subsets_jump_to_a_number_and_keep_their_scroll",
    "test_a_second_tab_goes_on_from_what_it_shows",
    "test_pictures_starred_on_any_turn_are_taken_away_together",
    "test_on_a_phone_in_the_dark_the_reference_and_the_box_stay_in_view",
}
# In a Gradio app the others are left to `make test-all`.
ALWAYS_IN_BOTH = {
    "test_uploading_pasting_and_the_settings",
    "test_pinning_comparing_and_writing_a_pair",
    "test_a_dataset_s_subsets_sentences_and_loop",
    "test_a_drag_keeps_the_sentence_and_the_draft_and_can_be_undone",
}


def pytest_generate_tests(metafunc):
    name = metafunc.function.__name__
    if name in ONLY_ON_ITS_OWN_SERVER:
        return
    if not {"url", "serve_here"} & set(metafunc.fixturenames):
        return
    marks = [] if name in ALWAYS_IN_BOTH else [pytest.mark.thorough]
    homes = [pytest.param(False, id="own"), pytest.param(True, id="gradio", marks=marks)]
    metafunc.parametrize("is_guest", homes)


def pytest_collection_modifyitems(items):
    """Firefox runs a guest only in the handful, since each load of Gradio takes it seconds."""

    def is_left_out(test):
        parameters = test.callspec.params if hasattr(test, "callspec") else {}
        is_in_firefox = parameters.get("is_guest") and parameters.get("engine") == "firefox"
        return is_in_firefox and test.originalname not in ALWAYS_IN_BOTH

    items[:] = [test for test in items if not is_left_out(test)]


@pytest.fixture
def is_guest():
    return False


def blocks_for(collection, *, public=False):
    """With the settings that `cirplant serve` has."""
    return demo.dialogue_blocks(collection, dates_and_places=not public, public=public)


@pytest.fixture(scope="module")
def shared_gradio(shared_photos, between_tests):
    with launched(blocks_for(shared_photos), css=FRAME_FILLS_THE_WINDOW) as address:
        yield address


@pytest.fixture
def url(url, is_guest, request):
    return request.getfixturevalue("shared_gradio") if is_guest else url


@pytest.fixture
def serve_here(serve_here, launch_gradio, is_guest):
    if not is_guest:
        return serve_here

    def launch(collection, **options):
        return launch_gradio(blocks_for(collection, **options), css=FRAME_FILLS_THE_WINDOW)

    return launch


@pytest.fixture
def new_page(new_page, is_guest):
    if not is_guest:
        return new_page
    return lambda **options: Guest(new_page(**options))
