"""What simulated people talk about, and the patterns by which captions name those things."""

from typing import NamedTuple


class Subject(NamedTuple):
    plural: str
    pattern: str


class Wordings(NamedTuple):
    """Each half has wordings of its own, so that no figure rests on those that were tuned to."""

    fitted: tuple[str, ...]
    held_out: tuple[str, ...]


SUBJECTS = {
    "dog": Subject("dogs", "dogs?|pupp(y|ies)"),
    "child": Subject("children", "child|children|kids?|boys?|girls?|toddlers?"),
    "man": Subject("men", "man|men|guys?"),
    "woman": Subject("women", "wom[ae]n|lady|ladies"),
    "baby": Subject("babies", "baby|babies|toddlers?|infants?"),
    "horse": Subject("horses", "horses?|pony|horseback"),
    "bird": Subject("birds", "birds?|ducks?|seagulls?|geese|pigeons?"),
    "bike": Subject("bikes", r"\w*bik\w+|\w*cycl\w+"),
    "boat": Subject("boats", r"\w*boats?|kayak\w*|canoe\w*|raft\w*"),
    "car": Subject("cars", r"\w*cars?|vehicles?"),
    "surfer": Subject("surfers", r"surf\w*"),
    "skateboarder": Subject("skateboarders", r"skate\w*"),
    "skier": Subject("skiers", r"ski|skis|ski(er|ing)s?"),
    "guitar": Subject("guitars", r"guitar\w*"),
}
SETTINGS = {
    "in the snow": "snowy?",
    "on the beach": "beach|sand|shore",
    "on the grass": "grassy?|field|lawn",
    "in the water": "water|lake|river|pool|ocean",
    "on a street": "street|sidewalk|city|road",
    "in the woods": "woods|forest|wooded",
}
PEOPLE = {
    "man": "man|men|guys?",
    "woman": "wom[ae]n|lady|ladies",
    "boy": "boys?",
    "girl": "girls?",
    "child": "child|children|kids?|boys?|girls?|toddlers?",
}
ACTIVITIES = {
    "on a bike": r"\w*bik(e|es|ers?|ing)|(bi|motor)?cycl\w+",
    "on a swing": r"swing\w*",
    "on a bench": "bench",
    "climbing": r"climb\w*",
    "on a skateboard": r"skateboard\w*",
    "swimming": r"swim\w*",
    "playing soccer": "soccer",
    "on a slide": r"slid\w+",
    "surfing": r"surf\w*",
    "on a trampoline": "trampoline",
    "playing the guitar": r"guitar\w*",
    "dancing": r"danc\w+",
    "taking a photo": r"camera|photograph\w*",
    "in a boat": r"\w*boats?|kayak\w*|canoe\w*",
}
REMOVABLE = {
    "dog": "dogs?|pupp(y|ies)",
    "people": "people|person|m[ae]n|wom[ae]n|boys?|girls?|child|children|kids?",
    "ball": "balls?",
    "water": "water",
    "snow": "snowy?",
    "grass": "grassy?",
    "bike": "bikes?|bicycles?",
    "beach": "beach",
    "hat": "hats?",
    "skateboard": r"skateboard\w*",
    "child": "child|children|kids?",
    "car": "cars?",
}
CLOTHES = {"shirt": r"\w*-?shirts?", "jacket": "jackets?|coats?", "hat": "hats?|caps?"}
CLOTHES_COLOURS = ("red", "blue", "green", "yellow", "pink", "orange")
DOG_COLOURS = ("black", "white", "brown")
DETAILS = ("closer", "just one", "two of them", "further away", "running", "no hats", "darker")
ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")

SUBJECT_ALONE = ("a {one}", "{many}", "show me a {one}")
ANOTHER_SUBJECT = (
    "now a {one}",
    "a {one} instead",
    "a {one}",
    "show me a {one}",
    "what about {many}",
)
SUBJECT_SWAPS = ("a {new} instead of the {old}", "a {new} instead", "same place but a {new}")
PERSON_SWAPS = ("a {new} instead", "a {new} instead of the {old}", "make it a {new}")
REMOVALS = ("no {}", "remove the {}", "without the {}")

ADD_DOG_COLOUR = Wordings(
    fitted=("a {} one", "make it {}", "{}", "it should be {}"),
    held_out=("the {} ones", "I want a {} one", "it was {}, I think", "only {} dogs"),
)
ADD_SETTING = Wordings(
    fitted=("{}", "now {}"),
    held_out=("{} please", "it was {}", "and {}"),
)
ADD_CLOTHES = Wordings(
    fitted=("in a {}", "wearing a {}"),
    held_out=("with a {}", "hmm, in a {}", "who wears a {}"),
)
CORRECTIONS = Wordings(
    fitted=("no, I meant {}", "No, {}", "sorry, {}", "actually {}"),
    held_out=(
        "oops, I mean {}",
        "wait no {} sorry",
        "{} instead",
        "nope, make that {}",
        "not that, {}",
    ),
)
RESULT_BY_NUMBER = Wordings(
    fitted=("like {n} but {words}", "number {n}, {words}"),
    held_out=("Like number {n}, but {words}", "the {nth} one, {words}", "#{n} but {words}"),
)
