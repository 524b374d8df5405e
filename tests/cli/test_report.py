"""The report, opened and used in headless Chromium."""

import html
import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import columns, numbers, readings, records, save_csv

NAMES = ["north", "south", "east", "west", "deck"]

# Runs before the page's own script, to catch its errors.
WATCH = """<script>
const errors = [];
addEventListener("error", (event) => errors.push(event.message));
addEventListener("securitypolicyviolation", (event) => errors.push(event.blockedURI));
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const texts = (selector, root) => all(selector, root).map((node) => node.textContent);
const lines = (id) => all(`#${id} tbody tr`).map((row) => texts("td", row));
const press = (text) => all("button").find((button) => button.textContent === text).click();
async function choose(name) {
  const shown = new Promise((resolve) => addEventListener("hashchange", resolve));
  all("#fleet tbody tr").find((row) => row.firstChild.textContent === name).click();
  await shown;
}
function point(type, chart, share) {
  const { left, top, width } = chart.getBoundingClientRect();
  const place = { clientX: left + share * width, clientY: top + 20, pointerId: 1 };
  chart.dispatchEvent(new PointerEvent(type, place));
}
</script>"""

ACT = """<script>
(async () => {
  const found = {};
  try { %s } catch (error) { errors.push(error.stack); }
  document.body.replaceChildren(JSON.stringify({ errors, found }));
})();
</script>"""


def visit(file, script):
    """Runs the script in the page, and returns what it put into `found`."""
    browser = shutil.which("chromium") or pytest.skip("Chromium is not installed")
    page = Path(file).read_text(encoding="utf-8").replace("<style>", WATCH + "<style>", 1)
    Path("visit.html").write_text(page + ACT % script, encoding="utf-8")
    options = ["--headless", "--no-sandbox", "--user-data-dir=profile", "--window-size=1280,900"]
    options += ["--host-resolver-rules=MAP * ~NOTFOUND", "--virtual-time-budget=9000", "--dump-dom"]
    options += ["--disable-gpu", "--no-first-run", "--disable-extensions"]
    address = Path("visit.html").resolve().as_uri()
    result = subprocess.run([browser, *options, address], capture_output=True, timeout=120)
    [body] = re.findall(r"<body>(.*)</body>", result.stdout.decode(), re.DOTALL)
    outcome = json.loads(html.unescape(body))
    assert outcome["errors"] == []
    return outcome["found"]


def data_in(file, kind):
    pattern = f'<script type="application/json" class="{kind}">(.*?)</script>'
    return [json.loads(text) for text in re.findall(pattern, Path(file).read_text("utf-8"))]


def test_the_demo_leads_to_the_damaged_gauge(run):
    printed = [line.split() for line in run("demo -o tour").stdout.splitlines()]
    damaged = {line[0]: line[-4] for line in printed if line[-2:] == ["less", "stiff"]}
    found = visit(
        "tour/report.html",
        """
        found.fleet = lines("fleet");
        found.shown = texts("h2 span")[0];
        found.cards = texts("#stream h3");
        found.events = lines("events");
        found.causes = texts("#contributions .causes span");
        found.cut = texts("#spectrum text.strong");
        all("#events tbody tr")[0].click();
        found.rings = all("#history .ring").length;

        const ticks = () => texts("text", all("#history svg")[1]);
        found.ticks = [ticks()];
        point("pointerdown", all("#history svg")[0], 0.5);
        point("pointerup", all("#history svg")[0], 0.55);
        found.ticks.push(ticks());
        press("Show all");
        found.ticks.push(ticks());

        press("Stream");
        found.sorted = lines("fleet").map((cells) => cells[0]);
        await choose(found.fleet.at(-1)[0]);
        found.last = texts("h2 span");
        all("#filter")[0].value = "GE-07";
        all("#filter")[0].dispatchEvent(new Event("input"));
        found.filtered = lines("fleet").map((cells) => cells[0]);
        """,
    )
    assert len(damaged) == 4
    assert {cells[0]: cells[5] for cells in found["fleet"] if "Sustained" in cells[1]} == damaged
    worst = found["fleet"][0][0]
    assert found["shown"] == worst and found["causes"][0] == damaged[worst]
    assert len(found["cards"]) >= 7 and found["cut"][0].startswith("cut after")
    events = [event for event in records("tour/scores/events.csv") if event["stream"] == worst]
    longest = max(events, key=lambda event: int(event["rows"]))
    assert found["events"][0][:2] == [longest["start_time"], longest["end_time"]]
    assert float(found["events"][0][-1]) == pytest.approx(float(longest["fault_size"]), rel=0.01)
    assert found["rings"] == 1 and found["ticks"][0] == found["ticks"][2] != found["ticks"][1]
    assert found["sorted"] == sorted(cells[0] for cells in found["fleet"])
    assert found["last"][0] == found["fleet"][-1][0] and found["filtered"] == ["bridge-07"]


