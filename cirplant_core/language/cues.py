"""What the reader can say of a word. The weights depend on the order of these lists."""

# "drop" is for words that only signal another's role, such as "without".
ROLES = ("change", "drop", "remove", "replace", "keep")

COUNTS = ("one", "two", "three", "many")
KINDS = ("person", "animal", "vehicle")
# Settings in different groups overrule each other. A beach and the sea are in one.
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
