"""Sentences generated from two scene descriptions: what changes from one to the other."""

import random

from .scenes import Scene

NUMBERS = {1: "one", 2: "two", 3: "three"}
SURFACES = {
    "wood": ("a wooden table", "wood", "wooden boards"),
    "grass": ("grass", "the grass", "a lawn"),
    "marble": ("marble", "a marble counter", "white marble"),
}
LIGHTS = {
    "day": ("in daylight", "in bright daylight", "make it daytime", "in the daytime"),
    "night": ("at night", "in the dark", "make it night", "under a lamp at night"),
}
# The wordings of a change to each attribute.
_THING = (
    "{a_thing} instead",
    "{a_thing} instead of the {old}",
    "replace the {old} with {a_thing}",
    "turn {it} into {a_thing}",
    "show {a_thing}",
)
_COLOUR = (
    "make {it} {colour}",
    "in {colour}",
    "{colour} instead of {old_colour}",
    "change the colour to {colour}",
    "paint {it} {colour}",
)
_SEVERAL = ("{number} of them", "show {number}", "exactly {number} {things}", "{number} {things}")
_ONE = ("just one", "only one {things}", "a single one")
_SURFACE = (
    "on {surface}",
    "put {it} on {surface}",
    "move {it} to {surface}",
    "on {surface} instead of {old_surface}",
)


def things(scene: Scene) -> str:
    """The scene's noun, in the plural where there are several."""
    if scene.number == 1 or scene.thing == "dice":
        return scene.thing
    return f"{scene.thing}s"


def _backdrop(scene: Scene) -> str:
    return f"on {SURFACES[scene.surface][0]} {LIGHTS[scene.light][0]}"


def describe(scene: Scene) -> str:
    return f"{NUMBERS[scene.number]} {scene.colour} {things(scene)} {_backdrop(scene)}"


def sentence(reference: Scene, target: Scene, rng: random.Random) -> str:
    """A clause for each attribute that differs, in a random wording and order."""
    wordings: dict[str, tuple[str, ...]] = {
        "thing": _THING,
        "colour": _COLOUR,
        "number": _SEVERAL if target.number > 1 else _ONE,
        "surface": _SURFACE,
        "light": LIGHTS[target.light],
    }
    words = {
        "a_thing": things(target) if target.number > 1 else f"a {target.thing}",
        "things": things(target),
        "old": things(reference),
        "it": "them" if reference.number > 1 else "it",
        "colour": target.colour,
        "old_colour": reference.colour,
        "number": NUMBERS[target.number],
        "surface": rng.choice(SURFACES[target.surface]),
        "old_surface": reference.surface,
    }
    clauses = [
        rng.choice(wordings[attribute]).format(**words)
        for attribute in reference.differences(target)
    ]
    rng.shuffle(clauses)
    if len(clauses) == 1:
        return clauses[0]
    last_joint = rng.choice([" and ", ", "])
    return ", ".join(clauses[:-1]) + last_joint + clauses[-1]


def notes(reference: Scene, target: Scene) -> dict[str, str | None]:
    """CIRR's four auxiliary annotations, as far as a scene description can answer them."""
    changed = reference.differences(target)
    phrases = {
        "thing": f"the {things(target)}",
        "colour": f"the {target.colour} colour",
        "number": "how many there are",
    }
    preserved = [phrase for attribute, phrase in phrases.items() if attribute not in changed]
    has_new_backdrop = "surface" in changed or "light" in changed
    return {
        "Preserved": ", ".join(preserved) or None,
        "Changed but irrelevant": "the exact placing",
        "Viewpoint": "further away" if target.number > reference.number else None,
        "Background": _backdrop(target) if has_new_backdrop else None,
    }
