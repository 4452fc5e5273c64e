"""Keeps a collection in step with its folders, on a thread of its own."""

import atexit
import threading
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from ..errors import CirplantError, first_line, log
from ..storage import cache
from .roots import Roots, is_absent

_QUIET_MS = 250  # Changes are taken in once they pause for this long.
_LOOK_FOR_DRIVES_MS = 1000  # Plugging one in or pulling it out sends no event.
_POLL_MS = 3000
_EVERYTHING = ("",)


class Watcher:
    """Calls `on_change` with the paths that changed, written as ids."""

    def __init__(self, roots: Roots, on_change: Callable[[Collection[str]], object]) -> None:
        self._roots, self._on_change = roots, on_change
        self._stopping, self._polls = threading.Event(), False
        self._thread = threading.Thread(target=self._run, daemon=True)
        atexit.register(self.stop)  # The interpreter would abort if it ended under the watch.
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()
        atexit.unregister(self.stop)

    def _present(self) -> dict[Path, tuple[int, int, bool]]:
        """A folder that is mounted or made anew is another one to the system, and needs a watch."""
        found = {}
        for folder in [*self._roots.folders, *self._roots.drives]:
            try:
                status = folder.stat()
            except OSError:
                continue
            found[folder] = status.st_dev, status.st_ino, is_absent(folder)
        return found

    def _changes(self) -> Iterator[Collection[str]]:
        """Until a folder comes or goes. The first covers the time before the watch began."""
        import watchfiles

        if not (present := self._present()):
            yield _EVERYTHING
            while not (self._stopping.wait(_LOOK_FOR_DRIVES_MS / 1000) or self._present()):
                pass
            return
        batches = watchfiles.watch(
            *present,
            watch_filter=None,
            step=_QUIET_MS,
            stop_event=self._stopping,
            rust_timeout=_LOOK_FOR_DRIVES_MS,
            yield_on_timeout=True,
            force_polling=self._polls or None,
            poll_delay_ms=_POLL_MS,
            ignore_permission_denied=True,
        )
        own = cache().resolve()
        for number, batch in enumerate(batches):
            if self._present() != present:
                return
            # If our own files lie among the photos, each refresh would set off the next.
            paths = (Path(path) for _, path in batch if not Path(path).is_relative_to(own))
            names = {self._roots.id_of(path) or "" for path in paths}
            if not number:
                yield _EVERYTHING
            elif seen := {name for name in names if "/." not in f"/{name}"}:
                yield seen

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                for names in self._changes():
                    self._take_in(names)
            except (OSError, RuntimeError) as error:
                # Linux limits its watches, and watchfiles stops at a name that is not UTF-8.
                if not (self._polls or isinstance(error, FileNotFoundError)):
                    log.warning("The folders are polled for changes: %s", first_line(error))
                    self._polls = True
                self._stopping.wait(_POLL_MS / 1000)

    def _take_in(self, names: Collection[str]) -> None:
        try:
            self._on_change(names)
        except Exception as error:  # Nobody can catch it on this thread, and the watch must go on.
            known = isinstance(error, CirplantError)
            log.error("A change was not taken in: %s", first_line(error), exc_info=not known)
