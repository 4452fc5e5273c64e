"""When a file last changed in any way. Unlike its date, no editor or copy puts this back."""

import ctypes
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

_READ_ATTRIBUTES = 0x80  # Asking for no more than this neither reads nor downloads the file.
_SHARE_ALL = 0x7
_OPEN_EXISTING = 3
_INVALID_HANDLE = ctypes.c_void_p(-1).value
_BASIC_INFO_CLASS = 0


class _BasicInfo(ctypes.Structure):
    """Windows' FILE_BASIC_INFO."""

    _fields_ = (
        ("creation_time", ctypes.c_int64),
        ("access_time", ctypes.c_int64),
        ("write_time", ctypes.c_int64),
        ("change_time", ctypes.c_int64),
        ("attributes", ctypes.c_uint32),
    )


class WindowsChangeTime:
    """Asks kernel32 for the time of change. On Windows, `st_ctime` is the time of creation."""

    def __init__(self, kernel: Any) -> None:
        pointer = ctypes.c_void_p
        number = ctypes.c_uint32
        self._open = kernel.CreateFileW
        self._open.argtypes = (ctypes.c_wchar_p, number, number, pointer, number, number, pointer)
        self._open.restype = pointer
        self._describe = kernel.GetFileInformationByHandleEx
        self._describe.argtypes = (pointer, ctypes.c_int, pointer, number)
        self._close = kernel.CloseHandle
        self._close.argtypes = (pointer,)

    def __call__(self, path: str | Path, status: os.stat_result) -> int:
        """Returns 0 where the system does not tell, leaving the size and the date to go by."""
        name = os.fspath(path)
        handle = self._open(name, _READ_ATTRIBUTES, _SHARE_ALL, None, _OPEN_EXISTING, 0, None)
        if handle == _INVALID_HANDLE:
            return 0
        info = _BasicInfo()
        self._describe(handle, _BASIC_INFO_CLASS, ctypes.byref(info), ctypes.sizeof(info))
        self._close(handle)
        return info.change_time


def _posix_change_time(path: str | Path, status: os.stat_result) -> int:
    return status.st_ctime_ns


change_time: Callable[[str | Path, os.stat_result], int] = _posix_change_time
if hasattr(ctypes, "WinDLL"):
    change_time = WindowsChangeTime(ctypes.WinDLL("kernel32"))
