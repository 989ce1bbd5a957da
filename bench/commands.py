"""Time the command line, start-up included, on generated pictures: python bench/commands.py."""

import subprocess
import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path

from PIL import Image

import samples

COMMANDS = [
    "--help",
    "evaluate",
    "info people",
    "train people -o model",
    "identify model people",
    "identify model people/0/0.png",
    "enroll model 0 people/0",
]


def main() -> None:
    X, y = samples.images(1360, (32, 32))
    with tempfile.TemporaryDirectory() as folder:
        for label in set(y):
            (person := Path(folder, "people", str(label))).mkdir(parents=True)
            for i, image in enumerate(X[y == label]):
                Image.fromarray(image).save(person / f"{i}.png")
        print("| `kronspace` | Seconds |\n|---|--:|")
        for command in COMMANDS:
            words = [sys.executable, "-m", "kronspace", *command.split()]
            run = partial(subprocess.run, words, cwd=folder, check=True, capture_output=True)
            print(
                f"| `{command}` | {min(timeit.repeat(run, number=1, repeat=3)):.2f} |", flush=True
            )


if __name__ == "__main__":
    main()
