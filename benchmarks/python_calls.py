"""Times the Python package: beside the same calls in C++, beside scikit-learn, and under Dask.

Run it after scripts/build-dev, as: PYTHONPATH=build/dev/python build/venv/bin/python THIS_FILE
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import compare
import numpy as np

import eigenwatch as ew

FLEETS = [
    ("2000x4096x16:float32", ["pca", "fit", "score"]),
    ("256x16384x64:float32", ["pca", "fit", "score"]),
    ("200x8192x16:float32", ["fastica"]),
]


def seconds_of(call: Callable[[], object]) -> float:
    """Like the C++ benchmark, it frees the results after the clock has stopped."""
    start = time.perf_counter()
    results = call()
    seconds = time.perf_counter() - start
    del results
    return seconds


def overhead(binary: Path, rounds: int) -> None:
    engine = ew.Engine(device="cpu")
    for shape, tasks in FLEETS:
        fleet = compare.load_fleet(binary, tasks[0], shape)
        for task in tasks:
            models = [engine.fit(fleet)] if task == "score" else []
            call = partial(getattr(engine, task), *models, fleet)
            native: list[float] = []
            python: list[float] = []
            for _ in range(rounds):  # Taking turns spreads the machine's noise over both sides.
                native += compare.run_eigenwatch(binary, f"^{task}/cpu/", shape)[task, "cpu"][0]
                call()
                python += [seconds_of(call) for _ in range(2 * compare.REPEATS)]
            theirs, ours = statistics.median(native), statistics.median(python)
            print(
                f"{task:8}{shape:22} C++ {theirs * 1e3:6.1f} ms, Python {ours * 1e3:6.1f} ms: "
                f"{ours / theirs - 1:+.1%}"
            )


def small_calls(rounds: int) -> None:
    from sklearn.decomposition import PCA

    random = np.random.default_rng(0)
    x = random.normal(size=(1000, 8)) @ random.normal(size=(8, 8))
    row, model, fitted = x[:1], ew.fit(x), PCA(4).fit(x)
    pairs: dict[str, tuple[Callable[[], object], Callable[[], object]]] = {
        "PCA of 1,000 x 8": (lambda: ew.pca(x, components=4).components, lambda: PCA(4).fit(x)),
        "one row": (lambda: ew.score(model, row).score, lambda: fitted.transform(row)),
    }
    for name, calls in pairs.items():
        times = [[timeit.timeit(c, number=200) / 200 for c in calls] for _ in range(5 * rounds)]
        ours, theirs = np.median(times, axis=0) * 1e6
        print(f"{name}: {ours:.1f} us, scikit-learn {theirs:.0f} us: {theirs / ours:.1f}x")


def importing(rounds: int) -> None:
    program = "import numpy; from time import *; t = time(); import eigenwatch; print(time() - t)"
    words = [sys.executable, "-c", program]
    times = [float(subprocess.check_output(words)) for _ in range(3 * rounds)]
    print(f"import, after NumPy: {statistics.median(times):.3f} s")


def cluster(rounds: int) -> None:
    from distributed import Client, LocalCluster

    import eigenwatch.dask

    random = np.random.default_rng(0)
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{number}.csv") for number in range(128)]
        rows = random.laplace(size=(50_000, 16)) @ random.normal(size=(16, 16))
        np.savetxt(files[0], rows, "%.5f", ",")
        for file in files[1:]:
            os.link(files[0], file)
        times: dict[int, list[float]] = {1: [], 2: []}
        with (
            LocalCluster(n_workers=1, **options) as smaller,
            LocalCluster(n_workers=2, **options) as larger,
            Client(smaller) as one,
            Client(larger) as two,
        ):
            for _ in range(rounds + 1):
                for workers, client in ((1, one), (2, two)):
                    fit = partial(eigenwatch.dask.fit, files, client=client)
                    times[workers].append(seconds_of(fit))
    alone, paired = (len(files) / statistics.median(times[workers][1:]) for workers in times)
    print(
        f"Dask, CSV files of 50,000 x 16 fitted per second: {alone:.1f} with one worker, "
        f"{paired:.1f} with two: {paired / alone:.2f}x"
    )


def main() -> None:
    parts = ["overhead", "small", "import", "dask"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--binary", type=Path, default="build/dev/bin/eigenwatch_benchmarks")
    arguments = parser.parse_args()
    runs: list[Callable[[int], None]] = [partial(overhead, arguments.binary)]
    runs += [small_calls, importing, cluster]
    for part, run in zip(parts, runs, strict=True):
        if arguments.only in (None, part):
            run(arguments.rounds)


if __name__ == "__main__":
    main()
