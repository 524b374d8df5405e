"""fit --update: whatever happens to the files, each row is learnt once."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import columns, contents, eigen, numbers, readings, save_csv, shown, summary

NAMES = list("abcde")
VALUES = readings(3000)
DATES = [str(np.datetime64("2025-03-01T00:00") + minute) for minute in range(len(VALUES))]


def save(path, first, end, values=VALUES, dated=False):
    """Writes those rows, in the format that the path names."""
    Path(path).parent.mkdir(exist_ok=True)
    if path.endswith(".npy"):
        np.save(path, values[first:end])
    elif dated:
        save_csv(path, values[first:end], ["time", *NAMES], DATES[first:end])
    else:
        save_csv(path, values[first:end], NAMES)


def update(run, path, options=""):
    """Returns how many rows were new."""
    return int(summary(run(f"fit pier={path} -o models --update {options}"))["pier"]["new"])


def assert_learnt(run, values):
    [model] = shown(run)
    assert model["rows"] == len(values)
    assert_allclose(model["mean"], values.mean(axis=0))
    assert_allclose(model["eigenvalues"], eigen(values)[0])


@pytest.fixture(params=["csv", "npy"])
def kind(request):
    return request.param


def test_a_file_that_grew_gives_only_its_new_rows(run, kind):
    for first, end in [(0, 1000), (1000, 1001), (1001, 1020), (1020, 3000)]:
        save(f"log.{kind}", 0, end)
        assert update(run, f"log.{kind}") == end - first
    assert_learnt(run, VALUES)
    before = contents("models")
    assert update(run, f"log.{kind}") == 0
    assert contents("models") == before


def test_rows_are_known_by_content_alone(run, kind, tmp_path):
    save(f"log.{kind}", 0, 1000)
    run("fit -o models", f"pier={tmp_path}/log.{kind}")
    assert b"log." not in contents("models")["pier.safetensors"]
    shutil.copy(f"log.{kind}", f"renamed.{kind}")
    save("converted.npy", 0, 1000)
    save_csv("reordered.csv", VALUES[:1000, ::-1], NAMES[::-1])
    for path in [f"renamed.{kind}", "converted.npy"] + ["reordered.csv"] * (kind == "csv"):
        assert update(run, path) == 0
    save(f"log.{kind}", 1000, 2000)
    assert update(run, f"log.{kind}") == 1000
    assert_learnt(run, VALUES[:2000])


def test_a_folder_may_gain_lose_repeat_and_merge_its_parts(run, kind):
    save(f"pier/1.{kind}", 0, 500)
    save(f"pier/2.{kind}", 500, 1000)
    run("fit pier -o models")
    os.remove(f"pier/1.{kind}")
    save(f"pier/3.{kind}", 1000, 1010)
    save(f"pier/4.{kind}", 1010, 1500)
    shutil.copy(f"pier/4.{kind}", f"pier/4-copy.{kind}")
    assert update(run, "pier") == 500
    save(f"pier/month.{kind}", 0, 2000)
    assert update(run, "pier") == 500
    assert update(run, "pier") == 0
    assert_learnt(run, VALUES[:2000])


def test_a_rotated_log_is_followed(run):
    save("pier/log.csv", 0, 1000, dated=True)
    run("fit pier -o models")
    save("pier/log.csv.1", 0, 1200, dated=True)
    Path("pier/log.csv").write_text("time,a,b,c,d,e\n2025-03-01T2")
    assert update(run, "pier") == 200
    os.rename("pier/log.csv.1", "pier/log.csv.2")
    save("pier/log.csv.1", 1200, 2000, dated=True)
    save("pier/log.csv", 2000, 3000, dated=True)
    assert update(run, "pier") == 1800
    assert_learnt(run, VALUES)


@pytest.mark.parametrize("overlap", [1, 20, 700])
def test_an_export_may_overlap_the_one_before(run, kind, overlap):
    save(f"export.{kind}", 0, 1000)
    run(f"fit pier=export.{kind} -o models")
    save(f"export.{kind}", 1000 - overlap, 1500)
    assert update(run, f"export.{kind}") == 500
    assert_learnt(run, VALUES[:1500])


@pytest.mark.parametrize("first_fit", ["", "--update"])
def test_a_half_written_line_waits_and_counts_once(run, first_fit):
    save("whole.csv", 0, 1200)
    text = Path("whole.csv").read_bytes()
    ends = [at for at, byte in enumerate(text) if byte == ord("\r")]
    Path("log.csv").write_bytes(text[: ends[1000]])
    run(f"fit pier=log.csv -o models {first_fit}")
    assert update(run, "log.csv") == 0
    Path("log.csv").write_bytes(text[: ends[1100] - 14])
    assert "half written" in run("fit pier=log.csv -o models --update").stderr
    assert_learnt(run, VALUES[:1099])
    Path("log.csv").write_bytes(text)
    assert update(run, "log.csv") == 101
    assert_learnt(run, VALUES[:1200])


@pytest.mark.parametrize("path", ["log.csv", "log.npy", "parts"])
def test_ranges_of_rows_add_up(run, path):
    save("log.csv", 0, 3000)
    save("log.npy", 0, 3000)
    for part in range(3):
        save(f"parts/{part}.csv", 1000 * part, 1000 * part + 1000)
    run(f"fit pier={path} -o models --rows 500:1200")
    assert update(run, path, "--rows 600:900") == 0
    assert update(run, path, "--rows 1500:2100") == 600
    assert update(run, path, "--rows 1000:2500") == 700
    assert update(run, path) == 1000
    assert_learnt(run, VALUES)


def test_each_stream_of_a_growing_fleet_gives_its_own_rows(run):
    fleet = np.array([readings(900, seed=seed) for seed in range(3)])
    np.save("fleet.npy", fleet[:2, :600])
    run("fit fleet.npy -o models")
    np.save("fleet.npy", fleet)
    lines = summary(run("fit fleet.npy -o models --update")).values()
    assert [line["new"] for line in lines] == ["300", "300", "900"]
    assert_allclose([model["mean"] for model in shown(run)], fleet.mean(axis=1))


def test_old_text_is_not_read_again_and_new_faults_keep_their_line(run):
    save("log.csv", 0, 2000)
    run("fit pier=log.csv -o models")
    save("log.csv", 0, 3000)
    text = bytearray(Path("log.csv").read_bytes())
    text[8000:8003] = b"x\nx"  # Between the probes; a reader would trip over it.
    Path("log.csv").write_bytes(text)
    assert update(run, "log.csv") == 1000
    Path("log.csv").write_bytes(text + b"1,2,OVER,4,5\n")
    assert 'line 3002, column "c"' in run("fit pier=log.csv -o models --update", status=1).stderr


@pytest.mark.parametrize("change", ["edited", "row removed", "cut short", "excerpt"])
def test_rewritten_history_is_refused(run, kind, change):
    save(f"log.{kind}", 0, 2000)
    run(f"fit pier=log.{kind} -o models")
    before = contents("models")
    edited = VALUES.copy()
    edited[1500:2000, 2] += 0.5
    values = {
        "edited": edited,
        "row removed": np.delete(VALUES, 777, axis=0),
        "cut short": VALUES[:1300],
        "excerpt": VALUES[300:700],
    }[change]
    save(f"log.{kind}", 0, 3000, values)
    error = run(f"fit pier=log.{kind} -o models --update", status=1).stderr
    assert f"log.{kind}: row" in error and "rewritten" in error and "--rows" in error
    assert contents("models") == before
    if change == "edited":
        assert update(run, f"log.{kind}", "--rows 2000:") == 1000


def test_other_values_for_the_same_dates_are_refused(run):
    save("log.csv", 0, 1000, dated=True)
    run("fit pier=log.csv -o models")
    save("log.csv", 0, 1500, VALUES.round(2), dated=True)
    assert "overlap in time" in run("fit pier=log.csv -o models --update", status=1).stderr
    assert update(run, "log.csv", "--rows 1000:") == 500


def test_idle_and_coarse_rows_are_not_taken_for_old_ones(run):
    days = np.random.default_rng(0).integers(0, 3, size=(3, 500, 5)).astype(float)
    days[:, :100] = days[:, -100:] = 1
    for day in days:
        np.save("day.npy", day)
        assert update(run, "day.npy", "--accept-alarms") == 500
    assert update(run, "day.npy") == 0


def test_damage_is_left_out_until_it_is_accepted(run, kind):
    values = VALUES.copy()
    values[2500:, 2] += 8
    save(f"log.{kind}", 0, 2000, values)
    run(f"fit pier=log.{kind} -o models")
    save(f"log.{kind}", 0, 3000, values)
    line = summary(run(f"fit pier=log.{kind} -o models --update"))["pier"]
    left_out = int(line["left_out"])
    assert line["new"] == "1000" and 500 <= left_out < 520 and float(line["mean_shift"]) < 0.05
    assert_learnt(run, values[: 3000 - left_out])
    assert numbers(columns(run(f"score models log.{kind} --rows 2500:").stdout)["alarm"]).all()

    assert update(run, f"log.{kind}") == 0
    assert update(run, f"log.{kind}", "--accept-alarms --rows 2800:") == 200
    line = summary(run(f"fit pier=log.{kind} -o models --update --accept-alarms"))["pier"]
    assert int(line["new"]) == left_out - 200 and float(line["mean_shift"]) > 0.1
    assert update(run, f"log.{kind}", "--accept-alarms") == 0
    assert_learnt(run, values)


def test_a_half_life_weighs_the_old_rows_down(run):
    save("log.npy", 0, 2000)
    run("fit pier=log.npy -o models")
    save("log.npy", 0, 3000)
    update(run, "log.npy", "--half-life 1000")
    weights = np.r_[np.full(2000, 0.5), np.ones(1000)]
    assert_allclose(shown(run)[0]["mean"], np.average(VALUES, axis=0, weights=weights))


def test_the_stored_options_rule(run):
    save("log.npy", 0, 1000)
    run("fit pier=log.npy -o models --method ica --false-alarm-rate 0.02 --columns 1:4")
    save("log.npy", 0, 2000)
    for option, stored in [
        ("--method pca", "--method ica"),
        ("--false-alarm-rate 0.01", "--false-alarm-rate 0.02"),
        ("--variance 0.9", "--components mean"),
    ]:
        error = run(f"fit pier=log.npy -o models --update {option}", status=1).stderr
        assert f"fitted with {stored}" in error and option in error
    assert update(run, "log.npy", "--false-alarm-rate 0.02") == 1000
    [model] = shown(run)
    assert (model["method"], model["channels"]) == ("ica", ["1", "2", "3"])
    assert_learnt(run, VALUES[:2000, 1:4])


def test_resume_never_replaces_an_updated_model(run):
    save("log.csv", 0, 1000)
    run("fit pier=log.csv -o models")
    save("log.csv", 0, 2000, np.r_[VALUES[:1000], VALUES[1000:] + [0, 0, 8, 0, 0]])
    assert "--accept-alarms" in run("fit pier=log.csv -o models --update").stderr
    before = contents("models")
    assert "has been updated" in run("fit pier=log.csv -o models --resume", status=1).stderr
    assert contents("models") == before


@pytest.mark.parametrize("overlap", [1, 10])
def test_dates_settle_a_short_overlap_of_rows_that_recur(run, overlap):
    coarse = (VALUES / np.arange(1, 6)).round()
    save("export.csv", 0, 1000, coarse, dated=True)
    run("fit pier=export.csv -o models")
    save("export.csv", 1000 - overlap, 1500, coarse, dated=True)
    assert update(run, "export.csv", "--accept-alarms") == 500


def test_a_growing_file_may_put_its_clock_back(run):
    dates = DATES[:1000] + DATES[940:]
    for end in [1000, 1030, 1500]:
        save_csv("log.csv", VALUES[:end], ["time", *NAMES], dates[:end])
        update(run, "log.csv")
    assert_learnt(run, VALUES[:1500])


def test_exports_without_a_last_line_end_give_every_row(run):
    for part in range(3):
        Path("pier").mkdir(exist_ok=True)
        rows = VALUES[1000 * part : 1000 * part + 1000]
        lines = [",".join(f"{value:.4f}" for value in row) for row in rows]
        Path(f"pier/{part}.csv").write_text("\n".join([",".join(NAMES), *lines]))
        assert update(run, "pier") == 1000
    assert update(run, "pier") == 0
    assert_learnt(run, VALUES.round(4))


@pytest.mark.parametrize("end", ["", ";"])
def test_a_short_export_is_judged_in_its_own_dialect(run, end):
    def export(rows, cut=0):
        lines = [";".join(f"{value:.4f}" for value in row) + end for row in rows]
        text = "\n".join([";".join(NAMES) + end, *lines]).replace(".", ",")
        Path("export.csv").write_text(text[: len(text) - cut])
        return update(run, "export.csv")

    assert export(VALUES[:1000]) == 1000
    assert export(VALUES[1000:1004]) == 4
    assert export(VALUES[1004:1024], cut=3) == 19
    assert export(VALUES[1004:1024]) == 1
    assert_learnt(run, VALUES[:1024].round(4))


def test_rows_are_learnt_once_though_a_sensor_was_dead_in_the_first_update(run):
    values = readings(rows=600)
    values[:, 2] = np.nan
    for rows in (400, 400, 600):
        np.save("pier.npy", values[:rows])
        run("fit pier.npy --update -o models")
        assert shown(run)[0]["rows"] == rows
