"""Creating a Space on hardware that its owner may use."""

from cirplant_core import CirplantError

from .client import hub, reason_of, status_of

BASIC, ZERO_GPU = "cpu-basic", "zero-a10g"
_NOT_IN_THE_PLAN = (402, 403)


def check_hardware(hardware: str) -> None:
    from huggingface_hub import SpaceHardware

    if hardware not in (known := [each.value for each in SpaceHardware]):
        raise CirplantError(f"There is no hardware {hardware!r}. Give one of: {', '.join(known)}.")


def is_billed(hardware: str | None) -> bool:
    return hardware not in (None, BASIC, ZERO_GPU)


def create_space(space: str, hardware: str | None, *, public: bool) -> str:
    """Returns its hardware. Unless told, it tries the two that cost nothing by the hour.

    A paid plan has both, and a free account only ZeroGPU. Plans differ for organisations and change
    without notice, so the Hub's answer decides, and not a rule of ours.
    """
    from huggingface_hub.errors import HfHubHTTPError

    refusals = []
    with hub(f"create the Space {space}") as api:
        for each in [hardware] if hardware else [BASIC, ZERO_GPU]:
            try:
                api.create_repo(
                    space,
                    repo_type="space",
                    space_sdk="gradio",
                    space_hardware=each,
                    private=not public,
                )
            except HfHubHTTPError as error:
                if status_of(error) not in _NOT_IN_THE_PLAN:
                    raise
                refusals.append(f"  On {each}: {reason_of(error)}")
            else:
                return each
    remedy = (
        "Leave out --hardware, to get a kind that the account may use."
        if hardware and hardware != ZERO_GPU
        else "A free account may have two ZeroGPU Spaces under its own name, once it is verified "
        "and 30 days old. Push to one that you have, delete one, or change the plan. The token "
        "must be one that may write."
    )
    raise CirplantError("\n".join([f"Cannot create the Space {space}.", *refusals, remedy]))
