"""events.csv and the summary of the fleet, against the rows that `score` writes."""

import os
import pty
import subprocess
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest
from support import columns, contents, numbers, readings, records, save_csv, summary

NAMES = ["north", "south", "east", "west", "deck"]


@pytest.fixture
def fitted(run):
    save_csv("healthy.csv", readings(2000), NAMES)
    run("fit healthy.csv -o models")


def save_faulty(path, faulty=slice(300, 340), channel=2, size=30, rows=400, seed=1):
    values = readings(rows, seed=seed)
    values[faulty, channel] += size
    save_csv(path, values, ["time", *NAMES], [10 * row for row in range(rows)])


def runs_of_alarms(file):
    table = columns(Path(file).read_text())
    rows = zip(table["alarm"], numbers(table["score"]), table["row"], table["time"], strict=True)
    runs = [list(run) for alarm, run in groupby(rows, lambda row: row[0]) if alarm == "1"]
    return [(*run[0][2:], *run[-1][2:], *max(run)[2:], str(len(run)), max(run)[1]) for run in runs]


def test_events_are_the_runs_of_alarms(run, fitted):
    save_faulty("pier.csv", slice(3000, 9000), size=-30, rows=20_000)
    run("score models pier.csv --rows 100: -o scores")
    events = records("scores/events.csv")
    cells = ["start", "start_time", "end", "end_time", "peak", "peak_time", "rows"]
    listed = [(*(event[cell] for cell in cells), float(event["peak_score"])) for event in events]
    assert listed == runs_of_alarms("scores/pier.csv")

    longest = max(events, key=lambda event: int(event["rows"]))
    assert (longest["stream"], longest["start"], longest["channel"]) == ("pier", "3000", "east")
    assert float(longest["fault_size"]) == pytest.approx(-30, rel=0.02)

    run("score models pier.csv --rows 100: -o sliced --memory 1M --threads 1")
    assert contents("sliced") == contents("scores")


def test_the_summary_puts_the_worst_stream_first(run, fitted):
    save_faulty("fleet/a.csv", size=0)
    save_faulty("fleet/b.csv", slice(300, 340), channel=1)
    save_faulty("fleet/c.csv", slice(100, 400), channel=3)
    result = run("score models fleet --each -o scores")
    table = summary(result)
    assert list(table) == ["c", "b", "a"]
    assert [table[name]["sustained_from"] for name in table] == ["1000", "3000", "-"]
    assert [table[name]["top_channel"] for name in "cb"] == ["west", "south"]
    assert int(table["b"]["events"]) == len(runs_of_alarms("scores/b.csv"))
    closing = result.stderr.splitlines()[-3:]
    assert closing[0].endswith("sustained alarms in 2 of 3 streams")
    assert closing[1] == 'summary: c: sustained from 1000, mostly on channel "west"'


def test_a_terminal_gets_only_the_worst_streams(run, fitted):
    np.save("fleet.npy", [readings(20, seed=seed) for seed in range(23)])
    screen, terminal = pty.openpty()
    run("score models fleet.npy -o scores", stdout=terminal)
    text = b""
    while b"and 3 more streams" not in text:
        text += os.read(screen, 4096)
    assert text.count(b"fleet-") == 20
    os.close(terminal)
    os.close(screen)


def test_runs_and_shards_share_one_list_of_events(run, command, fitted):
    for seed in range(12):
        save_faulty(f'fleet/pier,"{seed}".csv', seed=seed)
    run("score models fleet --each -o whole")
    line = ["score", "models", "fleet", "--each", "-o", "shared", "--shard"]
    shards = [subprocess.Popen([command, *line, f"{number}/4"]) for number in range(4)]
    assert [shard.wait(60) for shard in shards] == [0] * 4
    assert contents("shared") == contents("whole")

    save_faulty('fleet/pier,"5".csv', slice(0, 10), seed=5)
    run("score models -o shared", 'fleet/pier,"5".csv')
    run("score models fleet --each -o afresh")
    assert contents("shared") == contents("afresh") != contents("whole")


