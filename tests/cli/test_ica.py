"""FastICA through the command, against scikit-learn and on a real recording."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import FastICA
from support import columns, numbers, shown, summary

ROWS, SOURCES = 4000, 4
CONTRASTS = ["logcosh", "exp", "cube"]
SLOPES = {"logcosh": np.tanh, "exp": lambda y: y * np.exp(-y * y / 2), "cube": lambda y: y**3}


def mixture(seed):
    """Two peaked and two flat sources of unit variance, as mixed rows and the mixing matrix."""
    rng = np.random.default_rng(seed)
    sources = np.c_[rng.laplace(size=(ROWS, 2)), rng.uniform(-1, 1, size=(ROWS, 2))]
    mixing = rng.normal(size=(SOURCES, SOURCES))
    return sources / sources.std(axis=0) @ mixing.T + 5, mixing


def amari_error(unmixing, mixing):
    """0 for a perfect separation, up to order and scale; at most 1."""
    gains = np.abs(unmixing @ mixing)
    spill = sum((gains.sum(axis=axis) / gains.max(axis=axis) - 1).sum() for axis in [0, 1])
    return spill / (2 * SOURCES * (SOURCES - 1))


def mismatch(values, ours, theirs):
    """The largest 1 - |correlation| between a source and its nearest counterpart."""
    correlations = np.corrcoef(ours @ values.T, theirs @ values.T)[:SOURCES, SOURCES:]
    return 1 - np.abs(correlations).max(axis=1).min()


def fit_fleet(run, mixtures, options):
    np.save("fleet.npy", [values for values, _ in mixtures])
    run(f"fit fleet.npy -o models --method ica --tolerance 1e-10 {options}")
    models = shown(run)
    assert all(model["converged"] and all(model["identifiable"]) for model in models)
    return [np.array(model["unmixing"]) for model in models]


def peer(values, contrast, **options):
    return FastICA(fun=contrast, tol=1e-10, max_iter=1000, **options).fit(values).components_


@pytest.mark.parametrize("contrast", CONTRASTS)
def test_the_symmetric_form_matches_scikit_learn(run, contrast):
    mixtures = [mixture(seed) for seed in range(3)]
    fitted = fit_fleet(run, mixtures, f"--contrast {contrast}")
    for (values, mixing), ours in zip(mixtures, fitted, strict=True):
        theirs = peer(values, contrast, random_state=0)
        assert mismatch(values, ours, theirs) < 1e-8
        # Either stops within its tolerance of the one fixed point.
        assert amari_error(ours, mixing) <= amari_error(theirs, mixing) + 1e-5


def extraction_order(sources, contrast):
    """Deflation leaves each source at a fixed point among those that were found after it."""
    pulls = np.abs(SLOPES[contrast](sources).T @ sources) * (1 - np.eye(SOURCES))
    order, rest = [], list(range(SOURCES))
    while rest:
        order.append(rest.pop(pulls[np.ix_(rest, rest)].max(axis=1).argmin()))
    return order


@pytest.mark.parametrize("contrast", CONTRASTS)
def test_deflation_matches_scikit_learn(run, contrast):
    """The result depends on the order of extraction, which hangs on the random start."""
    mixtures = [mixture(seed) for seed in range(24)]
    fitted = fit_fleet(run, mixtures, f"--contrast {contrast} --form deflation")
    excess = []
    for seed, ((values, mixing), ours) in enumerate(zip(mixtures, fitted, strict=True)):
        theirs = peer(values, contrast, algorithm="deflation", random_state=seed)
        excess.append(amari_error(ours, mixing) - amari_error(theirs, mixing))

        # Started roughly on our sources, in our order, it must end exactly on them.
        sources = (values - values.mean(axis=0)) @ ours.T
        sources /= sources.std(axis=0)
        start = np.eye(SOURCES)[extraction_order(sources, contrast)] + 0.1
        turn = peer(sources, contrast, algorithm="deflation", whiten=False, w_init=start)
        assert mismatch(values, ours, turn @ ours) < 1e-8
    # In orders of their own, the two can be compared only on average: within two standard errors.
    assert np.mean(excess) <= 2 * np.std(excess, ddof=1) / np.sqrt(len(excess))


def test_an_ica_model_is_described_transformed_and_scored(run):
    rng = np.random.default_rng(1)
    values = np.c_[rng.laplace(size=(8000, 2)), rng.normal(size=(8000, 3))] @ rng.normal(
        size=(5, 5)
    )
    np.save("pier.npy", values)
    result = run("fit pier.npy -o models --method ica --seed 7")
    line = summary(result)["pier"]
    [model] = shown(run)
    assert model["identifiable"] == [True, True, False, False, False] and model["seed"] == 7
    assert (line["identifiable"], line["converged"]) == ("2", "yes")
    assert int(line["iterations"]) == model["iterations"] and model["change"] < 1e-4
    assert "2 of 5 components are identifiable" in result.stderr
    assert "identifiable 1, 2;" in run("show models").stdout

    table = columns(run("transform models pier.npy").stdout)
    sources = np.transpose([numbers(table[f"component_{k}"]) for k in range(1, 6)])
    assert_allclose(sources, (values - model["mean"]) @ np.transpose(model["unmixing"]), atol=1e-9)
    assert_allclose(sources @ np.transpose(model["mixing"]) + model["mean"], values, atol=1e-9)

    table = columns(run("score models pier.npy").stdout)
    dominant = np.array(model["dominant"])
    residual = sources[:, ~dominant] @ np.transpose(model["mixing"])[~dominant] / model["scale"]
    for name, parts in [
        ("i2", sources[:, dominant]),
        ("ie2", sources[:, ~dominant]),
        ("spe", residual),
    ]:
        assert_allclose(numbers(table[name]), (parts**2).sum(axis=1))
        assert float(table[f"{name}_limit"][0]) == model[f"{name}_limit"]


def test_a_run_that_is_cut_short_says_so(run):
    np.save("pier.npy", mixture(0)[0])
    result = run("fit pier.npy -o models --method ica --max-iterations 1 --components 3")
    assert "had not converged after 1 iteration" in result.stderr
    [model] = shown(run)
    assert (model["converged"], model["iterations"], model["n_components"]) == (False, 1, 3)
    assert "not converged" in run("show models").stdout


def heartbeat(source, hertz=250):
    """Beats a minute, and how well the beats' energy repeats at that rate."""
    energy = np.convolve(source**2, np.hanning(15), "same")
    energy -= energy.mean()
    echo = np.correlate(energy, energy, "full")[len(energy) - 1 :] / (energy @ energy)
    shortest, longest = hertz * 60 // 200, hertz * 60 // 70
    lag = shortest + echo[shortest:longest].argmax()
    return 60 * hertz / lag, echo[lag]


def test_the_foetal_heartbeat_is_parted_from_the_mothers(run, public_data):
    recording = public_data("foetal-ecg") / "foetal_ecg.dat"
    run("fit -o models --method ica --time 0", recording)
    table = columns(run("transform models --time 0", recording).stdout)
    [model] = shown(run)
    beats = [heartbeat(numbers(table[f"component_{k}"])) for k in range(1, 9)]
    rates = [
        rate
        for (rate, regularity), identifiable in zip(beats, model["identifiable"], strict=True)
        if identifiable and regularity > 0.4
    ]
    assert any(abs(rate - 134) < 3 for rate in rates)
    assert any(abs(rate - 80) < 3 for rate in rates)
    # No lead shows the foetus by itself.
    assert all(abs(heartbeat(lead)[0] - 80) < 3 for lead in np.loadtxt(recording).T[1:])
