"""A cluster of two worker processes against one machine."""

import os
import signal

import dask.array
import numpy as np
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal
from samples import assert_same_model, frame, sensors

import eigenwatch as ew
import eigenwatch.dask as ewd


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fleet")
    for seed in range(40):
        np.save(folder / f"pier-{seed}.npy", sensors(1000 + seed, seed=seed))
    return [folder / f"pier-{seed}.npy" for seed in range(40)]


def test_a_fleet_equals_one_machines(client, files, tmp_path):
    with pytest.warns(ew.StreamWarning, match="1 of 41"):
        models = ewd.fit([*files, tmp_path / "absent.npy"], components=2)
    assert list(models.errors) == [40]
    scores = ewd.score(models, files[::-1], client=client)
    for expected in ew.fit(files, components=2):
        assert_same_model(models[expected.name], expected)
        file = files[0].with_stem(expected.name)
        assert_array_equal(scores[expected.name].score, ew.score(expected, file).score)
    with pytest.raises(TypeError, match="no option"):
        ewd.fit(files, component=2)


def test_frames_and_arrays_travel(client):
    table, fleet = frame(), np.stack([sensors(seed=seed) for seed in range(3)])
    assert ewd.score(ewd.fit(table), table).index.equals(table.index)
    assert_same_model(ewd.fit(fleet)[2], ew.fit(fleet[2]))


def test_parts_merge_into_the_whole_streams_model(client, files):
    rows = np.concatenate([np.load(file) for file in files])
    expected = ew.fit(rows)
    for parts in (files[0].parent, dask.array.from_array(rows, (9000, 2))):
        model = ewd.fit_parts(parts)
        assert_allclose(model.pca.eigenvalues, expected.pca.eigenvalues, rtol=1e-10)
        assert model.limit == pytest.approx(expected.limit, rel=0.05)
    assert_allclose(ewd.pca_parts(files).components, expected.pca.components, atol=1e-10)


def test_a_killed_worker_changes_nothing(client, files, tmp_path):
    class KillsItsFirstReader:
        def __iter__(self):
            if not (tmp_path / "killed").exists():
                (tmp_path / "killed").touch()
                os.kill(os.getpid(), signal.SIGKILL)
            yield np.load(files[20])

    models = ewd.fit([*files[:20], KillsItsFirstReader(), *files[21:]])
    assert (tmp_path / "killed").exists()
    for model, expected in zip(models, ew.fit(files), strict=True):
        assert_same_model(model, expected)
