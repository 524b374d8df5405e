"""The models of machine cycles through the command, against scikit-learn and NumPy."""

import os
import subprocess
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import NMF, PCA, FactorAnalysis
from sklearn.metrics import roc_auc_score
from support import columns, numbers, readings, shown

METHODS = ["pca", "mfica", "fa", "nmf", "positive-pca"]
ANGLE = np.linspace(0, 1, 256)


def bump(centre, width):
    return np.exp(-(((ANGLE - centre) / width) ** 2))


def cycles(rows, seed, fault=0):
    """Three events of random strength, in noise that is tenfold where they are loud."""
    rng = np.random.default_rng(seed)
    events = np.array([bump(0.3, 0.03), 3 * bump(0.5, 0.05), 2 * bump(0.7, 0.04)])
    noise = (0.03 + 0.1 * events.sum(axis=0)) * rng.normal(size=(rows, len(ANGLE)))
    return np.abs(rng.exponential(size=(rows, 3)) @ (events + 0.1) + noise + fault)


def scored(run, rows, column="score"):
    np.save("new.npy", rows)
    return numbers(columns(run("score models new.npy").stdout)[column])


def fit(run, rows, options=""):
    np.save("healthy.npy", rows)
    run(f"fit healthy.npy -o models --overwrite {options}")
    return shown(run)[0]


@pytest.mark.parametrize("rows", [400, 13])  # The second is a wide model.
def test_the_pca_likelihood_is_that_of_scikit_learn(run, rows):
    healthy, new = readings(rows, 9), readings(50, 9, seed=1)
    fit(run, healthy, "--components 3 --no-scale")
    right = -PCA(3, svd_solver="full").fit(healthy).score_samples(new)
    assert_allclose(scored(run, new, "nll"), right, rtol=1e-6)


def test_auto_finds_the_planted_order_for_pca_and_its_likelihood_is_calibrated(run):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(22_000, 4)) @ rng.normal(size=(4, 30)) + rng.normal(size=(22_000, 30))
    for options in ["--no-scale", ""]:
        assert fit(run, rows[:2000], f"--components auto {options}")["n_components"] == 4
    nll, limit = (scored(run, rows[2000:], name) for name in ["nll", "nll_limit"])
    assert 0.003 <= np.mean(nll > limit) <= 0.02


@pytest.mark.parametrize("count", [2, 3, 6])
def test_factor_analysis_fits_at_least_as_well_as_scikit_learn(run, count):
    rows = cycles(300, seed=count)[:, ::4]
    model = fit(run, rows, f"--method fa --components {count}")
    peer = FactorAnalysis(count, svd_method="lapack").fit(rows)
    peer_nll = -peer.score(rows)
    peer.components_ = np.array(model["components"])
    peer.noise_variance_ = np.array(model["noise_variance"])
    nll = scored(run, rows)
    assert_allclose(nll, -peer.score_samples(rows), atol=1e-4, rtol=1e-6)
    assert nll.mean() <= peer_nll + 1e-3


@pytest.mark.parametrize("count", [2, 3, 6])
def test_nmf_fits_at_least_as_well_as_scikit_learn(run, count):
    rows = cycles(300, seed=count)[:, ::4]
    model = fit(run, rows, f"--method nmf --components {count}")
    table = columns(run("transform models healthy.npy").stdout)
    sources = np.transpose([numbers(table[f"component_{k + 1}"]) for k in range(count)])
    squares = np.sum((rows - sources @ model["components"]) ** 2, axis=1)
    assert_allclose(scored(run, rows, "spe"), squares, rtol=1e-4)
    assert min(sources.min(), np.min(model["components"])) >= 0
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        peer = NMF(count, random_state=0).fit(rows)
    assert squares.sum() <= peer.reconstruction_err_**2 * (1 + 1e-4)


