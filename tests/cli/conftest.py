"""Runs the built command, whose path is in EIGENWATCH_COMMAND, inside a temporary folder."""

import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def command():
    return str(Path(os.environ["EIGENWATCH_COMMAND"]).resolve())


@pytest.fixture
def run(command, tmp_path, monkeypatch):
    """Takes a command line without quoting, then any further words, and checks the exit status."""
    monkeypatch.chdir(tmp_path)

    def run_command(line, *words, status=0, **options):
        options.setdefault("stdout", subprocess.PIPE)
        options.setdefault("stderr", subprocess.PIPE)
        arguments = [command, *line.split(), *map(str, words)]
        result = subprocess.run(arguments, encoding="utf-8", timeout=120, **options)
        assert result.returncode == status, result.stderr
        return result

    return run_command
