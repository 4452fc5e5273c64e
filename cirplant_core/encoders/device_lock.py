# SEAM: cirplant_core.encoders.devices
from .devices import device_turn

__all__ = ["device_turn"]
