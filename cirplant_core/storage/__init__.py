"""The home folder, safe reading and writing, downloads, and other people's pickles.

The databases are in the subpackage `database`, which is imported apart because SQLAlchemy is slow
to load.
"""

from .downloads import (
    COMMIT_TITLE,
    DATASET_PREFIX,
    dataset_folder,
    explain_hub_error,
    has_only_our_commits,
    hub_message,
    local_folder,
    model_folder,
    trim_name,
    weight_files,
)
from .files import (
    atomic_write,
    content_hash,
    locked,
    make_folder,
    read_json,
    read_text,
    validate,
    write_json,
)
from .home import cache_folder, database_url, home_folder, trained_folder
from .pickles import load_array, load_torch
from .spreadsheets import to_csv, unguard

__all__ = [
    "COMMIT_TITLE",
    "DATASET_PREFIX",
    "atomic_write",
    "cache_folder",
    "content_hash",
    "database_url",
    "dataset_folder",
    "explain_hub_error",
    "has_only_our_commits",
    "home_folder",
    "hub_message",
    "load_array",
    "load_torch",
    "local_folder",
    "locked",
    "make_folder",
    "model_folder",
    "read_json",
    "read_text",
    "to_csv",
    "trained_folder",
    "trim_name",
    "unguard",
    "validate",
    "weight_files",
    "write_json",
]
