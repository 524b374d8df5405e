"""Models of format 1 must open, score and update in every later release. Never regenerate them.

Each was fitted on the first 300 rows of rows.npy and updated with the next 100. The CSV files hold
what the last 12 rows gave then.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import columns, numbers, shown, summary

STORED = Path(__file__).parent / "format-1"


@pytest.mark.parametrize("method", ["pca", "ica"])
@pytest.mark.parametrize("verb", ["score", "transform"])
def test_they_give_the_recorded_values(run, method, verb):
    result = run(f"{verb} --rows 500:", STORED / f"{method}.safetensors", STORED / "rows.npy")
    found, recorded = columns(result.stdout), columns((STORED / f"{method}-{verb}.csv").read_text())
    for name, cells in recorded.items():
        assert_allclose(numbers(found[name]), numbers(cells), rtol=1e-4, atol=1e-5, err_msg=name)


@pytest.mark.parametrize("method", ["pca", "ica"])
def test_they_remember_their_rows(run, method):
    shutil.copy(STORED / f"{method}.safetensors", "rows.safetensors")
    result = run("fit -o . --update --rows :500", STORED / "rows.npy")
    assert summary(result)["rows"]["new"] == "100"
    [model] = shown(run, ".")
    assert (model["method"], model["rows"]) == (method, 500)
    assert_allclose(model["mean"], np.load(STORED / "rows.npy")[:500].mean(axis=0), rtol=1e-5)
