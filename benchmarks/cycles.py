"""Times the models of machine cycles beside their peers: same data, same cores, same run.

Each answer is judged here, in float64, by a loss of which less is better. A peer runs at each of
several settings, and the fastest that comes within a margin of Eigenwatch's loss is reported; or
else its best, marked as worse. The run fails where Eigenwatch's loss is worse than that of a peer
at its defaults.
"""

import argparse
import importlib.util
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import mean_field_peer
import numpy as np
from mean_field_peer import Array
from scipy.optimize import nnls
from sklearn.decomposition import NMF, PCA, FactorAnalysis
from threadpoolctl import threadpool_limits

COMPONENTS = {"pca": 10, "nmf": 8, "fa": 8, "mfica": 8}
# The mean share of each eigenvalue, the share of the squared residual, and nats per row.
MARGINS = {"pca": 1e-2, "nmf": 1e-3, "fa": 0.05, "mfica": 0.05}
REPEATS = 3

Found = tuple[Array, Array | None]  # The components, and the noise.
Attempt = tuple[str, str, Callable[[], Found]]  # A peer, its setting, and the call.


def cycles(kind: str, rows: int, bins: int, precision: str) -> Array:
    """Bursts of random strength in noise: eight of them, or 64 that fade without a gap."""
    rng = np.random.default_rng(0)
    count = 8 if kind == "gap" else 64
    angle = np.linspace(0, 1, bins)
    centres, widths = rng.uniform(0.05, 0.95, (count, 1)), rng.uniform(0.01, 0.05, (count, 1))
    signatures = np.exp(-(((angle - centres) / widths) ** 2))
    if kind == "no-gap":
        signatures /= np.arange(1, count + 1)[:, None] ** 0.25
    noise = 0.05 + 0.1 * signatures.sum(axis=0)
    x = rng.exponential(size=(rows, count)) @ signatures + noise * rng.normal(size=(rows, bins))
    return np.asarray(np.abs(x), precision)


def loss(method: str, x: Array, found: Found) -> float:
    components, noise = np.asarray(found[0], np.float64), np.asarray(found[1], np.float64)
    x = x.astype(np.float64)
    if method == "mfica":
        return float(mean_field_peer.nll(x, components, noise).mean())
    if method == "nmf":
        basis, triangle = np.linalg.qr(components.T)
        inside = x @ basis
        outside = np.sum(x**2) - np.sum(inside**2)
        return float(np.log(outside + sum(nnls(triangle, row)[1] ** 2 for row in inside)))
    x -= x.mean(axis=0)
    if method == "pca":
        projected = x @ np.linalg.qr(components.T)[0]
        return -float(np.linalg.slogdet(projected.T @ projected)[1]) / len(components)
    inner = np.eye(len(components)) + components / noise @ components.T
    h = x @ (components / noise).T
    squares = np.sum(x**2 / noise) - np.sum(h * np.linalg.solve(inner, h.T).T)
    logs = np.log(2 * np.pi * noise).sum() + np.linalg.slogdet(inner)[1]
    return float(squares / len(x) + logs) / 2


def attempts(method: str, x: Array, goal: float) -> Iterator[Attempt]:
    """The first of each peer's is its default."""
    count = COMPONENTS[method]

    def estimator(kind: Any, **options: Any) -> Attempt:
        def call() -> Found:
            fitted = kind(count, random_state=0, **options).fit(x)
            return fitted.components_, getattr(fitted, "noise_variance_", None)

        return "scikit-learn", " ".join(f"{k}={v}" for k, v in options.items()), call

    def low_rank(**options: int) -> Found:
        import torch

        return torch.pca_lowrank(torch.from_numpy(x), **options)[2][:, :count].T.numpy(), None

    def mean_field(steps: int) -> Found:
        start = NMF(count, init="nndsvda", max_iter=steps, random_state=0)
        sources = start.fit_transform(x)
        return mean_field_peer.fit(x, start.components_, sources, goal)

    if method == "pca":
        yield estimator(PCA)
        yield estimator(PCA, svd_solver="arpack")
        for power in (1, 2, 3, 4):
            yield estimator(PCA, svd_solver="randomized", iterated_power=power)
        if importlib.util.find_spec("torch"):
            for power in (2, 1, 3, 4, 6):
                yield "PyTorch", f"q=16 niter={power}", partial(low_rank, q=16, niter=power)
    elif method == "nmf":
        yield estimator(NMF)
        yield from (estimator(NMF, max_iter=steps) for steps in (10, 20, 40, 80))
    elif method == "fa":
        yield estimator(FactorAnalysis)
        yield from (estimator(FactorAnalysis, tol=tolerance) for tolerance in (10, 100, 1000))
    else:
        for steps in (40, 10):
            yield "NumPy", f"after {steps} steps of NMF", partial(mean_field, steps)


