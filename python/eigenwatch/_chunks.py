"""A stream that arrives in chunks, and can be read only once."""

import tempfile
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from . import _core
from ._errors import InputError
from ._tables import Table, is_index

SLAB_BYTES = 32 << 20


def join_labels(parts: list[Any]) -> Any:
    if any(labels is None for labels in parts):
        return None
    return parts[0].append(parts[1:]) if is_index(parts[0]) else np.concatenate(parts)


def slabs_of(chunks: Iterable[Table]) -> Iterator[Table]:
    """The same rows in at least one piece, each large enough to repay a call."""
    first: Table | None = None
    held: list[Table] = []
    size = 0
    for number, chunk in enumerate(chunks):
        first = first or chunk
        _require_alike(first, chunk, number)
        # A producer may fill the same buffer again.
        held.append(chunk._replace(values=chunk.values.astype(first.values.dtype, order="C")))
        size += held[-1].values.nbytes
        if size >= SLAB_BYTES:
            yield _joined(held)
            held, size = [], 0
    if first is None:
        raise InputError("there are no rows; an iterator can be read only once", "too_few_rows")
    if held:
        yield _joined(held)


def spool(slabs: Iterable[Table]) -> tuple[_core.Rows, Table]:
    """The rows, and a table of all else. The file has no name, so it ends with its last user."""
    rows, emptied = 0, []
    with tempfile.TemporaryFile() as file:
        for slab in slabs:
            file.write(slab.values.data)
            rows += len(slab.values)
            emptied.append(slab._replace(values=slab.values[:0].copy()))
        file.flush()
        stream = _core.spooled(file.fileno(), rows, slab.values.shape[1], slab.values.dtype.name)
    return stream, _joined(emptied)


def _joined(chunks: list[Table]) -> Table:
    if len(chunks) == 1:
        return chunks[0]
    values, channels, labels, times = map(list, zip(*chunks, strict=True))
    return Table(np.concatenate(values), channels[0], join_labels(labels), join_labels(times))


def _require_alike(first: Table, chunk: Table, number: int) -> None:
    if chunk.channels != first.channels or chunk.values.shape[1] != first.values.shape[1]:
        raise InputError(f"chunk {number} has other channels than the first", "wrong_channels")
    if chunk.values.itemsize > first.values.itemsize:
        raise InputError(f"chunk {number} is float64, and the first was float32; give one type")
