"""Arrays of other libraries, in host or device memory, without a copy."""

import ctypes
from typing import Any

import numpy as np

from . import _core
from ._errors import Error
from ._options import Array

_CPU, _CUDA, _CUDA_PINNED = 1, 2, 3
_LEGACY_DEFAULT_STREAM = 1


def is_on_gpu(array: Any) -> bool:
    kind = array.__dlpack_device__()[0]
    if kind not in (_CPU, _CUDA, _CUDA_PINNED):
        raise TypeError(f"an array must be in host or CUDA memory, not on DLPack device {kind}")
    return bool(kind == _CUDA)


def host_array(array: Any) -> Array:
    return np.from_dlpack(_detached(array))


def device_rows(array: Any) -> list[_core.Rows]:
    """The streams of an array on a GPU, once all the work that fills it has ended.

    The producer puts that work ahead of the default stream. The engine's own streams do not wait
    for the default one, so the host does.
    """
    streams = _core.rows_of(_detached(array).__dlpack__(stream=_LEGACY_DEFAULT_STREAM))
    _wait_for_default_stream(int(array.__dlpack_device__()[1]))
    return streams


def _detached(array: Any) -> Any:
    """PyTorch exports no tensor that records gradients."""
    return array.detach() if getattr(array, "requires_grad", False) else array


def _driver() -> Any:
    return ctypes.CDLL("libcuda.so.1")


def _wait_for_default_stream(ordinal: int) -> None:
    driver = _driver()

    def call(function: str, *arguments: object) -> None:
        if code := getattr(driver, function)(*arguments):
            raise Error(f"cuda:{ordinal}: {function} failed with error {code}", "device_error")

    device, context = ctypes.c_int(), ctypes.c_void_p()
    call("cuDeviceGet", ctypes.byref(device), ordinal)
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
    try:
        call("cuCtxPushCurrent_v2", context)
        try:
            call("cuStreamSynchronize", ctypes.c_void_p(_LEGACY_DEFAULT_STREAM))
        finally:
            call("cuCtxPopCurrent_v2", ctypes.byref(context))
    finally:
        call("cuDevicePrimaryCtxRelease_v2", device)
