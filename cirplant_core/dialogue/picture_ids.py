# SEAM: cirplant_core.dialogue.pictures
from .pictures import current_ids as current_ids
from .pictures import picture_of as picture_of
