"""The folders of a Google Takeout that hold deleted or locked photos.

A large export comes as several archives, so a photo's sidecar may not be there to mark it.
"""

import os
import re
import unicodedata
from contextlib import suppress
from pathlib import Path

# Takeout names its folders in the language of the account.
_PRIVATE_NAMES = """
    trash|bin|papierkorb|corbeille|papelera|paperera|cestino|lixeira|lixo|reciclagem|prullenbak
    |kosz|koš|kôš|kuka|papperskorg|papperskorgen|papirkurv|papirkurven|roskakori|coș de gunoi
    |çöp kutusu|sampah|thùng rác|κάδος|корзина|кошик|ゴミ箱|휴지통|回收站|垃圾桶
    |ถังขยะ|ट्रैश|אשפה|المهملات
    |locked folder|gesperrter ordner|dossier verrouillé|carpeta bloqueada|carpeta privada
    |cartella bloccata|cartella protetta|pasta trancada|pasta bloqueada|vergrendelde map
"""
_PRIVATE = {name.strip() for name in _PRIVATE_NAMES.split("|")}
_EXPORT_FOLDER = re.compile(r"takeout([\s_(-]*\d.*)?", re.IGNORECASE)  # Also "Takeout 2".
_PHOTOS = r"(photo|fot|фото|zdjęcia|kuvat|フォト|포토|相册|相簿)\w*"
_PHOTOS_FOLDER = re.compile(rf"google[\s_-]*{_PHOTOS}|{_PHOTOS}[\s_-]*google", re.IGNORECASE)
_YEAR_FOLDER = re.compile(r"(ph|f)oto\S* (from|von|aus|de|del|dal|uit|z) \d{4}", re.IGNORECASE)


def is_private_folder(folder: str, *, has_marked_sidecar: bool) -> bool:
    """`folder` is a real path. Elsewhere than in a Takeout, such a name is its owner's business."""
    name = os.path.basename(folder)
    if unicodedata.normalize("NFC", name).lower() not in _PRIVATE:
        return False
    return has_marked_sidecar or _is_takeout(Path(folder).parent)


def _is_takeout(albums: Path) -> bool:
    """Whether this is an export's folder of albums, even if it was moved or renamed."""
    if any(_EXPORT_FOLDER.fullmatch(each.name) for each in (albums, albums.parent)):
        return True
    if _PHOTOS_FOLDER.fullmatch(albums.name):
        return True
    with suppress(OSError):
        return any(map(_YEAR_FOLDER.fullmatch, os.listdir(albums)))
    return False
