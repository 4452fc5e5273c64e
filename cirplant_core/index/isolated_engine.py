"""faiss in a process of its own.

On macOS the torch and faiss wheels each bring an OpenMP runtime, and a process that loads both
can crash. There, the engine runs as `python isolated.py`, which never loads torch.
"""

import pickle
import subprocess
import sys
import threading
import weakref
from typing import Any


class IsolatedEngine:
    """Has the methods of `Engine`. Calls and answers cross the child's own pipes."""

    def __init__(self) -> None:
        self._child: Any = subprocess.Popen(
            [sys.executable, __file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C is ours; the child ends when its input closes.
        )
        self._lock = threading.Lock()
        weakref.finalize(self, self._child.communicate)

    def __getattr__(self, method: str) -> Any:
        def call(*arguments: object) -> Any:
            with self._lock:
                pickle.dump((method, arguments), self._child.stdin)
                self._child.stdin.flush()
                answer = pickle.load(self._child.stdout)
            if isinstance(answer, Exception):
                raise answer
            return answer

        return call


def _serve() -> None:
    from engine import Engine

    engine = Engine()
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        method, arguments = pickle.load(sys.stdin.buffer)
        try:
            answer = getattr(engine, method)(*arguments)
        except Exception as error:
            answer = error
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
