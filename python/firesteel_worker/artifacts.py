"""Lays a session's artifacts out under their names, which the engine has checked."""

import contextlib
import fcntl
import importlib
import os
import shutil
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

SUBMITTED_FILES = os.environ.get("FIRESTEEL_FILES")  # the folder of `firesteel submit`
INSTALLED: set[str] = set()


def unpack_tar(archive: Path, folder: Path) -> None:
    with tarfile.open(archive) as members:
        for member in members:
            target = (folder / member.name).resolve()
            reached = [target]
            if member.islnk():
                reached.append((folder / member.linkname).resolve())
            if member.isdev() or not all(path.is_relative_to(folder) for path in reached):
                raise ValueError(f"the archive's member {member.name} would leave its folder")
            members.extract(member, folder)


def unpack(archive: Path, target: Path) -> None:
    """The target appears whole or not at all."""
    folder = Path(tempfile.mkdtemp(dir=target.parent)).resolve()
    if zipfile.is_zipfile(archive):
        with zipfile.ZipFile(archive) as members:
            members.extractall(folder)  # it keeps every member inside
    else:
        unpack_tar(archive, folder)
    folder.rename(target)


def copy(contents: Path, target: Path) -> None:
    """An interrupt kills a worker anywhere, and the next one trusts a target that exists."""
    partial = Path(tempfile.mkdtemp(dir=target.parent), target.name)
    shutil.copyfile(contents, partial)
    partial.rename(target)
    partial.parent.rmdir()


def place(name: str, contents: Path, root: Path) -> None:
    kind, _, rest = name.partition("/")
    target = root / (rest.rpartition("#")[2] if kind == "archives" else rest)
    if not target.resolve().is_relative_to(root):
        raise ValueError(f"the artifact {name} would leave the session's folder")
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        if kind == "archives":
            unpack(contents, target)
        else:
            copy(contents, target)
    if kind == "pyfiles" and target.suffix != ".py":
        sys.path.insert(1, str(target))
    if kind != "pyfiles":  # as in Spark, a function finds a file by its bare name
        os.chdir(root)


def announce(root: Path | str) -> None:
    with contextlib.suppress(ImportError):  # pyspark-client has no SparkFiles
        from pyspark import SparkFiles

        SparkFiles._root_directory = str(root)
        SparkFiles._is_running_on_worker = True


def install(folder: str | None, artifacts: dict[str, str]) -> None:
    if SUBMITTED_FILES:
        announce(SUBMITTED_FILES)
    fresh = [name for name in artifacts if name not in INSTALLED]
    if not folder or not fresh:
        return
    root = Path(folder).resolve() / "root"
    if not INSTALLED:
        sys.path.insert(1, str(root))
        announce(SUBMITTED_FILES or root)
    with Path(folder, "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for name in fresh:
            place(name, Path(artifacts[name]), root)
            INSTALLED.add(name)
    importlib.invalidate_caches()


def include(folder: str | None, names: list[str]) -> None:
    """A session that has no artifacts has no folder, so only absolute names mean anything."""
    for name in names:
        path = Path(folder, "root", name) if folder else Path(name)
        if path.is_absolute() and str(path) not in sys.path:
            sys.path.insert(1, str(path))
