"""Runs the built command, whose path is in EIGENWATCH_COMMAND, inside a temporary folder.

EIGENWATCH_TEST_DEVICE, if set, is the device for every run that names none.
EIGENWATCH_DATA names the folder of public data sets; tests that need one skip without it.
"""

import os
import subprocess
import tarfile
from pathlib import Path

import pytest

ON_A_DEVICE = ("fit", "score", "transform", "evaluate", "report")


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
        device = os.environ.get("EIGENWATCH_TEST_DEVICE")
        if device and line.startswith(ON_A_DEVICE) and "--device" not in line:
            arguments += ["--device", device]
        result = subprocess.run(arguments, encoding="utf-8", timeout=120, **options)
        assert result.returncode == status, result.stderr
        return result

    return run_command


@pytest.fixture(scope="session")
def public_data(tmp_path_factory):
    """Takes the name of a data set, and returns a folder that holds its files."""

    def unpack(name):
        archive = Path(os.environ.get("EIGENWATCH_DATA", ""), f"{name}.tar.xz")
        if not archive.is_file():
            pytest.skip(f"EIGENWATCH_DATA names no folder with {archive.name}")
        folder = tmp_path_factory.mktemp(name)
        with tarfile.open(archive) as files:
            for member in files:
                if member.isfile():
                    (folder / Path(member.name).name).write_bytes(files.extractfile(member).read())
        return folder

    return unpack
