"""Published and promised figures on the Tennessee Eastman process.

Each fault starts at row 160, from 0.
"""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import columns, numbers

# Yin et al. 2012, in %: faults 1 to 15, and healthy rows.
YIN_DETECTION = [
    *[99.88, 98.75, 12.88, 100, 33.63, 100, 100, 98.00],
    *[8.38, 60.50, 78.88, 99.13, 95.38, 100, 14.13],
]
YIN_FALSE_ALARMS = 6.13
RUNS = [f"d{fault:02}_te" for fault in range(22)]


@pytest.fixture(scope="module")
def tep(public_data):
    return public_data("tep")


def score_runs(run, tep, fit_options):
    run(f"fit --transpose -o models {fit_options}", tep / "d00.dat")
    run("score models -o scores", *[tep / f"{name}.dat" for name in RUNS])
    return [columns(Path("scores", f"{name}.csv").read_text()) for name in RUNS]


def test_the_table_of_yin_is_reproduced(run, tep, capsys):
    def rate(table):
        over = [numbers(table[name]) > numbers(table[f"{name}_limit"]) for name in ["t2", "spe"]]
        return 100 * np.logical_or(*over)[160:].mean()

    tables = score_runs(run, tep, "--columns 0:22,41:52 --components 9 --limits textbook")
    false_alarms, *detection = map(rate, tables[:16])
    with capsys.disabled():
        print(
            f"\nYin's protocol: {false_alarms:.3f}% false alarms; detection", np.round(detection, 2)
        )
    assert_allclose(detection, YIN_DETECTION, rtol=0, atol=0.2)
    assert false_alarms == pytest.approx(YIN_FALSE_ALARMS, abs=0.01)


@pytest.mark.parametrize("options", ["", *[f"--method ica --seed {seed}" for seed in range(5)]])
def test_defaults_detect_more_with_fewer_false_alarms(run, tep, capsys, options):
    healthy, *faulty = [100 * numbers(table["alarm"]) for table in score_runs(run, tep, options)]
    detection = np.mean([alarms[160:] for alarms in faulty])
    with capsys.disabled():
        print(
            f"\n{options or 'Defaults'}: {healthy.mean():.2f}% false alarms "
            f"({healthy[160:].mean():.2f}% from row 160), {detection:.2f}% detection"
        )
    assert max(healthy.mean(), healthy[160:].mean()) <= 2.5
    assert detection >= 79
