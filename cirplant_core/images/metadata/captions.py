"""Telling a title or a caption that a person wrote from one that a camera or an app filled in."""

import re

_MAKERS = """
    agfa benq canon casio fuji fujifilm ge gedsc hasselblad hp huawei jvc kodak konica leica lg
    minolta nikon olympus panasonic pentax polaroid praktica ricoh rollei samsung sanyo sigma sony
    vivitar
""".split()
_CAMERA_WORDS = """
    camera csc digital dsc exif image jpeg photo picture pictures still techwin
""".split()
_STOCK_TEXT = re.compile(
    r"default|untitled|screenshot|my beautiful picture|user comments?|binary comment"
    r"|dcim\b.*|<[^<>]*>|exif_jpeg_\w+|oplus_\d+|(?:processed|created) with .*|creator: gd-jpeg.*"
    r"|(?-i:[A-Z]+ DIGITAL CAMERA)"
    r"|(?-i:bty|cof|dav|dig|hdr|mde|nor|oznor|ptr|rbt|rhdr|sdr)",  # Huawei's shooting modes.
    re.IGNORECASE,
)
_SETTING = re.compile(r"[A-Za-z]\w*\"?\s?[:=]\s?(?:[-\d(]|null\b|false\b|true\b)")


def is_boilerplate(text: str, camera: str) -> bool:
    """Whether it is a stock text, or says nothing but what the camera is."""
    if _STOCK_TEXT.fullmatch(text):
        return True
    words = re.findall(r"[^\W_]+", text.lower())
    of_cameras = {*_MAKERS, *_CAMERA_WORDS, *re.findall(r"[^\W_]+", camera.lower())}
    # "Olympus" alone is a mountain, where a camera would have written "OLYMPUS".
    return of_cameras.issuperset(words) and (len(words) > 1 or text.isupper())


def is_camera_data(comment: str) -> bool:
    """Phones keep their settings and their binary notes in EXIF's field for a user's comment."""
    is_binary = bool(re.search(r"[\x00-\x08\x0e-\x1f\ufffd]", comment))
    is_settings = len(_SETTING.findall(comment)) > 1 or comment.startswith(("{", "<"))
    has_a_word = any(word.isalpha() for word in re.findall(r"\w+", comment))
    return is_binary or is_settings or not has_a_word
