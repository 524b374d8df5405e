"""Runs clang-tidy once on each C++ file of a build, largest first, on every core."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def gcc_commands(build: Path) -> dict[str, dict[str, str]]:
    """One command per file. Kernels are checked as the emulator compiles them, not as nvcc does."""
    entries = json.loads((build / "compile_commands.json").read_text())
    ours = (entry for entry in entries if "nanobind-static" not in entry["file"])
    return {entry["file"]: entry for entry in ours if "nvcc" not in entry["command"]}


def newest_clang_tidy() -> str:
    """From version 21 on it skips system headers, which makes it several times faster."""
    names = (f"clang-tidy-{version}" for version in range(40, 18, -1))
    return next(filter(shutil.which, names), "clang-tidy")


def main() -> int:
    tidy = newest_clang_tidy()
    gcc_headers = subprocess.check_output(["g++", "-print-file-name=include"], text=True).strip()
    commands = gcc_commands(Path(sys.argv[1]))
    chosen = [str(Path(name).resolve()) for name in sys.argv[2:]] or list(commands)
    with tempfile.TemporaryDirectory() as database:
        Path(database, "compile_commands.json").write_text(json.dumps(list(commands.values())))

        def check(file: str) -> bool:
            # One instruction set is enough: Highway would repeat each SIMD kernel for all of them.
            flags = ["-DHWY_COMPILE_ONLY_STATIC", f"-idirafter{gcc_headers}", "-w"]
            options = ["--quiet", "-p", database, *(f"--extra-arg={flag}" for flag in flags)]
            result = subprocess.run([tidy, *options, file], capture_output=True, text=True)
            if result.returncode != 0:
                print(result.stdout + result.stderr, flush=True)
            return result.returncode == 0

        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            passed = list(pool.map(check, sorted(chosen, key=os.path.getsize, reverse=True)))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
