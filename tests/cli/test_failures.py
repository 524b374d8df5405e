"""Bad input, wrong usage, failed writes and awkward names."""

import os
import pty
import re
import resource
from pathlib import Path

import numpy as np
import pytest
from support import columns, contents, readings, save_csv, shown


@pytest.fixture
def fitted(run):
    save_csv("pier.csv", readings(), list("abcde"))
    run("fit pier.csv -o models")


def test_bad_files_fail_alone(run):
    np.save("good.npy", readings())
    Path("empty.csv").touch()
    Path("cut.npy").write_bytes(Path("good.npy").read_bytes()[:1000])
    Path("words.csv").write_text("a,b\n1,2\n3,OVER\n")
    Path("short.csv").write_text("a,b\n1,2\n3,5\n")
    np.save("complex.npy", np.ones((9, 2), complex))
    np.save("deep.npy", np.ones((2, 2, 2, 2)))
    os.mkfifo("pipe.csv")
    causes = {
        "absent.csv": "No such file",
        "empty.csv": "is empty",
        "cut.npy": "truncated",
        "words.csv": 'line 3, column "b": "OVER" is not a number',
        "short.csv": "rows",
        "complex.npy": "not real numbers",
        "deep.npy": "4 dimensions",
        "pipe.csv": "pipe",
    }
    errors = run("fit -o models", *causes, "good.npy", status=1).stderr.splitlines()
    assert len(errors) == len(causes)
    for file, cause in causes.items():
        assert any(line.startswith(f"error: {file}: ") and cause in line for line in errors)
    assert os.listdir("models") == ["good.safetensors"]

    run("score models words.csv good.npy -o scores", status=1)
    assert sorted(os.listdir("scores")) == ["events.csv", "good.csv"]
    run("score models words.csv good.npy -o scores --fail-on-alarm", status=3)


def test_a_damaged_model_fails_alone(run, fitted):
    Path("models/cut.safetensors").write_bytes(Path("models/pier.safetensors").read_bytes()[:-1])
    result = run("show models --json", status=1)
    assert "cut.safetensors: the model is damaged" in result.stderr and '"pier"' in result.stdout
    run("score models cut=pier.csv pier.csv -o scores", status=1)
    assert sorted(os.listdir("scores")) == ["events.csv", "pier.csv"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "give a command"),
        ("fit pier.csv", "--output"),
        ("fit -o new", "INPUT"),
        ("fit pier.csv -o new --components 0", "--components takes"),
        ("fit pier.csv -o new --components 2 --variance 0.9", "excludes"),
        ("fit pier.csv -o new --variance 95", "at most 1"),
        ("fit pier.csv -o new --false-alarm-rate 1", "false-alarm rate"),
        ("fit pier.csv -o new --method magic", "--method takes pca"),
        ("fit pier.csv -o new --seed 1", "--seed applies only with --method ica"),
        ("fit pier.csv -o new --method pca --form deflation", "--form applies only"),
        ("fit pier.csv -o new --method ica --no-centre", "centred"),
        ("fit pier.csv -o new --method ica --tolerance 2", "tolerance"),
        ("fit pier.csv -o new --update --overwrite", "excludes"),
        ("fit pier.csv -o new --half-life 100", "requires --update"),
        ("fit pier.csv -o new --update --half-life 0", "half-life"),
        ("fit pier.csv -o new --shard 4/3", "--shard takes"),
        ("score models pier.csv --shard 0/2", "pass -o DIR"),
        ("fit pier.csv -o new --rows 9:3", "--rows takes"),
        ("fit pier.csv -o new --memory lots", "--memory takes"),
        ("fit pier.csv -o new --device abacus", "abacus"),
        ("fit pier.csv ./pier.csv -o new", 'both be named "pier"'),
        ("score models a=pier.csv b=pier.csv", "pass -o DIR"),
    ],
)
def test_wrong_usage(run, fitted, line, cause):
    result = run(line, status=2)
    assert cause in result.stderr and result.stdout == ""
    assert not Path("new").exists()


def test_a_baseline_is_replaced_only_on_request(run, fitted):
    assert "--overwrite" in run("fit pier.csv -o models --rows :100", status=1).stderr
    assert shown(run)[0]["rows"] == 400
    run("fit pier.csv -o models --rows :100 --overwrite")
    assert shown(run)[0]["rows"] == 100


def test_results_never_replace_an_input(run, fitted):
    before = Path("pier.csv").read_bytes()
    os.symlink(".", "alias")
    assert "would replace the input" in run("score models pier.csv -o alias", status=1).stderr
    assert Path("pier.csv").read_bytes() == before


def test_a_failed_write_is_reported_and_leaves_the_old_file(run, fitted):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    run("score models pier.csv -o scores")
    for line, folder in [("score models", "scores"), ("fit --overwrite", "models")]:
        before = contents(folder)
        result = run(f"{line} pier.csv -o {folder} --rows 9:", status=1, preexec_fn=limit)
        assert "cannot be written" in result.stderr
        assert contents(folder) == before


@pytest.mark.parametrize("line", ["score models pier.csv", "show models"])
def test_a_closed_pipe_is_reported(run, fitted, line):
    reader, writer = os.pipe()
    os.close(reader)
    assert "standard output: cannot be written" in run(line, status=1, stdout=writer).stderr
    os.close(writer)


def test_progress_appears_only_on_a_terminal(run, fitted):
    assert run("fit pier.csv -o piped").stderr == ""
    screen, terminal = pty.openpty()
    run("fit pier.csv -o watched", stderr=terminal)
    os.write(terminal, b"end")
    text = b""
    while not text.endswith(b"end"):
        text += os.read(screen, 4096)
    assert b"fitting stream 1 of 1" in text and b"time: " in text
    os.close(terminal)
    os.close(screen)


@pytest.mark.parametrize("line", ["fit -o new", "score models", "transform models"])
def test_timing_says_where_the_time_went(run, fitted, line):
    closing = run(f"{line} pier.csv --timing --device cpu").stderr.splitlines()[-1]
    assert (
        re.sub(r"\d+\.\d\d", "T", closing)
        == "time: T s (read T, copy T, compute T, write T); cpu took 400 rows in T s"
    )


def test_names_from_the_data_stay_text(run):
    names = ["=1+1", "@sum", 'say "hi", twice', "\x1b[31mred", "Δ strain"]
    values = readings()
    save_csv("odd.csv", values, names)
    save_csv("today.csv", values[:5] + 100 * np.eye(5), ["time", *names], ["-1+1"] * 5)
    stream = "../up\x1b/out"
    results = [run("fit -o models", f"{stream}=odd.csv"), run("show models")]
    results.append(run("score models -o scores", f"{stream}=today.csv"))
    assert not any("\x1b" in result.stdout + result.stderr for result in results)
    [model] = shown(run)
    assert (model["name"], model["channels"]) == (stream, names)

    assert sorted(os.listdir()) == ["models", "odd.csv", "scores", "today.csv"]
    [file] = Path("scores").glob("*out.csv")
    table = columns(file.read_text(encoding="utf-8"))
    assert table["top_channel"] == ["'=1+1", "'@sum", names[2], "\\x1b[31mred", names[4]]
    assert set(table["time"]) == {"'-1+1"}
