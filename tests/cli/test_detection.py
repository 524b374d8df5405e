"""The promised rows of the table that benchmarks/detection.py prints."""

import os
import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
import detection  # noqa: E402


@pytest.fixture
def measure(command, monkeypatch):
    monkeypatch.setattr(detection, "LATER_ROWS", 500)  # As many draws, with fewer rows to score.

    def figures_of(part):
        data = Path(os.environ.get("EIGENWATCH_DATA", ""))
        figures = list(detection.figures(part, Path(command), data))
        if not figures:
            pytest.skip(f"EIGENWATCH_DATA names no folder with {part}.tar.xz")
        return figures

    return figures_of


def test_healthy_rows_of_every_kind_alarm_at_the_rate_asked_for(measure):
    assert [f for f in measure("healthy") if not 0.004 <= f.false_alarms <= 0.02] == []


def test_spikes_in_training_do_not_blind_the_model(measure):
    clean, spiked = measure("wild")
    assert spiked.false_alarms <= 0.02 and float(spiked.remark.split("%")[0]) >= 95
    assert 0.5 < clean.detection < 0.95 and spiked.detection >= clean.detection - 0.05


def test_a_rounded_export_raises_no_more_alarms(measure):
    (figure,) = measure("rounded")
    assert figure.false_alarms <= 0.02 and figure.detection >= 0.99


def test_missing_cells_cost_little(measure):
    (figure,) = measure("missing")
    assert figure.false_alarms <= 0.02 and figure.detection >= 0.9
    assert float(figure.remark.split()[-1].rstrip("%")) <= 3


def test_a_covariate_shows_a_loss_of_stiffness_through_frost(measure):
    plain, corrected, smoothed = measure("frost")
    assert max(corrected.false_alarms, smoothed.false_alarms) <= 0.02
    # The simulation's own curves, with an exact limit, find 94.4% of single rows.
    assert plain.detection < 0.1 and corrected.detection >= 0.93 and smoothed.detection >= 0.95


def test_tennessee_eastman(measure):
    defaults, dynamic, _ = measure("tep")
    assert defaults.false_alarms <= 0.025 and defaults.detection >= 0.79
    assert dynamic.false_alarms <= 0.02 and dynamic.detection >= 0.83


def test_batadal(measure):
    defaults, smoothed, _ = measure("batadal")
    assert defaults.false_alarms <= 0.02 and defaults.detection >= 0.72
    assert smoothed.false_alarms <= 0.03 and smoothed.detection >= 0.9
    assert smoothed.remark == "7 of 7 events"


def test_skab(measure):
    figure = measure("skab")[-1]
    assert figure.false_alarms <= 0.1355 and float(figure.remark.split()[1]) > 0.78
