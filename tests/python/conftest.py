import os
import subprocess
from collections.abc import Callable

import pytest


@pytest.fixture(scope="session")
def command() -> Callable[..., str]:
    """Runs the built `eigenwatch`, and gives its standard output."""

    def run(*arguments: object) -> str:
        words = [os.environ["EIGENWATCH_COMMAND"], *map(str, arguments)]
        return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout

    return run