def timed(call: Callable[[], Found]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def run_eigenwatch(binary: Path, device: str, method: str, x: Array) -> tuple[list[float], Found]:
    count = COMPONENTS[method]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "rows")
        x.tofile(file)
        shape = f"1x{x.shape[0]}x{x.shape[1]}:{x.dtype}"
        command = [str(word) for word in (binary, file, shape, method, count, device, REPEATS)]
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
        found = np.fromfile(f"{file}.found").reshape(-1, x.shape[1])
    return list(map(float, output.split())), (found[:count], found[-1])


def compare(run_own: Callable[[], tuple[list[float], Found]], method: str, x: Array) -> bool:
    """Prints the cells of one line, and returns whether no peer's default fits better."""
    own_loss = loss(method, x, run_own()[1])
    goal = own_loss + MARGINS[method]
    tried: dict[str, list[tuple[float, float, Attempt]]] = {}
    for attempt in attempts(method, x, goal):
        start = time.perf_counter()
        found = attempt[2]()
        seconds = time.perf_counter() - start
        tried.setdefault(attempt[0], []).append((loss(method, x, found), seconds, attempt))
    for results in tried.values():
        peer_loss, _, (name, setting, call) = min(results, key=lambda r: (max(r[0], goal), r[1]))
        # NumPy's and SciPy's threads can slow each other, so one thread may be faster than all.
        with threadpool_limits(1):
            alone = timed(call)
        threads = 1 if alone < timed(call) else None
        own, peer = [], []
        for _ in range(REPEATS):  # Taking turns spreads the machine's noise over both sides.
            time.sleep(0.2)  # Lets the peer's threads stop spinning.
            own += run_own()[0]
            with threadpool_limits(threads):
                peer += [timed(call) for _ in range(REPEATS if alone < 0.5 else 1)]
        ours, theirs = statistics.median(own), statistics.median(peer)
        print(
            f" | Eigenwatch {ours * 1e3:.1f} ms, {name} ({setting or 'defaults'}) "
            f"{theirs * 1e3:.1f} ms ({theirs / ours:.2f}x), its loss {peer_loss - own_loss:+.2g}",
            end=" (worse)" if peer_loss > goal else "",
        )
    print(flush=True)
    return all(own_loss <= results[0][0] + MARGINS[method] for results in tried.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shape", nargs="?", default="2000x2048:float32")
    parser.add_argument("--binary", type=Path, default=Path("build/dev/bin/eigenwatch_cycles"))
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--methods", default=",".join(COMPONENTS))
    parser.add_argument("--kinds", default="gap,no-gap")
    arguments = parser.parse_args()
    sizes, precision = arguments.shape.split(":")
    rows, bins = map(int, sizes.split("x"))
    warnings.simplefilter("ignore")  # Peers are stopped early on purpose.
    as_good = []
    for kind in arguments.kinds.split(","):
        x = cycles(kind, rows, bins, precision)
        for method in arguments.methods.split(","):
            print(f"{method:5} {kind:6}", end="")
            run_own = partial(run_eigenwatch, arguments.binary, arguments.device, method, x)
            as_good.append(compare(run_own, method, x))
    return 0 if all(as_good) else 1


if __name__ == "__main__":
    sys.exit(main())
