"""How files become streams, and how streams meet their models."""

import os
import resource
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import columns, readings, save_csv, shown, summary


def test_arrays_of_every_real_type_order_and_endianness(run):
    values = readings(60, 3)
    arrays = {"vector": values[:, 0], "bool": values > values.mean(axis=0)}
    for code in ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "g"]:
        signed = values if code.startswith("u") else values - 15
        for label, endian, order in [("c", "<", "C"), ("f", "<", "F"), ("big", ">", "C")]:
            arrays[f"{code}-{label}"] = signed.astype(endian + code, order=order)
    for name, array in arrays.items():
        np.save(name, array)
    run("fit . --each -o models")

    models = shown(run)
    assert len(models) == len(arrays)
    for model in models:
        array = arrays[model["name"]]
        narrow = array.dtype.kind == "f" and array.itemsize <= 4
        assert model["precision"] == ("float32" if narrow else "float64")
        assert_allclose(model["mean"], array.astype(float).mean(axis=0), rtol=1e-6)


@pytest.mark.parametrize("order", "CF")
def test_a_three_dimensional_array_is_a_fleet(run, order):
    fleet = np.array([readings(seed=seed) for seed in range(12)], order=order)
    np.save("fleet.npy", fleet)
    run("fit turbine=fleet.npy -o models")
    models = shown(run)
    assert [model["name"] for model in models] == [f"turbine-{i}" for i in range(12)]
    assert_allclose([model["mean"] for model in models], fleet.mean(axis=1))
    run("score models turbine=fleet.npy -o scores")
    assert len(list(Path("scores").glob("turbine-*.csv"))) == 12


def test_a_folder_is_joined_in_natural_order(run):
    values, names = readings(), ["time", *"abcde"]
    save_csv("whole.csv", values, names, range(400))
    for part, first in [(1, 0), (2, 100), (10, 200), (11, 300)]:
        rows = range(first, first + 100)
        save_csv(f"pier/day{part}.csv", values[rows], names, rows)
    Path("pier/.hidden").write_text("not data")
    assert "joined 4 files" in run("fit pier/ -o models").stderr
    assert shown(run)[0]["name"] == "pier"
    scores = [run("score models --rows 150:250", path).stdout for path in ["pier", "whole.csv"]]
    assert scores[0] == scores[1]

    Path("pier/older").mkdir()
    assert 'subfolder "older"' in run("score models pier", status=1).stderr


def test_streams_meet_models_by_name(run):
    np.save("a.npy", readings(seed=1))
    np.save("b.npy", readings(seed=2))
    Path("lists").mkdir()
    Path("lists/fleet.csv").write_text('name,path\nleft,../a.npy\n"right, old",../b.npy\n')
    run("fit --manifest lists/fleet.csv -o models")
    assert [model["name"] for model in shown(run)] == ["left", "right, old"]

    by_name = run("score models left=b.npy").stdout
    assert by_name == run("score models b.npy --model left").stdout
    assert by_name == run("score models/left.safetensors b.npy").stdout
    assert by_name != run("score models", "right, old=b.npy").stdout
    assert 'no model named "b"' in run("score models b.npy", status=1).stderr


@pytest.mark.parametrize(
    "text",
    [
        "left, old\ta.npy\n",
        "left, old;a.npy;\r\n",
        'Path,Remarks,Name\na.npy,,"left, old"\n',
        'name,path,remarks\n"left, old",a.npy\n',
    ],
)
def test_a_manifest_as_spreadsheets_save_it(run, text):
    np.save("a.npy", readings())
    Path("fleet.csv").write_text(text)
    run("fit --manifest fleet.csv -o models")
    assert [model["name"] for model in shown(run)] == ["left, old"]


@pytest.mark.parametrize("file", ["pier.npy", "pier.csv"])
def test_a_model_remembers_its_columns(run, file):
    values = readings(channels=8)
    values[7, 1] = -999
    np.save("pier.npy", values)
    save_csv("pier.csv", values)
    run(f"fit {file} -o models --columns 6:,0:4 --exclude 2 --time 0 --rows :300 --missing -999")
    [model] = shown(run)
    assert model["channels"] == ["6", "7", "1", "3"]
    assert_allclose(model["mean"], np.delete(values[:300], 7, axis=0).mean(axis=0)[[6, 7, 1, 3]])

    chosen = values[:, [6, 7, 1, 3]]
    np.save("chosen.npy", chosen)
    assert run("score models", file).stdout == run("score models chosen.npy").stdout
    times = columns(run("score models --time 0", file).stdout)["time"]
    assert list(map(float, times)) == list(values[:, 0])


def test_transposed_files(run):
    values = readings()
    np.save("array.npy", np.ascontiguousarray(values.T))
    np.savetxt("text.dat", values.T)
    run("fit array.npy text.dat -o models --transpose --rows 100: --exclude 0")
    assert_allclose([model["mean"] for model in shown(run)], [values[100:, 1:].mean(axis=0)] * 2)


def test_thousands_of_streams_need_few_descriptors_and_outlast_a_few_bad_ones(run):
    Path("fleet").mkdir()
    values = readings(40, 3)
    for stream in range(2100):
        np.save(f"fleet/{stream}.npy", values)
    bad = [0, 1024, 2099]
    os.truncate("fleet/0.npy", 200)
    np.save("fleet/1024.npy", values[:2])
    np.save("fleet/2099.npy", np.full_like(values, np.nan))
    good = [str(stream) for stream in range(2100) if stream not in bad]

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))

    result = run("fit fleet --each -o models --threads 4", preexec_fn=limit, status=1)
    assert [line.split()[1] for line in result.stderr.splitlines()] == [
        f"fleet/{stream}.npy:" for stream in bad
    ]
    assert list(summary(result)) == good
    result = run("score models fleet --each -o scores --threads 4", preexec_fn=limit, status=1)
    assert list(summary(result)) == good
    assert len(os.listdir("models")) == len(os.listdir("scores")) - 1 == len(good)


def test_an_update_learns_only_the_rows_of_its_period(run):
    save_csv("pier.csv", readings(), ["time", *"abcde"], times=range(1000, 1400))
    for period, rows in [("--to 1200", 200), ("--from 1100 --to 1300", 300), ("", 400)]:
        run(f"fit pier.csv --update -o models {period}")
        assert shown(run)[0]["rows"] == rows


def test_a_later_commented_header_must_keep_the_order(run):
    for second, status in [("a b c", 0), ("c b a", 1)]:
        with open("joined.txt", "w") as file:
            for header in ["a b c", second]:
                np.savetxt(file, readings(100, 3), header=header)
        result = run("fit joined.txt -o models --overwrite", status=status)
    assert "line 102 names the columns in another order" in result.stderr
