"""Starts the `eigenwatch` command. It lies outside the package, whose import would load NumPy."""

import os
import signal
import sys


def main() -> None:
    command = os.path.join(os.path.dirname(__file__), "eigenwatch", "native", "eigenwatch")
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(command, sys.argv)
