"""Errors, threads, signals and processes."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from samples import assert_same_model, run_python, sensors

import eigenwatch as ew


def test_one_streams_failure_is_raised_with_the_librarys_message():
    with pytest.raises(ew.InputError, match="every channel is constant") as raised:
        ew.fit(np.ones((100, 3)))
    assert pickle.loads(pickle.dumps(raised.value)).status == "no_variation"


def test_a_failed_stream_costs_the_fleet_nothing(tmp_path):
    def broken():
        yield sensors()
        raise OSError("the logger is offline")

    fleet = [sensors(), np.ones((100, 3)), tmp_path / "absent.csv", broken(), sensors(seed=1)]
    with pytest.warns(ew.StreamWarning, match="3 of 5 streams failed") as caught:
        models = ew.fit(fleet)
    assert caught[0].filename == __file__
    assert [bool(model) for model in models] == [True, False, False, False, True]
    assert "absent.csv" in models[2].message and "offline" in models[3].message
    assert_same_model(models[4], ew.fit(fleet[4]))
    with pytest.raises(ew.InputError, match="constant"):
        _ = models[1].limit
    with pytest.raises(ew.InputError, match="stream 1: every channel"):
        pickle.loads(pickle.dumps(models)).check()
    with pytest.warns(ew.StreamWarning):
        assert list(ew.score(models, [sensors()] * 5).errors) == [1, 2, 3]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"component": 2}, TypeError, "no option 'component'"),
        ({"components": 0.9}, TypeError, "components must be an integer"),
        ({"scale": "no"}, TypeError, "scale must be True or False"),
        ({"covariates": "a"}, TypeError, "covariates must be a list"),
        ({"method": "svd"}, ValueError, "one of 'pca', 'ica'"),
        ({"false_alarm_rate": 5}, ValueError, "0.01 means 1%"),
    ],
)
def test_misuse_raises(options, error, message):
    for data in (sensors(), [sensors()], {"named": sensors()}):
        with pytest.raises(error, match=message):
            ew.fit(data, **options)


def test_a_call_takes_only_its_own_kind_of_model():
    for model in (ew.pca(sensors()), None, sensors(), [1, 2]):
        with pytest.raises(TypeError, match="model"):
            ew.score(model, [sensors(), sensors()])


def test_threads_share_an_engine():
    fleet = [sensors(5000, seed=seed) for seed in range(16)]
    with ThreadPoolExecutor(4) as pool:
        for model, expected in zip(pool.map(ew.fit, fleet), ew.fit(fleet), strict=True):
            assert_same_model(model, expected)


def test_python_runs_on_during_a_call_and_ctrl_c_ends_it():
    # The fleet is hours of work, and the signal comes from a thread that needs the GIL.
    output = run_python("""
        import os, signal, threading
        import numpy as np, eigenwatch as ew
        signal.signal(signal.SIGINT, signal.default_int_handler)
        rows = np.random.default_rng(0).normal(size=(100_000, 64))
        threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            ew.fastica(np.broadcast_to(rows, (50_000, *rows.shape)))
        except KeyboardInterrupt:
            print("interrupted", ew.pca(rows).rows)
    """)
    assert output == "interrupted 100000\n"


def test_forked_and_spawned_processes_work_and_numpy_keeps_its_threads():
    output = run_python("""
        import multiprocessing, sys
        import numpy as np, threadpoolctl
        before = threadpoolctl.threadpool_info()
        import eigenwatch as ew
        print(sorted({"pandas", "sklearn", "scipy", "distributed"} & sys.modules.keys()))
        fleet = np.random.default_rng(0).normal(size=(4, 500, 170))
        for method in ["fork"] * 3 + ["spawn"]:
            limits = [model.limit for model in ew.fit(fleet)]
            with multiprocessing.get_context(method).Pool(2) as pool:
                assert [model.limit for model in pool.map(ew.fit, fleet)] == limits
        print(all(pool in threadpoolctl.threadpool_info() for pool in before))
    """)
    assert output == "[]\nTrue\n"
