# SEAM: cirplant_core.study
from cirplant_core.study import Replicas as Replicas
from cirplant_core.study import pull_study as pull
from cirplant_core.study import remember_space as remember_space

__all__ = ["Replicas", "pull", "remember_space"]
