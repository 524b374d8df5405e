"""Lags, smoothing, covariates, drift and gaps, through model files and updates."""

import numpy as np
import pytest
from support import columns, numbers, readings, save_csv, shown, summary

NAMES = ["north", "heat", "south", "east", "west"]
OPTIONS = "--lags 1 --smooth 4 --covariates heat --allow-drift"


def test_a_model_remembers_its_options_and_an_update_cannot_change_them(run):
    values = readings(1500)
    save_csv("pier.csv", values[:1000], NAMES)
    run(f"fit pier.csv -o models {OPTIONS}")
    (model,) = shown(run)
    assert (model["lags"], model["smooth"], model["drifting_channels"]) == (1, 4, [])
    assert model["columns"][3:5] == ["west", "north[-1]"] and len(model["mean"]) == 8
    heat = values[:1000, 1]
    assert model["covariates"] == [{"name": "heat", "least": heat.min(), "most": heat.max()}]

    save_csv("pier.csv", values, NAMES)
    assert "--lags 1" in run("fit pier.csv -o models --update --lags 2", status=1).stderr
    assert summary(run("fit pier.csv -o models --update"))["pier"]["new"] == "500"
    assert shown(run)[0]["rows"] > 1480


def test_a_dead_sensor_costs_neither_the_stream_nor_its_updates(run):
    values = readings(900)
    values[2:, 3] = np.nan
    save_csv("pier.csv", values[:600], NAMES)
    assert 'left out of the model: "east"' in run("fit pier.csv -o models").stderr
    save_csv("pier.csv", values, NAMES)
    assert summary(run("fit pier.csv -o models --update"))["pier"]["new"] == "300"


def test_a_file_without_one_channel_is_scored_on_the_others(run):
    save_csv("pier.csv", readings(2000), NAMES)
    save_csv("today.csv", readings(2000, seed=1)[:, 1:], NAMES[1:])
    run("fit pier.csv -o models")
    result = run("score models today.csv")
    assert 'count as gaps: "north"' in result.stderr
    assert 0.003 < numbers(columns(result.stdout)["alarm"]).mean() < 0.02


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("--lags 1001", 2, "from 0 to 1000"),
        ("--lags 900", 1, "ask for fewer lags"),
        ("--smooth 0", 2, "a whole number from 1"),
        ("--smooth 5 --limits textbook", 2, "no textbook limits"),
        ("--allow-drift --method fa", 2, "only pca and ica"),
        ("--covariates heat,heat", 2, "each of them once"),
        ("--covariates wind", 1, '"wind" is not among'),
        ("--covariates " + ",".join(NAMES), 1, "none is left to watch"),
    ],
)
def test_options_that_cannot_work_say_why(run, options, status, message):
    save_csv("pier.csv", readings(), NAMES)
    assert message in run(f"fit pier.csv -o models {options}", status=status).stderr
