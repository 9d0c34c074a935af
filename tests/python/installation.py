"""Builds programs and plug-ins outside the tree, against what `cmake --install` gives."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
STRICT = ["-Wall", "-Wextra", "-Werror", "-Wno-missing-field-initializers"]


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Installation:
    def __init__(self, build, folder):
        self.folder, self.prefix = folder, folder / "prefix"
        output_of("cmake", "--install", build, "--prefix", self.prefix, "--component", "library")
        [self.library] = self.prefix.glob("lib*/**/libfiresteel.so")
        self.is_sanitized = any("-fsanitize" in flag for flag in self.flags("--libs"))

    def flags(self, *which):
        found = os.environ | {"PKG_CONFIG_PATH": str(self.library.parent / "pkgconfig")}
        return shlex.split(output_of("pkg-config", *which, "firesteel", env=found))

    def preloads(self):
        """What Python's environment needs to load the library.

        A sanitizer's run-time must be the first library of a process. Python's leaks are not ours.
        """
        if not self.is_sanitized:
            return {}
        needed = [word for word in output_of("ldd", self.library).split() if word.startswith("/")]
        first = [path for path in needed if "libasan" in path or "libtsan" in path]
        first.append(output_of("c++", "-print-file-name=libstdc++.so").strip())
        return {
            "LD_PRELOAD": " ".join(first),
            "ASAN_OPTIONS": "detect_leaks=0",
            # The allocators of pyarrow and Polars hold more locks than ThreadSanitizer can count,
            # and start a thread behind its back. Either crashes it.
            "TSAN_OPTIONS": "detect_deadlocks=0",
            "JE_ARROW_MALLOC_CONF": "background_thread:false",
            "_RJEM_MALLOC_CONF": "background_thread:false",
        }

    def copy_of(self, source):
        """So that nothing of the checkout is within reach of an include."""
        copy = shutil.copytree if (ROOT / source).is_dir() else shutil.copy
        return Path(copy(ROOT / source, self.folder / Path(source).name))

    def compile(self, source, suffix, *flags):
        copy = self.copy_of(source)
        built = self.folder / (copy.stem + suffix)
        output_of(
            "cc", *STRICT, *(copy.glob("*.c") if copy.is_dir() else [copy]), *flags, "-o", built
        )
        return built

    def program(self, source):
        found = f"-Wl,-rpath,{self.library.parent}"
        return self.compile(source, "", *self.flags("--cflags", "--libs"), found)

    def plugin(self, source):
        return self.compile(source, ".so", "-shared", "-fPIC", *self.flags("--cflags"), "-lm")
