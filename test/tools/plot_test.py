"""`h5slab plot`."""

import re
import struct
import zlib

import h5py
import numpy as np
import pytest


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    path = tmp_path_factory.mktemp("plot") / "sample.h5"
    with h5py.File(path, "w") as file:
        file.create_dataset("spike", (3_000_001,), "f4", chunks=(1 << 16,))[2_250_000] = 9
        file.create_dataset("vast", (1 << 40,), "f4", chunks=(1 << 16,), fillvalue=2)
        file["cube"] = np.arange(2 * 40 * 60.0).reshape(2, 40, 60)
        file["cube"][1, :10, :10] = np.nan
        file["table"] = np.array([(i, -i) for i in range(5)], [("time", "u2"), ("energy", "f2")])
        file["words"] = ["a"]
    return path


def load_png(path):
    data = path.read_bytes()
    width, height, depth, colour = struct.unpack(">IIBB", data[16:26])
    assert (data[:4], depth, colour) == (b"\x89PNG", 8, 2)
    packed, at = b"", 8
    while at < len(data):
        length, kind = struct.unpack(">I4s", data[at : at + 8])
        packed += data[at + 8 : at + 8 + length] if kind == b"IDAT" else b""
        at += length + 12
    rows = np.frombuffer(zlib.decompress(packed), "u1").reshape(height, -1)
    pixels = np.zeros((height + 1, width + 1, 3), int)
    for y, x, part in np.ndindex(height, width, 3):
        left, up, corner = pixels[y + 1, x, part], pixels[y, x + 1, part], pixels[y, x, part]
        nearest = min(
            left, up, corner, key=lambda near, guess=left + up - corner: abs(guess - near)
        )
        predicted = [0, left, up, (left + up) // 2, nearest][rows[y, 0]]
        pixels[y + 1, x + 1, part] = (int(rows[y, 1 + 3 * x + part]) + predicted) % 256
    return pixels[1:, 1:]


def test_a_line_keeps_a_single_spike(h5slab, sample, tmp_path):
    caption, top, *_, labels = h5slab("plot", sample, "spike", "--size", "40x6").stdout.splitlines()
    assert caption == "spike: 3000001; min 0, mean 3e-06, max 9"
    label, dots = top.split("|")
    assert (label.strip(), len(dots.rstrip()), len(dots.strip())) == ("9", 31, 1)
    assert labels.split() == ["0", "3000000"]

    h5slab("plot", sample, "spike", "::-1", "--size", "50x20", "-o", tmp_path / "x.png")
    is_drawn = load_png(tmp_path / "x.png").min(axis=2) < 255
    assert is_drawn[-1].all()
    assert np.flatnonzero(is_drawn[0]).tolist() == [12]


def test_an_image_grows_brighter_with_the_values(h5slab, sample, tmp_path):
    result = h5slab("plot", sample, "cube", "1", "--size", "12x8", "-o", tmp_path / "x.png")
    assert result.stdout.startswith("cube[1]: 40 x 60; min 2410, mean ")
    assert result.stdout.endswith("max 4799; 100 not finite\n")
    pixels = load_png(tmp_path / "x.png")
    assert (pixels[:2, :2] == 255).all()
    assert (np.diff(pixels[:, 5] @ [0.3, 0.6, 0.1]) > 0).all()

    lines = h5slab("plot", sample, "cube", "0", "--size", "10x9").stdout.splitlines()
    assert "".join(line.split("|")[1][5] for line in lines[1:10]) == ".:-=+*#%%"


def test_a_vast_dataset_is_sampled(h5slab, sample):
    caption = h5slab("plot", sample, "vast", "--size", "50x5", timeout=60).stdout.splitlines()[0]
    assert caption == "vast: 1099511627776, a sample of 102400; min 2, mean 2, max 2"
    text = h5slab("plot", sample, "cube", "0", "--size", "6x2", "--sample-above", "200").stdout
    assert "a sample of 24; min 0, mean 925, max 1850" in text


def test_a_field_and_a_scale(h5slab, sample):
    text = h5slab(
        "plot", sample, "table", "--field", "energy", "--min", "-10", "--max", "1e1"
    ).stdout
    assert "min -4, mean -2, max 0" in text
    assert re.findall(r"(\S+)\|", text) == ["10", "-10"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["cube"], "3 axes"),
        (["spike", "5:5"], "no elements"),
        (["words"], "expected numbers"),
        (["table"], '--field must name one of "time", "energy"'),
        (["table", "--field", "enrgy"], 'did you mean "energy"?'),
    ],
)
def test_what_cannot_be_plotted(h5slab, sample, arguments, cause):
    assert cause in h5slab("plot", sample, *arguments, expect=1).stderr


def test_nested_fields_complex_pairs_and_close_values(h5slab, tmp_path):
    path = tmp_path / "x.h5"
    with h5py.File(path, "w") as file:
        file["z"] = [3 + 4j, 12 - 5j]
        file["t"] = np.array([((7, 1.7e9 + i),) for i in range(3)], [("at", "i2,f8")])
    assert "min 5, mean 9, max 13" in h5slab("plot", path, "z").stdout
    times = h5slab("plot", path, "t", "--field", "at.f1").stdout
    assert "min 1700000000, mean 1700000001, max 1700000002" in times
    assert "no value is within" in h5slab("plot", path, "z", "--max", 1, expect=2).stderr
