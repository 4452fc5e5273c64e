"""Using transformers and torchvision without changing them for the program that imports us."""

import importlib.util
import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..errors import CirplantError, first_line

# The settings are process-wide, so a second thread would save ours and later put those back.
_SETTINGS_LOCK = threading.RLock()


@contextmanager
def quiet_transformers() -> Iterator[Any]:
    """The transformers module, with the notes and bars of a load turned off within the block."""
    with _SETTINGS_LOCK:
        import transformers

        logger = transformers.logging.get_logger()
        level = logger.level
        hook = transformers.logging.set_tqdm_hook(_hidden_bar)
        logger.setLevel(logging.ERROR)
        try:
            yield transformers
        except (ImportError, RuntimeError):
            # transformers imports torchvision if that is installed, and hides why it failed.
            if importlib.util.find_spec("torchvision"):
                import_torchvision()
            raise
        finally:
            logger.setLevel(level)
            transformers.logging.set_tqdm_hook(hook)


def _hidden_bar(make: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    return make(*arguments, **options | {"disable": True})


def import_torchvision() -> Any:
    try:
        import torchvision
    except Exception as error:  # Built for another torch, it raises RuntimeError and more.
        if isinstance(error, ModuleNotFoundError) and error.name == "torchvision":
            raise CirplantError(
                "torchvision's ResNets need torchvision. Install it with "
                "`pip install '.[resnet]'` in cirplant's clone, or give --features a ResNet on "
                "the Hub, such as microsoft/resnet-50."
            ) from error
        raise CirplantError(
            f"torchvision is installed but does not load ({first_line(error)}), most likely "
            "because it was built for another torch. Install a matching pair with "
            "`pip install --force-reinstall torch torchvision`, or uninstall torchvision."
        ) from error
    return torchvision
