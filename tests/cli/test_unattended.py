"""Runs that are resumed, shared out, interrupted, starved or raced."""

import contextlib
import fcntl
import os
import random
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import contents, readings, save_csv, shown, summary

STREAMS = 120
# So little memory makes many groups, and so many moments at which models are published.
FIT = "fit fleet --each --memory 1M --device cpu"


def save_fleet(rows):
    Path("fleet").mkdir(exist_ok=True)
    for stream in range(STREAMS):
        np.save(f"fleet/{stream}.npy", readings(600, seed=stream)[:rows])


@pytest.fixture
def start(command, run):
    """Starts a command line in the background. Whatever still runs is killed after the test."""
    with contextlib.ExitStack() as stack:

        def start_command(line, stdout=subprocess.DEVNULL):
            process = subprocess.Popen(
                [command, *line.split()],
                stdout=stdout,
                stderr=subprocess.PIPE,
                text=True,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield start_command


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


@contextlib.contextmanager
def locked(model):
    """Holds up any run just as it is about to replace this model."""
    with open(model) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def staged_files(folder):
    return list(Path(folder).glob(".eigenwatch-run-*/*"))


def test_resume_fits_only_what_changed(run):
    for name in "abcd":
        np.save(f"{name}.npy", readings(4000 if name == "d" else 400))
    line = "fit a.npy b.npy c.npy d.npy -o models --resume"
    run("fit a.npy b.npy d.npy -o models")
    os.utime("a.npy")
    np.save("b.npy", readings(seed=1))
    result = run(line)
    assert list(summary(result)) == ["b", "c"] and "skipped 2 streams" in result.stderr
    assert run(line).stdout == ""

    # An edit of one value in a long file is seen by its date.
    np.load("d.npy", mmap_mode="r+")[150, 0] += 1
    os.utime("models/d.safetensors", (1e9, 1e9))
    assert list(summary(run(line))) == ["d"]
    for options in ["--components 3", "--components 3 --exclude 0"]:
        assert len(summary(run(f"{line} {options}"))) == 4
        assert run(f"{line} {options}").stdout == ""


@pytest.mark.parametrize("mode", ["--resume", "--update"])
def test_a_damaged_or_newer_model_is_refused_and_kept(run, mode):
    np.save("a.npy", readings())
    run("fit a.npy -o models")
    sound = contents("models")["a.safetensors"]
    newer = sound.replace(b'"format_version":"1"', b'"format_version":"2"')
    for stored, cause in [(sound[:-9], "the model is damaged"), (newer, "was written by a newer")]:
        Path("models/a.safetensors").write_bytes(stored)
        assert f"a.safetensors: {cause}" in run(f"fit a.npy -o models {mode}", status=1).stderr
        assert contents("models") == {"a.safetensors": stored}


@pytest.mark.parametrize("numbers", [(0, 1, 2), (1, 2, 3)])
def test_shards_share_a_fleet_and_a_folder(run, start, numbers):
    save_fleet(100)
    run(f"{FIT} -o whole")
    shards = [start(f"{FIT} -o models --shard {number}/3") for number in numbers]
    assert [shard.wait() for shard in shards] == [0, 0, 0]
    assert contents("models") == contents("whole")

    def shares(status):
        line = "score models fleet --each -o scores --shard"
        results = [run(line, f"{number}/3", status=status) for number in numbers]
        return [list(summary(result)) for result in results]

    before = shares(0)
    assert sorted(map(int, sum(before, []))) == list(range(STREAMS)) and min(map(len, before)) > 20
    os.remove("fleet/0.npy")
    assert shares(0) == [[name for name in share if name != "0"] for share in before]


def test_a_bad_file_fails_one_shard_only(run, start):
    Path("bad.npy").write_text("junk")
    shards = [start(f"fit bad.npy -o models --shard {number}/3") for number in range(3)]
    assert sorted(shard.wait() for shard in shards) == [0, 0, 1]


@pytest.mark.parametrize("mode", ["--resume", "--resume --update"])
def test_killed_runs_resume_to_the_same_models(run, start, mode):
    save_fleet(300)
    run(f"{FIT} -o whole")
    shutil.copytree("whole", "models")
    old = contents("whole")
    save_fleet(600)
    run(f"{FIT} -o whole {mode}")
    new = contents("whole")
    assert all(old[name] != new[name] for name in new)

    chance = random.Random(1)
    for stream in sorted(chance.sample(range(STREAMS - 1), 6)):
        process = start(f"{FIT} -o models {mode}")
        file = Path(f"models/{stream}.safetensors")
        wait_until(lambda file=file: file.read_bytes() == new[file.name])
        time.sleep(chance.uniform(0, 0.003))
        process.kill()
        process.wait()
        assert all(Path("models", name).read_bytes() in (old[name], new[name]) for name in new)
    run(f"{FIT} -o models {mode}")
    assert contents("models") == new


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_leaves_nothing_that_lasts(run, start, stop):
    np.save("a.npy", readings())
    run("fit a.npy -o models")
    before = contents("models")
    with locked("models/a.safetensors"):
        process = start("fit a.npy -o models --overwrite --rows 100:")
        wait_until(lambda: staged_files("models"))
        run("fit a.npy -o models --resume")
        assert staged_files("models"), "a live run's files must be left alone"
        process.send_signal(stop)
        assert process.wait(timeout=60) == -stop and process.stderr.read() == ""
    if stop == signal.SIGKILL:
        assert staged_files("models")
        run("fit a.npy -o models --resume")
    assert contents("models") == before


def test_rival_updates_keep_the_rows_of_each(run, start):
    values = readings(2000)
    for part in range(4):
        np.save(f"{part}.npy", values[500 * part : 500 * part + 500])
    run("fit pier=0.npy -o models")
    with locked("models/pier.safetensors"):
        rivals = [start(f"fit pier={part}.npy -o models --update") for part in [1, 2, 3, 3]]
        wait_until(lambda: len(staged_files("models")) == 4)
    assert [rival.wait() for rival in rivals] == [0] * 4
    [model] = shown(run)
    assert model["rows"] == 2000
    assert_allclose(model["mean"], values.mean(axis=0))


def test_of_rival_first_fits_one_wins_and_the_others_say_so(run, start):
    np.save("a.npy", readings())
    rivals = {rows: start(f"fit a.npy -o models --rows :{rows}") for rows in [100, 200, 300]}
    [winner] = [rows for rows, rival in rivals.items() if rival.wait() == 0]
    assert shown(run)[0]["rows"] == winner
    assert sum("already exists" in rival.stderr.read() for rival in rivals.values()) == 2


def test_a_full_disk_keeps_the_old_model_and_loses_no_rows(run):
    values = {"narrow": readings(800, 2), "wide": readings(800, 30)}
    line = "fit narrow.npy wide.npy -o models --update --accept-alarms"
    for name in values:
        np.save(name, values[name][:400])
    run(line)
    before = contents("models")
    for name in values:
        np.save(name, values[name])

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    assert "wide.safetensors: cannot be written" in run(line, status=1, preexec_fn=limit).stderr
    assert contents("models").keys() == before.keys()
    assert [model["rows"] for model in shown(run)] == [800, 400]
    assert [cells["new"] for cells in summary(run(line)).values()] == ["0", "400"]


@pytest.mark.parametrize("file", ["long.csv", "long.npy"])
def test_an_input_that_shrinks_is_reported(run, start, file):
    values = readings(30_000, 2)
    np.save("long.npy", values)
    save_csv("long.csv", values)
    run(f"fit {file} -o models")
    # The pipe fills, which holds the run in its first slice.
    process = start(f"score models {file} --memory 1M", stdout=subprocess.PIPE)
    process.stdout.readline()
    os.truncate(file, 1000)
    assert f"{file}: shrank" in process.communicate(timeout=60)[1] and process.returncode == 1
