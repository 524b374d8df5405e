"""`evaluate` against scikit-learn's metrics on the rows that `score` writes."""

import json

import numpy as np
import pytest
from sklearn import metrics
from support import columns, numbers, readings, save_csv, summary

NAMES = ["north", "south", "east", "west", "deck"]


def labelled(rows=600, seed=1):
    """A plain fault, a faint one and one that leaves no trace. Some rows repeat, so scores tie."""
    values, labels = readings(rows, seed=seed), np.zeros(rows)
    for first, size in [(100, 20), (300, 2), (500, 0)]:
        values[first + 3 : first + 30, 2] += size
        labels[first : first + (30 if size else 2)] = 1 + first // 300
    values[310:320] = values[200:210]
    return np.column_stack([values, labels])


@pytest.fixture
def fitted(run):
    save_csv("pier.csv", readings(), NAMES)
    run("fit pier.csv -o models")


def evaluated(run, line):
    return json.loads(run(f"evaluate {line} --json").stdout)


def check(figures, labels, levels):
    faulty, alarm = labels > 0, levels > 1
    assert figures["false_alarm_rate"] == pytest.approx(alarm[~faulty].mean())
    assert figures["detection_rate"] == pytest.approx(metrics.recall_score(faulty, alarm))
    assert figures["precision"] == pytest.approx(metrics.precision_score(faulty, alarm))
    assert figures["f1"] == pytest.approx(metrics.f1_score(faulty, alarm))
    assert figures["auc"] == pytest.approx(metrics.roc_auc_score(faulty, levels), abs=1e-12)


def levels_in(text):
    table = columns(text)
    return numbers(table["score"]) / numbers(table["limit"])


def test_the_figures_are_scikit_learns_per_stream_and_pooled(run):
    fleet = {"a": labelled(), "b": labelled(30_000, seed=2)}
    for rate, (name, values) in zip([0.01, 0.1], fleet.items(), strict=True):
        save_csv(f"healthy/{name}.csv", readings(), NAMES)
        run(f"fit healthy/{name}.csv -o models --false-alarm-rate {rate}")
        save_csv(f"test/{name}.csv", values, [*NAMES, "fault"])
    levels = [levels_in(run(f"score models test/{name}.csv").stdout) for name in fleet]
    labels = [values[:, -1] for values in fleet.values()]

    result = evaluated(run, "models test --each --labels fault")
    check(result["pooled"], np.concatenate(labels), np.concatenate(levels))
    for stream, label, level in zip(result["streams"], labels, levels, strict=True):
        check(stream, label, level)
        faulty = np.flatnonzero(label)
        faults = np.split(faulty, np.flatnonzero(np.diff(faulty) > 1) + 1)
        delays = [next((r - rows[0] for r in rows if level[r] > 1), None) for rows in faults]
        assert stream["events"] == [
            {"start": rows[0], "end": rows[-1], "delay": delay}
            for rows, delay in zip(faults, delays, strict=True)
        ]
    assert [event["delay"] for event in result["streams"][0]["events"]][::2] == [3, None]
    assert evaluated(run, "models test --each --labels fault --memory 1M") == result

    table = summary(run("evaluate models test --each --labels fault"))
    assert list(table) == ["a", "b", "(pooled)"]
    assert table["(pooled)"]["auc"] == f"{result['pooled']['auc']:.4f}"
    assert table["a"]["delays"].endswith(",missed")


def test_the_labels_may_be_any_column_of_any_file(run, fitted):
    values = labelled()
    save_csv("test.csv", values, [*NAMES, "fault"])
    right = evaluated(run, "models test.csv --labels fault --rows 50:")
    assert right["streams"][0]["events"][0]["start"] == 100
    np.save("test.npy", np.roll(values, 1, axis=1))
    assert evaluated(run, "models test.npy --labels 0 --rows 50:") == right
    assert evaluated(run, "models test.csv --labels FAULT --columns 0: --rows 50:") == right


def test_the_labels_are_never_a_sensor(run, fitted):
    save_csv("test.csv", labelled(), [*NAMES, "fault"])
    save_csv("zeros.csv", np.column_stack([readings(), np.zeros(400)]), [*NAMES, "fault"])
    run("fit zeros.csv -o constant")
    right = evaluated(run, "models test.csv --labels fault")
    assert evaluated(run, "constant test.csv --labels fault") == right

    run("fit test.csv -o leaky")
    result = run("evaluate leaky test.csv --labels fault", status=1)
    assert 'fit it again with --exclude "fault"' in result.stderr and result.stdout == ""


def test_unknown_labels_are_left_out_and_unclear_ones_refused(run, fitted):
    values = labelled()
    values[:50, -1] = -999
    save_csv("test.csv", values, [*NAMES, "fault"])
    assert "--missing -999" in run("evaluate models test.csv --labels fault", status=1).stderr
    pooled = evaluated(run, "models test.csv --labels fault --missing -999")["pooled"]
    assert pooled["unlabelled_rows"] == 50
    check(pooled, values[50:, -1], levels_in(run("score models test.csv --rows 50:").stdout))
    assert "--labels asks for" in run("evaluate models test.csv --labels flaw", status=1).stderr
    assert "--labels" in run("evaluate models test.csv", status=2).stderr


def test_labels_may_be_truth_values_but_no_other_words(run, fitted):
    values = labelled()

    def save(healthy, faulty):
        words = [faulty if label else healthy for label in values[:, -1]]
        save_csv("test.csv", values[:, :-1], ["fault", *NAMES], words)

    save(0, 1)
    right = evaluated(run, "models test.csv --labels fault")
    save(False, True)
    assert evaluated(run, "models test.csv --labels fault") == right
    for words, cause in [(("Normal", "Attack"), '"Normal" is not a label'), (("", ""), "is empty")]:
        save(*words)
        assert cause in run("evaluate models test.csv --labels fault", status=1).stderr


def test_a_cycle_is_faulty_if_any_of_its_samples_is(run):
    cycles, labels = readings(700, 8), np.zeros((700, 8))
    cycles[650:660, 5] += 100
    labels[648:660, 5] = 1
    np.save("engine.npy", np.column_stack([cycles.ravel(), labels.ravel()]))
    run("fit engine.npy --rows :4800 --columns 0 --cycle 8 -o models")
    [stream] = evaluated(run, "models engine.npy --rows 4800: --labels 1")["streams"]
    assert stream["events"] == [{"start": 648 * 8, "end": 659 * 8, "delay": 2}]
    assert (stream["healthy_rows"], stream["faulty_rows"]) == (88, 12)
