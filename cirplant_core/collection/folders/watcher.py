"""Keeps a collection in step with its folders, on a thread of its own."""

import atexit
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path

import psutil

from ...errors import CirplantError, first_line, log
from ...storage.files import cache
from . import apple_photos
from .roots import Roots, is_absent

_QUIET_MS = 250  # Changes are taken in once they pause for this long.
_LOOK_FOR_DRIVES_MS = 1000  # Plugging one in or pulling it out sends no event.
_POLL_MS = 3000
_LONGEST_PAUSE = 300  # Seconds.
_EVERYTHING = ("",)
_REMOTE = (  # How the names of network file systems begin.
    *("nfs", "cifs", "smb", "afp", "webdav", "davfs", "9p", "drvfs", "ceph", "vboxsf"),
    *("fuse.sshfs", "fuse.rclone", "fuse.gvfsd", "fuse.glusterfs", "fuse.s3fs"),
)


def _is_on_a_network_drive(folder: Path) -> bool:
    """Such a drive sends no event for what another machine changes."""
    above = [m for m in psutil.disk_partitions(all=True) if folder.is_relative_to(m.mountpoint)]
    # Of mounts at one point, the last covers the others.
    mount = max(reversed(above), key=lambda each: len(each.mountpoint), default=None)
    return bool(mount and mount.fstype.lower().startswith(_REMOTE))


class Watcher:
    """Calls `on_change` with the paths that changed, written as ids."""

    def __init__(self, roots: Roots, on_change: Callable[[Collection[str]], object]) -> None:
        self._roots, self._on_change = roots, on_change
        self._stopping = threading.Event()
        self._missed: set[str] = set()  # Changes that could not be taken in.
        self._private: dict[Path, frozenset[str] | None] = {}  # By Apple Photos library.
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
        if any(_is_on_a_network_drive(folder.resolve()) for folder in present):
            yield from self._now_and_then()
            return
        # A folder may be only a library's originals, and it is the database that hides a photo.
        libraries = {each for folder in present if (each := apple_photos.library_of(folder))}
        batches = watchfiles.watch(
            *{*present, *libraries},
            watch_filter=None,
            step=_QUIET_MS,
            stop_event=self._stopping,
            rust_timeout=_LOOK_FOR_DRIVES_MS,
            yield_on_timeout=True,
            poll_delay_ms=_POLL_MS,
            ignore_permission_denied=True,
        )
        own = cache().resolve()
        for number, batch in enumerate(batches):
            if self._present() != present:
                return
            # If our own files lie among the photos, each refresh would set off the next.
            paths = (Path(path) for _, path in batch if not Path(path).is_relative_to(own))
            names = {self._roots.id_of(path) or "" for path in self._that_matter(paths)}
            if not number:
                yield _EVERYTHING
            elif seen := {name for name in names if "/." not in f"/{name}"}:
                yield seen

    def _that_matter(self, paths: Iterable[Path]) -> set[Path]:
        """Apple Photos writes all day. Beside its originals, only what it hides matters."""
        kept, libraries = set(), set()
        for path in paths:
            library = apple_photos.library_of(path.parent)
            part = path.relative_to(library).parts[0].lower() if library else None
            if library and part == "database":
                libraries.add(library)
            elif part is None or part in apple_photos.ORIGINALS:
                kept.add(path)
        for library in libraries:
            private = apple_photos.private_shots(library)
            if library not in self._private or private != self._private[library]:
                kept.add(library)
            self._private[library] = private
        return kept

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                for names in self._changes():
                    self._take_in(names)
            except FileNotFoundError:  # A folder went just as its watch began.
                self._stopping.wait(_LOOK_FOR_DRIVES_MS / 1000)
            except Exception as error:  # Nobody can catch it on this thread.
                # Linux limits its watches, and watchfiles stops at a name that is not UTF-8.
                log.warning(
                    "The folders cannot be watched (%s), so they are looked through now and then.",
                    first_line(error),
                )
                for names in self._now_and_then():
                    self._take_in(names)

    def _now_and_then(self) -> Iterator[Collection[str]]:
        """A large library is looked through less often, to keep that to a tenth of the time."""
        pause = 0.0
        while not self._stopping.wait(pause):
            began = time.monotonic()
            yield _EVERYTHING
            pause = min(max(_POLL_MS / 1000, 10 * (time.monotonic() - began)), _LONGEST_PAUSE)

    def _take_in(self, names: Collection[str]) -> None:
        self._missed.update(names)
        try:
            self._on_change(self._missed)
            self._missed = set()
        except Exception as error:  # Nobody can catch it on this thread, and the watch must go on.
            known = isinstance(error, CirplantError)
            log.error("A change was not taken in: %s", first_line(error), exc_info=not known)
