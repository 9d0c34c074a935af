"""Confines this process, and all that it starts, so that it can change nothing outside.

Every file system is made read-only, and its folders are then covered with overlays whose changes
go to a scratch folder. So paths keep their meaning, whatever code writes to them. The only network
is a loopback of its own. None of this needs privileges: only Linux 5.12, and user namespaces.
"""

import ctypes
import fcntl
import os
import re
import socket
import stat
import struct
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

LIBC = ctypes.CDLL(None, use_errno=True)
NEW_MOUNTS, NEW_IPC, NEW_USERS, NEW_NETWORK = 0x20000, 0x8000000, 0x10000000, 0x40000000
MOUNT_BIND, MOUNT_PRIVATE = 0x1000, 0x40000
MOUNT_SETATTR, AT_FDCWD, AT_RECURSIVE, READ_ONLY = 442, -100, 0x8000, 1
SET_INTERFACE_FLAGS, INTERFACE_UP = 0x8914, 1
KERNELS_OWN = {Path("/proc"), Path("/sys"), Path("/dev")}


def check(result: int) -> None:
    if result != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def mount(
    source: Path | str, target: Path, kind: str = "", flags: int = 0, options: str = ""
) -> int:
    words = map(os.fsencode, (source, target, kind))
    return int(LIBC.mount(*words, ctypes.c_ulong(flags), options.encode()))


def set_read_only(path: Path, is_read_only: bool) -> None:
    """For the mount at that path, and all below it."""
    changes = (READ_ONLY, 0) if is_read_only else (0, READ_ONLY)
    attributes = struct.pack("4Q", *changes, MOUNT_PRIVATE, 0)
    number, folder, flags, size = map(
        ctypes.c_long, (MOUNT_SETATTR, AT_FDCWD, AT_RECURSIVE, len(attributes))
    )
    check(LIBC.syscall(number, folder, bytes(path), flags, attributes, size))


def held(folder: Path) -> Path:
    """Another name for the folder as it is now, which no later mount can cover."""
    return Path(f"/proc/self/fd/{os.open(folder, os.O_PATH)}")


def enter_namespaces() -> None:
    user, group = os.geteuid(), os.getegid()
    check(LIBC.unshare(NEW_USERS | NEW_MOUNTS | NEW_NETWORK | NEW_IPC))
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
    Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    with socket.socket() as control:
        fcntl.ioctl(control, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", INTERFACE_UP))


def mount_points() -> set[Path]:
    lines = Path("/proc/self/mountinfo").read_bytes().splitlines()
    unescaped = (
        re.sub(rb"\\(\d{3})", lambda m: bytes([int(m[1], 8)]), s.split()[4]) for s in lines
    )
    return {Path(os.fsdecode(point)) for point in unescaped}


def places_to_cover(path: Path, above_mounts: set[Path]) -> Iterator[Path]:
    """An overlay cannot have mounts inside it, so such a folder's entries are taken one by one."""
    if path in KERNELS_OWN or path.is_symlink():
        return
    if path not in above_mounts:
        yield path
    elif os.access(path, os.R_OK | os.X_OK):
        for entry in path.iterdir():
            yield from places_to_cover(entry, above_mounts)


def nearest_foreign(path: Path) -> Path:
    """An overlay cannot copy a folder of another owner, so one has to start at it."""
    own = (os.geteuid(), os.getegid())
    folders = (folder for folder in (path, *path.parents) if os.path.isdir(folder))  # noqa: PTH112
    return next((f for f in folders if (f.stat().st_uid, f.stat().st_gid) != own), Path("/"))


def cover(place: Path, original: Path, changes: Path) -> None:
    """What cannot be covered stays read-only."""
    mode = original.stat().st_mode
    if stat.S_ISDIR(mode):
        (changes / "upper").mkdir(parents=True)
        (changes / "work").mkdir()
        layers = f"lowerdir={original},upperdir={changes}/upper,workdir={changes}/work"
        mount("overlay", place, "overlay", options=f"{layers},userxattr")
    elif stat.S_ISSOCK(mode) or stat.S_ISFIFO(mode):  # read-only does not close these
        check(mount("/dev/null", place, flags=MOUNT_BIND))


def confine(scratch: Path, likely_outputs: Iterable[Path]) -> Path:
    """Before any thread starts. Returns the one name by which `scratch` can still be written."""
    working = Path.cwd()
    above_mounts = {folder for point in mount_points() for folder in point.parents}
    likely = [working, Path.home(), Path(tempfile.gettempdir()), *likely_outputs]
    starts = {nearest_foreign(path.resolve()) for path in likely} - above_mounts
    places = {*places_to_cover(Path("/"), above_mounts), Path("/dev/shm"), *starts}

    enter_namespaces()
    originals = {place: held(place) for place in sorted(places) if os.path.exists(place)}  # noqa: PTH110
    set_read_only(Path("/"), True)
    check(mount(scratch, scratch, flags=MOUNT_BIND))
    set_read_only(scratch, False)
    writable = held(scratch)
    for number, (place, original) in enumerate(originals.items()):
        cover(place, original, writable / "changes" / str(number))
        os.close(int(original.name))
    os.chdir(working)
    if not os.access(tempfile.gettempdir(), os.W_OK):  # it has a mount point below it
        tempfile.tempdir = os.environ["TMPDIR"] = "/dev/shm"
    return writable