def test_diagonal_noise_hears_a_quiet_fault_and_is_deafer_to_a_loud_one(run, capsys):
    faults = {"quiet": 0.06 * bump(0.1, 0.03), "loud": 0.35 * bump(0.52, 0.015)}
    auc = {}
    for options in ["mfica", "mfica --noise isotropic", "pca --no-scale --components 3"]:
        fit(run, cycles(400, 0), f"--method {options}" + " --components 3" * ("pca" not in options))
        healthy = scored(run, cycles(500, 1))
        for zone, fault in faults.items():
            scores = np.r_[healthy, scored(run, cycles(500, 2, fault))]
            auc.setdefault(zone, []).append(roc_auc_score(np.arange(1000) >= 500, scores))
    with capsys.disabled():
        print("\nAUC of diagonal, isotropic, PCA:", {z: np.round(a, 3) for z, a in auc.items()})
    assert auc["quiet"][0] >= max(auc["quiet"][1:]) + 0.15
    assert auc["loud"][0] < min(auc["loud"][1:])


@pytest.mark.parametrize("method", METHODS)
def test_a_stored_model_places_a_fault_and_takes_updates(run, method):
    fit(run, cycles(150, 0), f"--method {method} --components 3")
    for night in (1, 2):  # The second reads the baseline that the first stored.
        np.save("night.npy", cycles(40, night))
        run("fit --update healthy=night.npy -o models")
    assert shown(run)[0]["rows"] > 190
    np.save("new.npy", cycles(30, 3, fault=2 * bump(ANGLE[40], 0.005)))
    table = columns(run("score models new.npy --residuals").stdout)
    residuals = np.array([numbers(cells) for cells in list(table.values())[-256:]])
    assert residuals.mean(axis=1).argmax() == 40
    assert scored(run, np.load("new.npy"), "alarm").mean() > 0.9


@pytest.mark.parametrize("method", ["mfica", "nmf"])
def test_negative_values_are_refused_by_name(run, method):
    rows = cycles(50, 0)
    rows[:, 7] -= 20
    np.save("signed.npy", rows)
    message = run(f"fit signed.npy -o models --method {method}", status=1).stderr
    assert 'channel "7" falls to -' in message
    assert "use pca or fa" in message


@pytest.mark.parametrize(
    "options",
    [
        "--noise isotropic",
        "--method nmf --noise diagonal",
        "--method fa --variance 0.9",
        "--method fa --components mean",
        "--method mfica --limits textbook",
        "--method nmf --components 65",
    ],
)
def test_an_option_that_the_method_would_ignore_is_refused(run, options):
    np.save("healthy.npy", cycles(50, 0))
    run(f"fit healthy.npy -o models {options}", status=2)


def test_sixty_thousand_channels_of_rank_three_need_no_covariance(run, command):
    rng = np.random.default_rng(0)
    np.save("wide.npy", rng.normal(size=(100, 3)) @ rng.normal(size=(3, 60_000)))
    line = [command, "fit", "wide.npy", "-o", "models", "--device", "cpu"]
    with subprocess.Popen(line, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    assert usage.ru_maxrss * 1024 < 1e9
    assert shown(run)[0]["n_components"] == 3


def test_the_hydraulic_rig_with_default_settings(run, public_data, capsys):
    folder = public_data("hydraulic")
    run("fit -o models", folder / "healthy.npy")
    healthy, faulty = (
        columns(run("score models", folder / name).stdout)
        for name in ["held-out.npy", "faulty.npy"]
    )
    false_alarms, detection = (numbers(table["alarm"]).mean() for table in (healthy, faulty))
    scores = numbers(healthy["score"] + faulty["score"])
    auc = roc_auc_score(np.arange(len(scores)) >= len(healthy["score"]), scores)
    with capsys.disabled():
        print(f"\nHydraulic rig: {false_alarms:.2%} false alarms, {detection:.2%}, AUC {auc:.4f}")
    assert false_alarms <= 0.025
    assert detection >= 0.95
    assert auc >= 0.99
