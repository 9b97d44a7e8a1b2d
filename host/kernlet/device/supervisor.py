"""Runs a command, passes standard input on to it, and kills it when that input ends.

The input ends whenever the process at the other end of the pipe does, even by SIGKILL, on every operating system.
This file is run as a script, without the package.
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress


def supervise(command: list[str]) -> int:
    child = subprocess.Popen(command, stdin=subprocess.PIPE)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: child.kill())

    def pass_input_on() -> None:
        assert child.stdin
        with suppress(OSError):
            while data := os.read(0, 4096):
                os.write(child.stdin.fileno(), data)
        child.kill()

    threading.Thread(target=pass_input_on, daemon=True).start()
    return child.wait()


if __name__ == "__main__":
    sys.exit(supervise(sys.argv[1:]))
