"""The `firesteel` command. All but `submit` and `compare` is the native program's."""

import os
import signal
import sys

from firesteel.engine import EngineError, find_program, program_environment
from firesteel.plugins import plugin_flags


def main() -> None:
    try:
        if sys.argv[1:2] == ["submit"]:
            from firesteel.submit import submit

            submit(sys.argv[2:])
        elif sys.argv[1:2] == ["compare"]:
            from firesteel.compare.command import compare

            compare(sys.argv[2:])
        else:
            program = str(find_program())
            signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec keeps that
            flags = plugin_flags() if sys.argv[1:2] in (["server"], ["sql"]) else []
            words = [program, *sys.argv[1:2], *flags, *sys.argv[2:]]
            os.execve(program, words, program_environment())
    except EngineError as error:
        sys.exit(f"firesteel: {error}")


if __name__ == "__main__":
    main()