def test_odd_names_and_odd_streams_are_shown_as_they_are(run):
    names = ["</script><b>", "<!--<script>", "<img src=x onerror=fail()>", 'a"\\b', "Δ &amp;"]
    name = "<i>pier</i>"
    values = readings()
    save_csv("pier.csv", values, names)
    faulty = values + [0, 0, 100, 0, 0]
    save_csv("odd.csv", faulty, ["time", *names], [f"<u>{row}" for row in range(400)])
    save_csv("fleet/one-row.csv", values[:1], names)
    np.save("fleet/all-gaps.npy", values * np.nan)
    values[200, 1] = 1e300
    np.save("fleet/overflow.npy", values)
    Path("fleet/<s>.npy").write_text("junk")
    cycles = readings(200, 300) + 1000
    np.save("healthy.npy", cycles[:150])
    cycles[180:, 120] += 500
    np.save("cycles.npy", cycles[150:])
    for stream in [name, "one-row", "all-gaps", "overflow"]:
        run("fit -o models --method ica", f"{stream}=pier.csv")
    run("fit cycles=healthy.npy -o models --method fa --components 2")

    run("report models fleet --each cycles.npy -o page.html", f"{name}=odd.csv", status=1)
    found = visit(
        "page.html",
        """
        for (const [name] of lines("fleet").reverse()) {
          await choose(name);
          for (const chart of all("#stream svg")) point("pointermove", chart, 0.5);
          found[name] = {
            status: texts("h2 .badge")[0],
            text: texts("#stream")[0],
            extreme: texts("#residuals text.strong")[0],
            broken: /NaN|undefined|Infinity/.test(all("#stream")[0].innerHTML),
            markup: all("i, u, s, img").length,
          };
        }
        found.failures = texts("#failures li");
        """,
    )
    assert "<s>.npy" in found.pop("failures")[0]
    assert not any(stream["broken"] or stream["markup"] for stream in found.values())
    assert all(text in found[name]["text"] for text in [names[0], names[2], names[4], "<u>0"])
    assert [found[stream]["status"] for stream in [name, "overflow", "all-gaps"]] == [
        "Sustained alarms",
        "Spike",
        "No scores",
    ]
    assert "along the cycle" in found["cycles"]["text"] and found["cycles"]["extreme"] == "120"


def test_thinning_loses_no_peak(run):
    values = readings(60_003, 3).astype(np.float32)
    values[[0, 54_321, 60_002], 1] += [30, 50, 40]
    np.save("long.npy", values)
    run("fit long.npy --rows 1:50000 -o models")
    run("report models long.npy -o page.html")
    table = columns(run("score models long.npy").stdout)
    levels = numbers(table["score"]) / numbers(table["limit"])

    [detail] = data_in("page.html", "detail")
    trace = detail["trace"]
    starts = np.arange(0, len(levels), trace["stride"])
    assert len(starts) <= 20_000
    np.testing.assert_allclose(trace["high"], np.maximum.reduceat(levels, starts), rtol=1e-3)
    np.testing.assert_allclose(trace["high"], levels[starts + trace["peakOffset"]], rtol=1e-3)
    np.testing.assert_array_equal(trace["alarms"], np.add.reduceat(numbers(table["alarm"]), starts))
    assert {0, 54_321, 60_002} <= {event["peakAt"]["row"] for event in detail["events"]}

    run("report models long.npy -o sliced.html --memory 1M --threads 1")
    assert Path("sliced.html").read_bytes() == Path("page.html").read_bytes()


def test_faults_on_several_channels_are_not_taken_for_one(run):
    values = readings(600, 12)
    for channel in range(6):
        values[400 + 20 * channel :][:20, channel] += 50
    np.save("pier.npy", values)
    run("fit pier.npy --rows :400 -o models")
    assert "on several channels" in run("report models pier.npy --rows 400: -o page.html").stderr
    [overview] = data_in("page.html", "overview")
    assert not overview["topHasMajority"] and overview["top"][2] == pytest.approx(50, rel=0.05)


def test_a_report_replaces_nothing_but_a_report(run):
    save_csv("pier/part.csv", readings(), NAMES)
    run("fit pier -o models")
    assert ".html" in run("report models pier -o models/pier.safetensors", status=2).stderr
    assert "part of an input" in run("report models pier -o pier/page.html", status=2).stderr
    run("report models pier -o new/page.html")
    before = Path("new/page.html").read_bytes()
    run("report models absent.csv -o new/page.html", status=1)
    assert Path("new/page.html").read_bytes() == before
