"""A CIRPLANT for the sample, trained when it is first asked for and then kept."""

import shutil
from dataclasses import replace

from ...collection import Collection, collection_features
from ...composers import SAMPLE_TRAINED, Composer, open_composer, sample_checkpoint, sample_config
from ...composers.config import CONFIG_NAME, ModelConfig
from ...datasets import SAMPLE, open_dataset
from ...errors import log
from ...progress import OnProgress
from ...storage.files import locked, read_json, write_json

_EPOCHS = 4
_MINUTES = 2  # How long a command that only wants to use it waits for it.
_FINISHED = "finished"


def sample_is_trained(space: str) -> bool:
    """A checkpoint without the mark is whole if it comes from the last epoch."""
    config, last = sample_config(space), f"to epoch {_EPOCHS}"
    return bool(
        config and ((sample_checkpoint() / _FINISHED).exists() or config.training.endswith(last))
    )


def train_on_sample(
    collection: Collection, minutes: float | None, progress: OnProgress | None = None
) -> bool:
    """Begin or carry on, with the train split alone. False if time ran out first."""
    from ..recipes import RECIPES
    from ..run import Plan, train  # It imports torch.

    folder, space = sample_checkpoint(), collection.encoder.space
    with locked(folder.with_suffix(".lock")):
        if sample_is_trained(space):
            return True
        run = folder.with_suffix(f".{space}.run")
        if not (run / "resume.safetensors").exists():
            shutil.rmtree(run, ignore_errors=True)
        pictures = Collection.open(SAMPLE, split="train", model=collection.encoder)
        pairs, features = open_dataset(SAMPLE, split="train"), collection_features(pictures)
        plan = Plan(replace(RECIPES["tuned"], epochs=_EPOCHS))
        done = len(train(pairs, features, run, plan, minutes=minutes, progress=progress))
        draft = shutil.copytree(run / "best", run / "published", dirs_exist_ok=True)
        if finished := done == _EPOCHS:
            (draft / _FINISHED).touch()
        else:
            config = read_json(draft / CONFIG_NAME, ModelConfig)
            config.training += f", cut short after {done} of {_EPOCHS} epochs"
            write_json(draft / CONFIG_NAME, config.model_dump(), indent=2)
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)
        if finished:
            shutil.rmtree(run)
    return finished


def sample_composer(collection: Collection, progress: OnProgress | None = None) -> Composer:
    if not sample_config(collection.encoder.space):
        train_on_sample(collection, _MINUTES, progress)
    if not sample_is_trained(collection.encoder.space):
        log.warning(
            "CIRPLANT's training was cut short, so it may rank worse than the default composer. "
            "`cirplant learn sample` carries on."
        )
    return open_composer(SAMPLE_TRAINED)
