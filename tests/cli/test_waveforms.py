"""Raw waveforms as rows: --window and --cycle."""

import numpy as np
from support import readings, save_csv, shown


def test_cycles_give_the_model_of_the_folded_rows(run):
    cycles = readings(channels=6)
    np.save("folded.npy", cycles)
    np.save("raw.npy", np.append(cycles.ravel(), [1, 2]))
    run("fit folded.npy -o a")
    run("fit raw.npy --cycle 6 -o b")
    np.testing.assert_allclose(shown(run, "b")[0]["eigenvalues"], shown(run, "a")[0]["eigenvalues"])


def test_an_update_stays_in_step_with_cycles_that_the_file_ends_within(run):
    cycles = readings(rows=600, channels=6)
    samples = cycles.reshape(-1, 1)
    save_csv("engine.csv", samples[: 6 * 300 + 4], ["pressure"])
    run("fit engine.csv --cycle 6 -o models")
    save_csv("engine.csv", samples, ["pressure"])
    run("fit engine.csv --update -o models")
    model = shown(run)[0]
    assert model["rows"] == 599
    np.testing.assert_allclose(model["mean"], np.delete(cycles, 300, axis=0).mean(axis=0))
    assert "--cycle 6" in run("fit engine.csv --update --cycle 3 -o models", status=1).stderr