def test_a_stream_that_fails_keeps_its_earlier_events(run, fitted):
    save_faulty("fleet/a.csv")
    save_faulty("fleet/b.csv", rows=20_000)
    run("score models fleet --each -o scores")
    before = contents("scores")
    with open("fleet/b.csv", "a") as file:
        file.write("200000,1,1,OVER,1,1\n")
    run("score models fleet --each -o scores --memory 1M", status=1)
    assert contents("scores") == before


@pytest.mark.parametrize("name, file", [("events", "%65vents.csv"), ("Events", "%45vents.csv")])
def test_a_stream_may_be_named_events(run, fitted, name, file):
    save_faulty(f"{name}.csv")
    run(f"score models {name}.csv -o scores")
    assert sorted(os.listdir("scores")) == [file, "events.csv"]
    assert len(records("scores/events.csv")) == len(runs_of_alarms(f"scores/{file}"))


def test_another_file_named_events_is_kept(run, fitted):
    save_faulty("pier.csv")
    Path("scores").mkdir()
    Path("scores/events.csv").write_text("date,what\n2025-03-01,ship strike\n")
    assert "is not as score wrote it" in run("score models pier.csv -o scores", status=1).stderr
    assert "ship strike" in Path("scores/events.csv").read_text()
    assert runs_of_alarms("scores/pier.csv")


def test_names_in_events_stay_text(run):
    names = ["=1+1", *NAMES[1:]]
    save_csv("healthy.csv", readings(), names)
    save_csv("today.csv", readings(1) - [100, 0, 0, 0, 0], ["time", *names], ["-1+1"])
    run("fit healthy.csv -o models")
    run("score models @pier=today.csv -o scores")
    [event] = records("scores/events.csv")
    assert (event["stream"], event["channel"], event["peak_time"]) == ("'@pier", "'=1+1", "'-1+1")
    assert float(event["fault_size"]) == pytest.approx(-100, rel=0.02)


def test_events_of_cycles_count_samples_and_name_the_bin(run):
    cycles = readings(900, 8)
    cycles[800:820, 5] += 100
    np.save("engine.npy", cycles.reshape(-1, 1))
    run("fit engine.npy --rows :4800 --cycle 8 -o models")
    run("score models engine.npy --rows 4800: -o scores")
    longest = max(records("scores/events.csv"), key=lambda event: int(event["rows"]))
    assert [longest[cell] for cell in ["start", "end", "rows"]] == ["6400", "6552", "20"]
    assert longest["channel"] == "0.5"
    assert columns(Path("scores/engine.csv").read_text())["row"][:2] == ["4800", "4808"]


def test_lags_smoothing_and_covariates_are_carried_across_slices(run):
    rng = np.random.default_rng(0)
    heat = rng.uniform(0, 20, 33_000)
    heat[30_000:30_100] = 40
    values = np.column_stack([heat, readings(33_000) + heat[:, None]])
    values[10_000:25_000, 3] += 30
    values[rng.integers(3000, 33_000, 300), 1] = np.nan
    minutes = np.arange(33_000) + 500 * (np.arange(33_000) // 7001)
    times = (np.datetime64("2025-01-01T00:00") + minutes.astype("timedelta64[m]")).astype(str)
    save_csv("pier.csv", values, ["time", "heat", *NAMES], times)
    run("fit pier.csv --rows :3000 --lags 2 --smooth 5 --covariates heat -o models")
    for folder, options in [("whole", ""), ("sliced", "--memory 1M")]:
        run(f"transform models pier.csv -o {folder} {options}")
        result = run(f"score models scores=pier.csv --residuals -o {folder} {options}")
        run(f"report models pier.csv -o {folder}/page.html {options}")
    assert contents("sliced") == contents("whole")

    assert "have covariates outside the trained range" in result.stderr
    assert numbers(columns(Path("whole/scores.csv").read_text())["out_of_range"])[
        30_000:30_100
    ].all()
    longest = max(records("whole/events.csv"), key=lambda event: int(event["rows"]))
    assert longest["channel"] == "east"
    assert float(longest["fault_size"]) == pytest.approx(30, rel=0.05)
