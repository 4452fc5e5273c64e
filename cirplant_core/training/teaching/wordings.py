"""Ways to say each kind of change, for the sentences that CIRPLANT is taught with.

A model wrote them. Alternatives are separated by "|", and one that is repeated is drawn more often.
"""

ADDED = "{}|" * 15 + "now {}|but {}|{} instead|{} this time"
ADDED_THING = "{}|" * 6 + "{} instead|add {}|make it {}|with {}|plus {}|show {}|{} too"
REMOVED = "no {}|no {}|no {}|without the {}|remove the {}|lose the {}|{} gone"
REPLACED = (
    "{new} instead of the {old}|{new}, not the {old}|swap the {old} for {new}|{new}, no {old}"
)
KEPT = "same {one} but {change}|same {one}, {change}|same place, {change}|like this but {change}"
# For one, two, three and many.
COUNTED = (
    "just one|only one|just one {one}|a single {one}|one {one}|one {one} alone|on its own",
    "two of them|two {many}|only two|a pair of them|two {many} together|just two {many}",
    "three of them|three {many}|make it three|a trio",
    "a whole crowd|lots of {many}|a big group|many {many}|a bunch of them",
)
MORE = "more of them|more {many}|one more|add another {one}|several more"
FEWER = "fewer of them|fewer {many}|one fewer|not so many"
DEGREES = "{}|" * 8 + "much {}|a bit {}|far {}|make it {}"
# By the reader's cue. These may take a degree.
COMPARED = {
    "closer": "closer|closer|nearer|closer up|more zoomed in",
    "farther": "further off|further away|further back|farther away|wider|more distant",
    "brighter": "brighter|sunnier|better lit|lighter",
    "darker": "darker|dimmer|gloomier",
    "bigger": "bigger|larger|taller",
    "smaller": "smaller|tinier|shorter",
    "older": "older|more grown up",
    "younger": "younger",
    "paler": "paler|lighter coloured|whiter",
    "duskier": "darker coloured|blacker",
    "higher": "higher|higher up|higher in the air",
    "lower": "lower|lower down",
    "rougher": "rougher|wilder|splashier",
    "calmer": "calmer|quieter|stiller",
    "wetter": "wetter|muddier",
    "drier": "drier|dustier",
    "fluffier": "fluffier|shaggier|furrier",
    "sleeker": "sleeker|smoother",
    "sharper": "sharper|crisper",
    "blurrier": "blurrier|more out of focus",
    "vivid": "more colourful|more vivid",
    "duller": "duller|greyer|more muted",
    "warmer": "warmer|more golden",
    "cooler": "cooler|bluer",
}
# By the reader's cue. These state the result, and do not compare it.
STATED = {
    "closer": "close-up|up close|zoom in|a tight shot|filling the frame",
    "farther": "far away|zoom out|pull back|in the distance|a wide shot",
    "brighter": "in daylight|in bright sun|daytime",
    "darker": "at night|in the dark|at dusk",
    "indoors": "indoors|inside|take it indoors",
    "outdoors": "outdoors|outside|out in the open",
    "above": "from above|looking down|from higher up|overhead view",
    "below": "from below|looking up|from ground level|low angle",
    "front": "from the front|facing the camera|head on|coming toward me|facing us",
    "back": "from behind|facing away|back to the camera|heading away",
    "side": "from the side|side on|side view|in profile",
}
