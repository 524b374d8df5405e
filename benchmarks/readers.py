"""Times each reader beside the fastest peer, or beside the library that it is built on.

Every reader brings a whole file from the page cache into fresh memory. Times are medians of
interleaved runs. Needs polars, h5py, scipy and soundfile.
"""

import argparse
import ctypes
import ctypes.util
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import polars as pl
import scipy.io
import soundfile
from numpy.typing import NDArray

Table = NDArray[Any]


def table(megabytes: int, channels: int, bytes_per_value: float) -> Table:
    rows = int(megabytes * 1e6 / channels / bytes_per_value)
    return np.random.default_rng(0).normal(size=(rows, channels))


def save_csv(file: Path, values: Table, decimals: int | None = None, timed: bool = False) -> None:
    frame = pl.DataFrame(values)
    if timed:
        seconds = pl.from_epoch(pl.int_range(len(values)) + 1_700_000_000)
        frame = frame.select(seconds.alias("time"), pl.all())
    frame.write_csv(file, float_precision=decimals, datetime_format="%F %T")


def save_hdf5(file: Path, values: Table, **options: object) -> None:
    with h5py.File(file, "w") as stored:
        stored.create_dataset("x", data=values, **options)


def save_mat(file: Path, values: Table, compress: bool = False) -> None:
    scipy.io.savemat(file, {"x": values}, do_compression=compress)


def save_wav(file: Path, values: Table) -> None:
    soundfile.write(file, values, 48_000, "PCM_16")


def h5py_read(file: Path) -> object:
    with h5py.File(file) as stored:
        return stored["x"][:]


def matio_read(file: Path) -> object:
    matio = ctypes.CDLL(ctypes.util.find_library("matio"))
    matio.Mat_Open.restype = matio.Mat_VarRead.restype = ctypes.c_void_p
    stored = ctypes.c_void_p(matio.Mat_Open(bytes(file), 0))
    variable = ctypes.c_void_p(matio.Mat_VarRead(stored, b"x"))
    assert variable
    matio.Mat_VarFree(variable)
    return matio.Mat_Close(stored)


def sound(megabytes: int) -> Table:
    return np.round(table(megabytes, 8, 2) * 3000).astype("i2")


Case = tuple[Callable[[], Table], Callable[[Path, Table], None], str, Callable[[Path], object]]
read_sound = partial(soundfile.read, dtype="float32")

# By the name of the file: its values, how they are saved, and the peer.
CASES: dict[str, Case] = {
    "6-decimals.csv": (
        lambda: table(200, 32, 9.5),
        partial(save_csv, decimals=6),
        "Polars",
        pl.read_csv,
    ),
    "17-digits.csv": (lambda: table(200, 32, 19.6), save_csv, "Polars", pl.read_csv),
    "time-and-4.csv": (
        lambda: table(200, 4, 14.5),
        partial(save_csv, decimals=6, timed=True),
        "Polars",
        pl.read_csv,
    ),
    "plain.npy": (lambda: table(200, 32, 8), np.save, "NumPy", np.load),
    "plain.h5": (lambda: table(200, 32, 8), save_hdf5, "h5py", h5py_read),
    "gzip.h5": (
        lambda: table(40, 32, 8),
        partial(save_hdf5, compression="gzip"),
        "h5py",
        h5py_read,
    ),
    "plain.mat": (lambda: table(200, 32, 8), save_mat, "matio", matio_read),
    "compressed.mat": (
        lambda: table(40, 32, 8),
        partial(save_mat, compress=True),
        "matio",
        matio_read,
    ),
    "16-bit.wav": (lambda: sound(100), save_wav, "libsndfile", read_sound),
}


def measure(program: Path, file: Path, repeats: int) -> None:
    make, save, peer, read = CASES[file.name]
    values = make()
    save(file, values)
    total = values.sum(dtype=float) / (2**15 if file.suffix == ".wav" else 1)
    read(file)
    ours, theirs = [], []
    for _ in range(repeats):
        seconds, read_total = map(float, subprocess.check_output([program, file]).split())
        assert abs(read_total - total) < 0.01, "the values were misread"
        ours.append(seconds)
        start = time.perf_counter()
        kept = read(file)
        theirs.append(time.perf_counter() - start)
        del kept
    own, other = statistics.median(ours), statistics.median(theirs)
    print(
        f"{file.name:15} {file.stat().st_size / 1e6:4.0f} MB  {own:6.3f} s  "
        f"{peer:10} {other:6.3f} s  {other / own:5.2f} times its speed",
        flush=True,
    )
    file.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the path of eigenwatch_read")
    parser.add_argument("cases", nargs="*", default=CASES, help=", ".join(CASES))
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.cases:
            measure(arguments.program.resolve(), Path(folder, name), arguments.repeats)


if __name__ == "__main__":
    main()
