# SEAM: demo.hosting.push
from .push import announce as announce
from .push import check_answers_are_kept as check_answers_are_kept
from .push import check_arguments as check_arguments
from .push import check_visibility as check_visibility
from .push import has_database_secret as has_database_secret
from .push import others_work as others_work

__all__ = [
    "announce",
    "check_answers_are_kept",
    "check_arguments",
    "check_visibility",
    "has_database_secret",
    "others_work",
]
