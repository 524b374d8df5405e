"""FastICA (symmetric, logcosh) to a tolerance of 1e-4, whitening included, on the CPU.

Each peer's answer is the sum of the mixing matrix's magnitudes, which no order or sign changes.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from numpy_peer import CORES, Array, average, chunk_buffer, moments, time_on_workers

TOLERANCE = 1e-4
MOST_ITERATIONS = 200
CHUNK_VALUES = 1 << 17

Map = Callable[..., Iterable[Any]]


def decorrelate(w: Array) -> Array:
    values, vectors = np.linalg.eigh(w @ w.T)
    decorrelated: Array = (vectors / np.sqrt(values)) @ vectors.T @ w
    return decorrelated


def contrast_sums(w: Array, chunks: list[Array]) -> tuple[Array, Array]:
    """Each chunk is rotated, bent in place and multiplied back while it is in cache."""
    cross, squares = np.zeros(w.shape), np.zeros(len(w))
    for u in chunks:
        g = w @ u
        np.tanh(g, out=g)
        cross += g @ u.T
        squares += np.vecdot(g, g)
    return cross, squares


def numpy_fastica(x: Array, shares: int, map_shares: Map) -> float:
    rows, channels = x.shape
    parts = np.array_split(x, shares)
    sums = list(map_shares(lambda part: moments(part, chunk_buffer(part[None])), parts))
    mean = sum(n * m for n, m, _ in sums) / rows
    scatter = sum(s + n * np.outer(m - mean, m - mean) for n, m, s in sums)
    values, vectors = np.linalg.eigh(scatter / rows)
    whitening, centre = (vectors / np.sqrt(values)).T.astype(x.dtype), np.asarray(mean, x.dtype)
    step = max(2048, CHUNK_VALUES // channels)

    def whiten(part: Array) -> list[Array]:
        return [whitening @ (part[i : i + step] - centre).T for i in range(0, len(part), step)]

    whitened = list(map_shares(whiten, parts))
    w = decorrelate(np.random.default_rng(0).standard_normal((channels, channels)))
    for _ in range(MOST_ITERATIONS):
        partial_sums = map_shares(partial(contrast_sums, w.astype(x.dtype)), whitened)
        cross, squares = map(sum, zip(*partial_sums, strict=True))
        w, previous = decorrelate((cross - np.diag(rows - squares) @ w) / rows), w
        if 1 - np.abs(np.vecdot(w, previous)).min() < TOLERANCE:
            break
    return float(np.abs((vectors * np.sqrt(values)) @ w.T).sum())


def run_numpy(task: str, fleet: Array, repeats: int) -> tuple[list[float], float]:
    """Processes share out the streams, and threads the rows of a single stream."""

    def prepare(share: Array) -> Callable[[], list[Any]]:
        if len(fleet) > 1:
            return lambda: [numpy_fastica(x, 1, map) for x in share]
        pool = ThreadPoolExecutor(CORES)
        return lambda: [numpy_fastica(share[0], CORES, pool.map)]

    return time_on_workers(prepare, np.array_split(fleet, min(CORES, len(fleet))), average, repeats)


def run_scikit_learn(task: str, fleet: Array, repeats: int) -> tuple[list[float], float]:
    """With its faster whitening, no input checks, and every core at work."""
    import sklearn
    from sklearn.decomposition import FastICA
    from threadpoolctl import threadpool_limits

    def prepare(share: Array) -> Callable[[], list[Any]]:
        sklearn.set_config(assume_finite=True, skip_parameter_validation=True)
        threadpool_limits(max(1, CORES // len(fleet)), "blas")
        ica = FastICA(whiten_solver="eigh", tol=TOLERANCE, max_iter=MOST_ITERATIONS, random_state=0)
        return lambda: [np.abs(ica.fit(x).mixing_).sum() for x in share]

    return time_on_workers(prepare, np.array_split(fleet, min(CORES, len(fleet))), average, repeats)
