"""Careful NumPy: one process per core, BLAS for every sum, and buffers that stay in cache."""

import multiprocessing
import os
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]
# Takes a worker's share of the fleet, and returns the call to time.
Prepare = Callable[[Array], Callable[[], list[Any]]]

CORES = len(os.sched_getaffinity(0))
CHUNK_VALUES = 1 << 18


def moments(x: Array, buffer: Array) -> tuple[int, Array, Array]:
    """The count, mean and scatter, centring one cache-sized chunk at a time."""
    step = len(buffer)
    ones = np.ones(step, x.dtype)
    shift = ones[: len(x)] @ x[:step] / min(step, len(x))
    sums, scatter = np.zeros(x.shape[1]), np.zeros((x.shape[1],) * 2)
    for first in range(0, len(x), step):
        chunk = x[first : first + step]
        centred = np.subtract(chunk, shift, out=buffer[: len(chunk)])
        scatter += centred.T @ centred
        if first:
            sums += ones[: len(chunk)] @ centred
    return len(x), shift + sums / len(x), scatter - np.outer(sums, sums) / len(x)


def spectrum(count: int, scatter: Array) -> tuple[Array, Array, Array]:
    """The channels' deviations, and the correlation matrix's ascending eigenpairs."""
    lengths = np.sqrt(np.diag(scatter))
    values, vectors = np.linalg.eigh(scatter / np.outer(lengths, lengths))
    return lengths / np.sqrt(count - 1), values, vectors


def chunk_buffer(fleet: Array) -> Array:
    _, rows, channels = fleet.shape
    return np.empty((min(rows, max(4096, CHUNK_VALUES // channels)), channels), fleet.dtype)


def prepare_moments(fleet: Array) -> Callable[[], list[Any]]:
    buffer = chunk_buffer(fleet)
    return lambda: [moments(x, buffer) for x in fleet]


def prepare_pca(fleet: Array) -> Callable[[], list[Any]]:
    buffer = chunk_buffer(fleet)
    return lambda: [spectrum(len(x), moments(x, buffer)[2])[1][-1] for x in fleet]


class Scorer:
    """Computes what Eigenwatch does: four statistics, alarms at 1%, and each one's top channel."""

    def __init__(self, x: Array, buffer: Array) -> None:
        count, mean, scatter = moments(x, buffer)
        scale, values, vectors = spectrum(count, scatter)
        whitening = vectors / np.sqrt(values) / scale[:, None]
        minor = values <= values.mean()
        self.mean = mean.astype(x.dtype)
        self.whitening = whitening.astype(x.dtype)
        self.sums = np.array([np.ones(len(values)), ~minor, minor * values, minor], x.dtype)
        self.blame = (whitening.T / np.linalg.norm(whitening, axis=1)).astype(x.dtype)
        self.limit = np.quantile((((x[:4096] - mean) @ whitening) ** 2).sum(axis=1), 0.99)

    def __call__(self, x: Array, buffers: Array) -> tuple[Array, Any, Any]:
        statistics = np.empty((4, len(x)), x.dtype)
        top_channel = np.full(len(x), -1, np.int32)
        for first in range(0, len(x), buffers.shape[1]):
            rows = slice(first, first + buffers.shape[1])
            work, z = buffers[:, : len(x[rows])]
            np.matmul(np.subtract(x[rows], self.mean, out=work), self.whitening, out=z)
            statistics[:, rows] = (np.square(z, out=work) @ self.sums.T).T
            alarmed = np.flatnonzero(statistics[0, rows] > self.limit)
            top_channel[first + alarmed] = np.abs(z[alarmed] @ self.blame).argmax(axis=1)
        return statistics, statistics[0] > self.limit, top_channel


def prepare_score(fleet: Array, training: Array | None = None) -> Callable[[], list[Any]]:
    buffers = np.stack([chunk_buffer(fleet)] * 2)
    scorers = [Scorer(x, buffers[0]) for x in (fleet if training is None else training)]
    kept: list[Any] = []

    def call() -> list[Any]:
        kept[:] = [scorer(x, buffers) for scorer, x in zip(scorers, fleet, strict=True)]
        return [statistics[0, 0] for statistics, _, _ in kept]

    return call


def serve(connection: Connection, prepare: Prepare, share: Array) -> None:
    from threadpoolctl import threadpool_limits  # A GPU host that skips this peer may lack it.

    threadpool_limits(1, "blas")
    call = prepare(share)
    while connection.recv():
        connection.send(call())


def time_on_workers(
    prepare: Prepare, shares: list[Array], finish: Callable[[list[Any]], float], repeats: int
) -> tuple[list[float], float]:
    """The seconds of each repeat after one to warm up, and the answer."""
    context = multiprocessing.get_context("fork")
    pipes = [context.Pipe() for _ in shares]
    workers = [
        context.Process(target=serve, args=(theirs, prepare, share), daemon=True)
        for (_, theirs), share in zip(pipes, shares, strict=True)
    ]
    for worker, (_, theirs) in zip(workers, pipes, strict=True):
        worker.start()
        theirs.close()
    seconds = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        for ours, _ in pipes:
            ours.send(True)
        answer = finish([result for ours, _ in pipes for result in ours.recv()])
        seconds.append(time.perf_counter() - start)
    for worker, (ours, _) in zip(workers, pipes, strict=True):
        ours.send(False)
        worker.join()
    return seconds[1:], answer


def merge_and_solve(parts: list[Any]) -> float:
    count = sum(n for n, _, _ in parts)
    mean = sum(n * m for n, m, _ in parts) / count
    scatter = sum(s + n * np.outer(m - mean, m - mean) for n, m, s in parts)
    return float(spectrum(count, np.asarray(scatter))[1][-1])


def average(answers: list[Any]) -> float:
    return float(np.mean(answers))


def run(task: str, fleet: Array, repeats: int) -> tuple[list[float], float]:
    """Workers share out the streams, or the rows of a single stream."""
    if len(fleet) > 1:
        prepare: Prepare = prepare_pca if task == "pca" else prepare_score
        return time_on_workers(
            prepare, np.array_split(fleet, min(CORES, len(fleet))), average, repeats
        )
    shares = np.array_split(fleet, CORES, axis=1)
    if task == "pca":
        return time_on_workers(prepare_moments, shares, merge_and_solve, repeats)
    return time_on_workers(
        lambda share: prepare_score(share, fleet), shares, lambda a: float(a[0]), repeats
    )
