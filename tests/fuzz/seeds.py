"""Writes the first inputs of each fuzz target into the current folder. Takes the command's path."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

TEXTS = [
    "a,b\n1.5,-2\n3,4.25e3\n",
    "Date;Time;a;b;;\r\n1/3/24;18.00.00;1,5;-999;;\r\n13/3/24;19.00.00;NaN;OVER;;\r\n;;;\r\n",
    'TOA5,x\n"TIMESTAMP","RECORD",a\nTS,RN,V\n"2024-03-01 06:00:00.5",8,1\n2024-03-01 06:01,9,2',
    "LabVIEW Measurement\t\nDelta_X\t1\n***End_of_Header***\nX_Value\ta\tComment\n0\t1,5\n1\t2,5\n",
    "\ufeff# t a b\n 1 Mar 2024 6:30 PM  1  2\n 20240302T063000+02:00  3  4\n",
    'time|"a ""b"""|note\n23:59|1|true\n00:01|2|x y\nTotal|3|\n',
]
LEARNING = ["", "--method ica", "--method mfica", "--method nmf", "--method fa", "--cycle 2"]
LEARNING += ["--method positive-pca", "--window 4 --bands 1"]

for target in ("text", "npy", "model"):
    Path(target).mkdir(exist_ok=True)
for number, text in enumerate(TEXTS):
    Path("text", str(number)).write_text(text + "\n")

rows = np.random.default_rng(0).exponential(size=(64, 2))
for number, kind in enumerate(["<f8", ">f4", "<f2", "g", "u1", ">i2", "<i8", "?"]):
    array = rows[:6].astype(kind).reshape([(12,), (4, 3), (2, 3, 2)][number % 3])
    with Path("npy", str(number)).open("wb") as file:
        np.save(file, np.asfortranarray(array) if number % 2 else array)
        file.write(b"\n")

np.save("rows.npy", rows)
for number, options in enumerate(LEARNING):
    fit = [sys.argv[1], "fit", f"{number}=rows.npy", "-o", "model", "--overwrite"]
    subprocess.run([*fit, *options.split()], check=True, capture_output=True)
for stored in (Path(__file__).parents[1] / "cli/format-1").glob("*.safetensors"):
    shutil.copy(stored, "model")
