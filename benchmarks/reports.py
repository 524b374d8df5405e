"""Times `report` on a large fleet and on a long stream, and Chromium opening each page.

Usage: python benchmarks/reports.py COMMAND SCRATCH_FOLDER
"""

import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

CHANNELS = 16
RUNS = 5
CASES = {"fleet": (1_000, 2_000), "long": (1, 10_000_000)}
# Asking for a height makes the browser lay the page out.
CLOCK = """<script>
document.body.offsetHeight;
document.body.replaceChildren(`opened in ${performance.now()} ms`);
</script>"""


def save(path: Path, streams: int, rows: int, faulty: bool) -> None:
    """Three factors plus unit noise. Every tenth stream gets a bias late in its record."""
    mixing = 2 * np.random.default_rng(0).standard_normal((3, CHANNELS), np.float32)
    rng = np.random.default_rng(rows)
    values = rng.standard_normal((streams, rows, CHANNELS), np.float32)
    values += rng.standard_normal((streams, rows, 3), np.float32) @ mixing
    if faulty:
        values[::10, 7 * rows // 10 :][:, :2_000, 5] += 8
    np.save(path, values)


def seconds_to_write(arguments: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(arguments, check=True, capture_output=True)
    return time.perf_counter() - start


def seconds_to_open(page: Path) -> float:
    """From the start of navigation until the table and the worst stream's charts are laid out."""
    timed = page.with_name("timed.html")
    timed.write_text(page.read_text(encoding="utf-8") + CLOCK, encoding="utf-8")
    options = ["--headless", "--no-sandbox", "--window-size=1280,900", "--dump-dom"]
    options += [
        f"--user-data-dir={page.parent / 'profile'}",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ]
    shown = subprocess.run(["chromium", *options, timed.as_uri()], check=True, capture_output=True)
    return float(re.findall(rb"opened in ([\d.]+) ms", shown.stdout)[0]) / 1000


def main() -> None:
    command, scratch = sys.argv[1], Path(sys.argv[2]).resolve()
    scratch.mkdir(exist_ok=True)
    healthy, models = scratch / "healthy.npy", str(scratch / "models")
    save(healthy, 1, 100_000, faulty=False)
    seconds_to_write([command, "fit", str(healthy), "-o", models, "--overwrite"])
    for name, (streams, rows) in CASES.items():
        data, page = scratch / f"{name}.npy", scratch / f"{name}.html"
        save(data, streams, rows, faulty=True)
        report = [command, "report", models, str(data), "-o", str(page), "--device", "cpu"]
        writing = statistics.median(seconds_to_write(report) for _ in range(RUNS))
        opening = statistics.median(seconds_to_open(page) for _ in range(RUNS))
        print(
            f"{streams:,} x {rows:,} rows: written in {writing:.2f} s, "
            f"{page.stat().st_size / 1e6:.1f} MB, opened in {opening:.2f} s"
        )


if __name__ == "__main__":
    main()
