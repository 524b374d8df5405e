"""PyTorch and CuPy on a whole fleet at once, with the rows already where the library keeps them.

Results end in host memory, as Eigenwatch's do.
"""

import importlib.util
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from ica_peers import MOST_ITERATIONS, TOLERANCE


@dataclass
class Library:
    name: str
    xp: Any
    load: Callable[[Any], Any]
    fetch: Callable[[Any], Any]
    cast: Callable[[Any, Any], Any]


def installed(device: str) -> list[Library]:
    libraries = []
    if importlib.util.find_spec("torch"):
        import torch

        libraries.append(
            Library(
                "PyTorch",
                torch,
                lambda x: torch.from_numpy(x).to(device),
                torch.Tensor.cpu,
                torch.Tensor.to,
            )
        )
    if device == "cuda" and importlib.util.find_spec("cupy"):
        import cupy

        libraries.append(Library("CuPy", cupy, cupy.asarray, cupy.asnumpy, cupy.asarray))
    return libraries


def decompose(xp: Any, x: Any) -> tuple[Any, Any, Any, Any]:
    """Means, deviations, and the correlation matrices' ascending eigenpairs."""
    mean = x.mean(1)[:, None]
    centred = x - mean
    covariance = centred.swapaxes(1, 2) @ centred / (x.shape[1] - 1)
    scale = xp.sqrt(covariance.diagonal(0, 1, 2))
    values, vectors = xp.linalg.eigh(covariance / (scale[:, :, None] * scale[:, None]))
    return mean, scale, values, vectors


def prepare_pca(library: Library, x: Any) -> Callable[[], float]:
    def call() -> float:
        _, _, values, _ = (library.fetch(part) for part in decompose(library.xp, x))
        return float(values[:, -1].mean())

    return call


def prepare_score(library: Library, x: Any) -> Callable[[], float]:
    """The four statistics alone: blaming channels is left out, in the peer's favour."""
    xp = library.xp
    mean, scale, values, vectors = decompose(xp, x)
    whitening = vectors / xp.sqrt(values)[:, None] / scale[:, :, None]
    ones = xp.ones_like(values)
    minor = ones * (values <= 1)
    sums = xp.stack([ones, ones - minor, minor * values, minor], 2)

    def call() -> float:
        z = (x - mean) @ whitening
        z *= z
        return float(library.fetch(z @ sums)[:, 0, 0].mean())

    return call


def prepare_fastica(library: Library, x: Any) -> Callable[[], float]:
    """The whole batch iterates until its last stream has converged."""
    xp = library.xp
    streams, rows, channels = x.shape
    start = library.load(np.random.default_rng(0).standard_normal((1, channels, channels)))

    def decorrelate(w: Any) -> Any:
        values, vectors = xp.linalg.eigh(w @ w.swapaxes(1, 2))
        return (vectors / xp.sqrt(values)[:, None]) @ vectors.swapaxes(1, 2) @ w

    def call() -> float:
        centred = (x - x.mean(1)[:, None]).swapaxes(1, 2)
        values, vectors = xp.linalg.eigh(centred @ centred.swapaxes(1, 2) / rows)
        u = (vectors / xp.sqrt(values)[:, None]).swapaxes(1, 2) @ centred
        g = xp.empty_like(u)
        w = decorrelate(start)
        for _ in range(MOST_ITERATIONS):
            xp.tanh(xp.matmul(library.cast(w, x.dtype), u, out=g), out=g)
            slopes = rows - xp.linalg.norm(g, None, 2)[:, :, None] ** 2
            w, previous = decorrelate((g @ u.swapaxes(1, 2) - slopes * w) / rows), w
            if 1 - abs((w * previous).sum(2)).min() < TOLERANCE:
                break
        colouring = library.cast(vectors * xp.sqrt(values)[:, None], w.dtype)
        return float(abs(library.fetch(colouring @ w.swapaxes(1, 2))).sum() / streams)

    return call


def run(library: Library, task: str, fleet: Any, repeats: int) -> tuple[list[float], float]:
    prepare = {"pca": prepare_pca, "score": prepare_score, "fastica": prepare_fastica}[task]
    call = prepare(library, library.load(fleet))
    seconds = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        answer = call()
        seconds.append(time.perf_counter() - start)
    return seconds[1:], answer
