"""Keeps a collection in step with its folders, on a thread of its own."""

import atexit
import os
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path

import psutil

from ...errors import first_line, log
from ...storage.files import cache
from . import apple_photos
from .roots import Roots, is_absent

_QUIET_MS = 250  # Changes are taken in once they pause for this long.
# Drives are polled, since plugging one in or pulling it out sends no event.
_LOOK_FOR_DRIVES_MS = 1000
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
    """Calls `on_change` with the paths that changed, written as ids. It must not raise."""

    def __init__(self, roots: Roots, on_change: Callable[[Collection[str]], object]) -> None:
        self._roots, self._on_change = roots, on_change
        self._stopping = threading.Event()
        self._libraries: dict[Path, object] = {}  # What each Apple Photos library last showed.
        self._thread = threading.Thread(target=self._run, daemon=True)
        # Stop before exit, since Python aborts if it ends during a watch.
        atexit.register(self.stop)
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
        """Until a folder or link comes or goes. The first covers the time before the watch."""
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
        libraries = {
            each for folder in present if (each := apple_photos.library_of(folder.resolve()))
        }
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
            paths = {Path(path) for _, path in batch if not Path(path).is_relative_to(own)}
            if self._links_have_changed(paths):
                return
            names = self._ids_of(paths)
            if not number:
                yield _EVERYTHING
            elif seen := {name for name in names if "/." not in f"/{name}"}:
                yield seen

    def _links_have_changed(self, paths: Collection[Path]) -> bool:
        """A new link's target is not watched yet, and a link that goes takes that watch with it."""
        if not paths:
            return False
        gone = {link for link in self._roots.links.copy() if not os.path.islink(link)}
        self._roots.links -= gone
        return bool(gone) or any(os.path.islink(path) and os.path.isdir(path) for path in paths)

    def _ids_of(self, paths: Collection[Path]) -> set[str]:
        """Linux has one watch for a folder, and reports it under any one of the paths to it.

        So a path is traced to where it really is, and from there to where that was indexed.
        """
        real_folders = {each: Path(os.path.realpath(each)) for each in {p.parent for p in paths}}
        reported = {real_folders[path.parent] / path.name: path for path in paths}
        followed = {Path(os.path.realpath(each)): each for each in self._roots.drives}
        names = set()
        for real in self._that_matter(reported):
            name = self._roots.id_of(real)
            if name is None:
                target = next((each for each in real.parents if each in followed), None)
                indexed = followed[target] / real.relative_to(target) if target else None
                name = self._roots.id_of(indexed or reported.get(real, real))
            names.add(name or "")
        return names

    def _that_matter(self, paths: Iterable[Path]) -> set[Path]:
        """Apple Photos writes all day. Beside its originals, only what it shows matters."""
        kept = set()
        libraries = set()
        for path in paths:
            library = apple_photos.library_of(path.parent)
            inside = path.relative_to(library).as_posix().lower() if library else ""
            if library is None or inside.partition("/")[0] in apple_photos.ORIGINALS:
                kept.add(path)
            elif apple_photos.bears_on_records(inside):
                libraries.add(library)
        for library in libraries:
            shown = apple_photos.state_of(library)
            if library not in self._libraries or shown != self._libraries[library]:
                kept.add(library)
            self._libraries[library] = shown
        return kept

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                for names in self._changes():
                    self._on_change(names)
            except FileNotFoundError:  # A folder went just as its watch began.
                self._stopping.wait(_LOOK_FOR_DRIVES_MS / 1000)
            except Exception as error:  # Nobody can catch it on this thread.
                # Linux limits its watches, and watchfiles stops at a name that is not UTF-8.
                log.warning(
                    "The folders cannot be watched (%s), so they are looked through now and then.",
                    first_line(error),
                )
                for names in self._now_and_then():
                    self._on_change(names)

    def _now_and_then(self) -> Iterator[Collection[str]]:
        """A large library is looked through less often, to keep that to a tenth of the time."""
        pause = 0.0
        while not self._stopping.wait(pause):
            began = time.monotonic()
            yield _EVERYTHING
            pause = min(max(_POLL_MS / 1000, 10 * (time.monotonic() - began)), _LONGEST_PAUSE)
