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
_THING: tuple[str, ...] = (
    "{a_thing} instead",
    "{a_thing} instead of the {old}",
    "replace the {old} with {a_thing}",
)
_THING += ("turn {it} into {a_thing}", "show {a_thing}")
_COLOUR: tuple[str, ...] = ("make {it} {colour}", "in {colour}", "{colour} instead of {old_colour}")
_COLOUR += ("change the colour to {colour}", "paint {it} {colour}")
_NUMBER = ("{number} of them", "show {number}", "exactly {number} {things}", "{number} {things}")
_SURFACE: tuple[str, ...] = ("on {surface}", "put {it} on {surface}", "move {it} to {surface}")
_SURFACE += ("on {surface} instead of {old_surface}",)


def things(scene: Scene) -> str:
    return scene.thing + ("s" if scene.number > 1 and scene.thing != "dice" else "")


def describe(scene: Scene) -> str:
    what = f"{NUMBERS[scene.number]} {scene.colour} {things(scene)}"
    return f"{what} on {SURFACES[scene.surface][0]} {LIGHTS[scene.light][0]}"


def sentence(reference: Scene, target: Scene, rng: random.Random) -> str:
    forms = {
        "thing": _THING,
        "colour": _COLOUR,
        "number": _NUMBER
        if target.number > 1
        else ("just one", "only one {things}", "a single one"),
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
    parts = [rng.choice(forms[name]).format(**words) for name in reference.differences(target)]
    rng.shuffle(parts)
    return (
        parts[0]
        if len(parts) == 1
        else ", ".join(parts[:-1]) + rng.choice([" and ", ", "]) + parts[-1]
    )


def notes(reference: Scene, target: Scene) -> dict[str, str | None]:
    """CIRR's four auxiliary annotations, as far as a scene description can answer them."""
    kept = {"thing": f"the {things(target)}", "colour": f"the {target.colour} colour"}
    kept |= {"number": "how many there are"}
    changed = reference.differences(target)
    backdrop = f"on {SURFACES[target.surface][0]} {LIGHTS[target.light][0]}"
    return {
        "Preserved": ", ".join(text for name, text in kept.items() if name not in changed) or None,
        "Changed but irrelevant": "the exact placing",
        "Viewpoint": "further away" if target.number > reference.number else None,
        "Background": backdrop if {"surface", "light"} & {*changed} else None,
    }
