# SEAM: cirplant_core.evaluation
from cirplant_core.evaluation import MOST_TURNS as MOST_TURNS
from cirplant_core.evaluation import PAGE as PAGE
from cirplant_core.evaluation import Talker as Talker
from cirplant_core.evaluation import pair_chains as chains

__all__ = ["MOST_TURNS", "PAGE", "Talker", "chains"]
