"""Calls to the Hub, which fail with the Hub's own words."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from cirplant_core import CirplantError
from cirplant_core.storage.downloads import explain_hub_error, server_message

_LOG_IN = "Check the name and the connection, and log in with `hf auth login`."
_WITH_A_WRITE_TOKEN = "Check the name, and log in with `hf auth login` and a token that may write."


def status_of(error: BaseException) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)


def reason_of(error: BaseException) -> str:
    cause: BaseException | None = error
    while cause:  # The client wraps some refusals in errors of its own.
        if words := server_message(cause):
            return f"The Hub says (HTTP {status_of(cause)}): “{words}”"
        cause = cause.__cause__
    return explain_hub_error(error)


def _remedy(error: BaseException) -> str:
    status = status_of(error)
    if "storage limit" in str(error).lower():
        return (
            "Files of earlier pushes count until about 36 hours after they were replaced. Wait, "
            "delete what you do not need, or keep a Space's pictures apart with --private-data."
        )
    if status in (401, 403, 404):
        return _WITH_A_WRITE_TOKEN
    if status == 402:
        return "Choose other --hardware, or change the account's plan."
    if status == 400:
        return "Put that right, and run the command again."
    return "Run the command again later. What has arrived is not sent twice." if status else _LOG_IN


@contextmanager
def hub(doing: str, remedy: str | None = None) -> Iterator[Any]:
    from huggingface_hub import HfApi

    try:
        yield HfApi()
    except CirplantError:
        raise
    except Exception as error:  # The Hub's client and its HTTP library have their own types.
        raise CirplantError(
            f"Cannot {doing}. {reason_of(error)} {remedy or _remedy(error)}"
        ) from error


def look_up(repository: str, kind: str) -> Any:
    """What the Hub knows of it, or None if it does not exist yet."""
    from huggingface_hub.errors import RepositoryNotFoundError

    with hub(f"look up {repository}") as api:
        try:
            return api.repo_info(repository, repo_type=kind)
        except RepositoryNotFoundError:
            return None
