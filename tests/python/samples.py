"""Seeded rows, and what the tests share."""

import ctypes
import subprocess
import sys
import textwrap
from typing import Any

import numpy as np
import pandas as pd

import eigenwatch as ew

Array = np.ndarray[tuple[Any, ...], np.dtype[Any]]


class Foreign:
    """Offers an array through DLPack alone, as if it were on this device, at this address."""

    def __init__(self, array: Array, device: tuple[int, int] = (1, 0), address: int = 0) -> None:
        self.array, self.device, self.address, self.ndim = array, device, address, array.ndim
        self.log: list[str] = []

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.device

    def __dlpack__(self, stream: int | None = None, **_: object) -> object:
        self.log.append(f"export for stream {stream}")
        capsule = self.array.__dlpack__()
        pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        tensor = pointer_in(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        ctypes.c_void_p.from_address(tensor).value = self.address or self.array.ctypes.data
        (ctypes.c_int32 * 2).from_address(tensor + 8)[:] = self.device
        return capsule


def sensors(rows: int = 600, channels: int = 6, seed: int = 0) -> Array:
    """Two shared factors plus noise. Every seed has the same loadings."""
    loadings = np.random.default_rng(99).normal(size=(2, channels))
    random = np.random.default_rng(seed)
    return 20 + random.normal(size=(rows, 2)) @ loadings + random.normal(0, 0.2, (rows, channels))


def frame(rows: int = 600, seed: int = 0) -> Any:
    times = pd.date_range("2024-03-01", periods=rows, freq="min", name="time")
    return pd.DataFrame(sensors(rows, 6, seed), times, list("abcdef"))


def energies(rows: int = 500, channels: int = 12, seed: int = 0) -> Array:
    """Three non-negative signatures with exponential sources."""
    random = np.random.default_rng(seed)
    signatures = np.kron(np.eye(3), np.ones(channels // 3)) * random.uniform(1, 2, channels) + 0.05
    noise = random.normal(0, 0.05, (rows, channels))
    return np.abs(random.exponential(size=(rows, 3)) @ signatures + noise)


def assert_same_model(found: ew.Model, expected: ew.Model) -> None:
    assert found.limit == expected.limit
    assert found.statistic_limits == expected.statistic_limits
    np.testing.assert_array_equal(found.pca.mean, expected.pca.mean)
    np.testing.assert_array_equal(found.pca.all_components, expected.pca.all_components)


def run_python(program: str, **options: Any) -> str:
    words = [sys.executable, "-c", textwrap.dedent(program)]
    return str(subprocess.check_output(words, text=True, timeout=120, **options))
