"""Each page's examples, in order, as one program."""

import re
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize("page", ["python.md", "clusters.md"])
def test_the_examples_run(page, tmp_path):
    text = (Path(__file__).parents[2] / "docs" / page).read_text()
    examples = re.findall(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    assert len(examples) >= 2
    (tmp_path / "examples.py").write_text("\n".join(examples))
    subprocess.run([sys.executable, "examples.py"], cwd=tmp_path, check=True, timeout=300)
