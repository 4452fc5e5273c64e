"""Dialogues that are given a lifetime expire, and only so many of them are kept."""

import pytest

from cirplant_core import CirplantError, Dialogue

START = "red/sea-0.png"


def test_the_oldest_make_room_and_the_owner_s_stay(photos, monkeypatch):
    monkeypatch.setattr("cirplant_core.dialogue.dialogue.MAX_EXPIRING", 2)
    own = Dialogue(photos, START)
    oldest, *newer = [Dialogue(photos, START, lifetime=3600) for _ in range(3)]
    for kept in (own, *newer):
        assert Dialogue.resume(photos, kept.id).reference == START
    with pytest.raises(CirplantError, match="expired"):
        Dialogue.resume(photos, oldest.id)
