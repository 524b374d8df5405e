"""Data for the tests, readers for the command's output, and PCA in plain NumPy."""

import csv
import io
import json
from pathlib import Path

import numpy as np


def readings(rows=400, channels=5, seed=0):
    """Two drivers and noise. The same sensors under every seed."""
    mixing = np.random.default_rng(channels).normal(size=(2, channels))
    rng = np.random.default_rng(seed)
    noise = 0.2 * rng.normal(size=(rows, channels))
    return (rng.normal(size=(rows, 2)) @ mixing + noise + 10) * np.arange(1, channels + 1)


def save_csv(path, values, names=None, times=None):
    lines = [[repr(float(value)) for value in row] for row in values]
    if times is not None:
        lines = [[time, *line] for time, line in zip(times, lines, strict=True)]
    Path(path).parent.mkdir(exist_ok=True)
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([names, *lines] if names else lines)


def columns(text):
    """CSV text as a dictionary of columns, each a list of cells."""
    header, *rows = csv.reader(io.StringIO(text))
    return dict(zip(header, map(list, zip(*rows, strict=True)), strict=True))


def records(file):
    """A CSV file as a list of lines, each a dictionary of cells."""
    return list(csv.DictReader(io.StringIO(Path(file).read_text(encoding="utf-8"))))


def numbers(cells):
    return np.array([float(cell or "nan") for cell in cells])


def shown(run, folder="models"):
    return json.loads(run("show --json", folder).stdout)


def summary(result):
    """The table that a run printed, as a dictionary of streams, each a dictionary of cells."""
    header, *lines = map(str.split, result.stdout.splitlines())
    return {line[0]: dict(zip(header, line, strict=True)) for line in lines}


def contents(folder):
    """Every entry's bytes by its name, hidden ones too."""
    return {file.name: file.read_bytes() for file in Path(folder).iterdir()}


def eigen(values):
    """Descending eigenvalues of the correlation matrix, and its eigenvectors as columns."""
    eigenvalues, vectors = np.linalg.eigh(np.corrcoef(values.T))
    vectors = vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), range(len(vectors))])
    return eigenvalues[::-1], vectors[:, ::-1]


def project(healthy, values):
    return (values - healthy.mean(axis=0)) / healthy.std(axis=0, ddof=1) @ eigen(healthy)[1]
