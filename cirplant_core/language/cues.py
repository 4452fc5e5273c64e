"""The two labels that the reader gives each word: a role, and a cue for its meaning.

The reader's weights depend on the order of these lists.
"""

# "drop" is for words that only signal another's role, such as "without".
ROLES = ("change", "drop", "remove", "replace", "keep")

COUNTS = ("one", "two", "three", "many")
KINDS = ("person", "animal", "vehicle")
# Each stands for a group of settings, as "shore" does for beach and sea. Groups exclude each other.
SETTINGS = ("shore", "snow", "greenery", "town", "room", "desert")
VIEWS = ("above", "below", "front", "back", "side", "indoors", "outdoors")
# Each pair is the two ends of a scale on which a picture is compared with the reference.
SCALES = (
    ("closer", "farther"),
    ("brighter", "darker"),
    ("bigger", "smaller"),
    ("older", "younger"),
    ("paler", "duskier"),
    ("higher", "lower"),
    ("rougher", "calmer"),
    ("wetter", "drier"),
    ("fluffier", "sleeker"),
    ("sharper", "blurrier"),
    ("vivid", "duller"),
    ("warmer", "cooler"),
)
COMPARISONS = ("more", "fewer", *(end for scale in SCALES for end in scale))
PRONOUNS = ("it", "them")
CUES = (
    *("", "anyone", "colour", "place", "left", "right"),
    *(*COUNTS, *KINDS, *SETTINGS, *VIEWS, *COMPARISONS, *PRONOUNS),
)
# The cues of words that may name a thing, unlike colours, counts, views and comparisons.
THING_CUES = ("", *KINDS, *SETTINGS)
