"""Prints where the spot is in each new frame that detector.py commits.

python monitor.py run.h5
"""

import argparse

import numpy as np

import h5slab


def report(file: h5slab.File) -> None:
    """The frames, their totals and the log all come from one commit, so they always agree."""
    frames, totals = file["frames"], file["totals"]
    if len(frames) == 0:
        return
    frame = frames[-1]
    assert len(totals) == len(frames)
    assert totals[-1] == frame.sum()
    y, x = np.unravel_index(frame.argmax(), frame.shape)
    print(f"{len(frames)} frames, {len(file['log'])} notes; the spot is at x = {x}, y = {y}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    with h5slab.File(parser.parse_args().file, swmr=True) as file:
        while file.has_writer:
            if file.wait_for_commit(timeout=1):
                report(file)
        file.refresh()
        report(file)
        print("The detector has left the file in the state", file.attrs["state"])


if __name__ == "__main__":
    main()
