"""Writes the frames of a simulated detector, which monitor.py can watch meanwhile.

python detector.py run.h5
"""

import argparse
import time

import numpy as np
from numpy.typing import NDArray

import h5slab

SIDE = 128


def expose(random: np.random.Generator, number: int) -> NDArray[np.uint16]:
    """Returns the counts of a spot that circles the middle, over a little background."""
    y, x = np.indices((SIDE, SIDE)) - SIDE / 2
    angle = number / 20
    distance = np.hypot(x - 30 * np.cos(angle), y - 30 * np.sin(angle))
    return random.poisson(1 + 200 * np.exp(-(distance**2) / 50)).astype(np.uint16)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--frames", type=int, default=3000)
    arguments = parser.parse_args()
    random = np.random.default_rng(0)

    with h5slab.File(arguments.file, "w") as file:
        frames = file.create_dataset(
            "frames",
            (0, SIDE, SIDE),
            "u2",
            maxshape=(None, SIDE, SIDE),
            chunks=(1, SIDE, SIDE),
            compression="gzip",
        )
        totals = file.create_dataset("totals", (0,), "i8", maxshape=(None,))
        file.attrs["state"] = "running"
        file.flush()
        print(f"Now run monitor.py, or: h5slab plot {arguments.file} /frames -1 -f", flush=True)

        for number in range(arguments.frames):
            frame = expose(random, number)
            for dataset, value in ((frames, frame), (totals, frame.sum())):
                dataset.resize(number + 1, axis=0)
                dataset[number] = value
            if number % 10 == 0:  # Any change is allowed, such as a new group with a string.
                file.create_group(f"log/{number}").attrs["note"] = f"calibrated at frame {number}"
            file.flush()  # Readers get all of these changes, or none.
            time.sleep(0.02)
        file.attrs["state"] = "finished"


if __name__ == "__main__":
    main()
