"""Times Eigenwatch beside its peers: same data, same cores, same run, and the same answer."""

import argparse
import importlib.util
import json
import math
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import batched_peers
import ica_peers
import numpy as np
import numpy_peer

SHAPES = ["2000x4096x16", "256x16384x64", "1x4000000x32", "1x500000x256"]
ICA_SHAPES = ["200x8192x16", "1x500000x32"]
REPEATS = 3

Timing = tuple[list[float], float]


def load_fleet(binary: Path, task: str, shape: str) -> numpy_peer.Array:
    sizes, precision = shape.split(":")
    with tempfile.NamedTemporaryFile() as file:
        subprocess.run([binary, f"--save={task}:{file.name}", shape], check=True)
        return np.fromfile(file.name, precision).reshape([int(n) for n in sizes.split("x")])


def run_eigenwatch(binary: Path, pattern: str, shape: str) -> dict[tuple[str, str], Timing]:
    """Timings by task and place."""
    options = [
        f"--benchmark_filter={pattern}",
        f"--benchmark_repetitions={REPEATS}",
        "--benchmark_min_time=0.1",
        "--benchmark_format=json",
    ]
    output = subprocess.run([binary, *options, shape], check=True, stdout=subprocess.PIPE).stdout
    timings: dict[tuple[str, str], Timing] = {}
    for run in json.loads(output)["benchmarks"]:
        if run.get("error_occurred"):
            sys.exit(f"{run['name']}: {run['error_message']}")
        if run["run_type"] == "iteration":
            task, place = run["name"].split("/")[:2]
            timings.setdefault((task, place), ([], run["answer"]))[0].append(run["real_time"] / 1e3)
    return timings


def peers_on(
    device: str, tasks: list[str]
) -> dict[str, Callable[[str, numpy_peer.Array, int], Timing]]:
    peers: dict[str, Callable[[str, numpy_peer.Array, int], Timing]] = {}
    if device == "cpu":
        peers["NumPy"] = ica_peers.run_numpy if tasks == ["fastica"] else numpy_peer.run
        if tasks == ["fastica"] and importlib.util.find_spec("sklearn"):
            peers["scikit-learn"] = ica_peers.run_scikit_learn
    for library in batched_peers.installed(device):
        peers[library.name] = partial(batched_peers.run, library)
    return peers


def compare(binary: Path, device: str, tasks: list[str], shape: str, rounds: int) -> bool:
    """Prints one line per task, and returns whether all the answers agree."""
    fleet = load_fleet(binary, tasks[0], shape)
    peers = peers_on(device, tasks)
    ours = "cpu" if device == "cpu" else "cuda-resident"
    seconds: dict[tuple[str, str], list[float]] = defaultdict(list)
    answers: dict[tuple[str, str], float] = {}
    # Taking turns spreads the machine's noise over both sides.
    for _ in range(rounds):
        timings = run_eigenwatch(binary, f"^({'|'.join(tasks)})/{device}", shape)
        for task in tasks:
            if task != "fit":
                timings |= {(task, name): run(task, fleet, REPEATS) for name, run in peers.items()}
        for key, (times, answer) in timings.items():
            seconds[key] += times
            answers[key] = answer
    median = {key: statistics.median(times) for key, times in seconds.items()}

    agree = True
    for task in tasks:
        own = median[task, ours]
        cells = [f"{task:8} {shape:22}", f"Eigenwatch {own * 1e3:.2f} ms"]
        cells.append(f"{fleet.nbytes / own / 1e9:.1f} GB/s")
        if device == "cuda":
            cells.append(f"from host memory {median[task, 'cuda'] * 1e3:.2f} ms")
        if task == "fit" and {"pca", "score"} <= set(tasks):
            passes = (own - median["pca", ours]) / median["score", ours]
            cells.append(f"the decomposition plus {passes:.2f} scoring passes")
        for name in (name for name in peers if (task, name) in median):
            cells.append(
                f"{name} {median[task, name] * 1e3:.2f} ms ({median[task, name] / own:.2f}x)"
            )
            if not math.isclose(answers[task, name], answers[task, ours], rel_tol=2e-3):
                cells.append(f"WHICH GOT {answers[task, name]}, NOT {answers[task, ours]}")
                agree = False
        print(" | ".join(cells), flush=True)
    return agree


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", help="such as 2000x4096x16:float32")
    parser.add_argument("--binary", type=Path, default=Path("build/dev/bin/eigenwatch_benchmarks"))
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--tasks", default="pca,score,fit,fastica")
    parser.add_argument("--quick", action="store_true", help="one round in place of three")
    arguments = parser.parse_args()
    tasks = arguments.tasks.split(",")
    rounds = 1 if arguments.quick else 3
    # FastICA has data and shapes of its own.
    groups = [
        ([task for task in tasks if task != "fastica"], [f"{shape}:float32" for shape in SHAPES]),
        (
            [task for task in tasks if task == "fastica"],
            [f"{shape}:float{bits}" for bits in (32, 64) for shape in ICA_SHAPES],
        ),
    ]
    agreed = [
        compare(arguments.binary, arguments.device, group, shape, rounds)
        for group, shapes in groups
        if group
        for shape in arguments.shapes or shapes
    ]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
