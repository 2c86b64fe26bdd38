"""`h5slab plot`."""

import re
import struct
import zlib

import h5py
import numpy as np
import pytest

DARKEST, BRIGHTEST = [60, 10, 90], [250, 230, 40]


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

    lines = h5slab("plot", sample, "cube", "0", "--size", "10x9", "--mean").stdout.splitlines()
    assert "".join(line.split("|")[1][5] for line in lines[1:10]) == ".:-=+*#%@"


@pytest.mark.parametrize("shape", [(1 << 44,), (1 << 22, 1 << 22)])
def test_a_vast_dataset_costs_what_is_stored(h5slab, tmp_path, shape):
    with h5py.File(tmp_path / "x.h5", "w") as file:
        x = file.create_dataset("x", shape, "f4", chunks=(64,) * len(shape), fillvalue=2)
        x[tuple(n // 3 for n in shape)], x[tuple(n - 1 for n in shape)] = 99, -7
        file.create_dataset("unwritten", shape, "f4", fillvalue=3)
    arguments = ["--size", "30x30", "-o", tmp_path / "x.png"]
    caption = h5slab("plot", tmp_path / "x.h5", "x", *arguments, timeout=60).stdout
    assert caption.endswith(f"{shape[-1]}; min -7, mean 2, max 99\n")
    pixels = load_png(tmp_path / "x.png")
    if len(shape) == 1:
        assert [np.flatnonzero(pixels[y, :, 0] < 255).tolist() for y in (0, -1)] == [[10], [29]]
    else:
        assert np.argwhere((pixels != pixels[0, 0]).any(axis=2)).tolist() == [[10, 10], [29, 29]]
        assert (pixels[10, 10].tolist(), pixels[29, 29].tolist()) == (BRIGHTEST, DARKEST)
    caption = h5slab("plot", tmp_path / "x.h5", "unwritten", *arguments, timeout=60).stdout
    assert caption.endswith("min 3, mean 3, max 3\n")


@pytest.mark.parametrize("seed", range(12))
def test_unwritten_chunks_are_drawn_as_their_fill_value(h5slab, tmp_path, seed):
    rng = np.random.default_rng(seed)
    shape = [(4000,), (90, 120), (60, 4, 90)][seed % 3]
    chunks = tuple(int(rng.integers(1, min(n, 6))) for n in shape)
    with h5py.File(tmp_path / "x.h5", "w") as file:
        fill = rng.choice([np.nan, -3, 0])
        x = file.create_dataset("sparse", shape, "f4", chunks=chunks, fillvalue=fill)
        for _ in range(5):
            box = tuple(slice(start, start + 7) for start in rng.integers(shape))
            x[box] = rng.integers(-50, 50, x[box].shape)
        values = file["dense"] = x[...]
    steps = rng.choice([1, -1, 2, -3], len(shape))
    index = [slice(3, None, n) if n > 0 else slice(-2, None, n) for n in steps]
    index = [3 if n == 4 else it for n, it in zip(shape, index, strict=True)]
    text = ",".join(f"{it.start}::{it.step}" if isinstance(it, slice) else "3" for it in index)
    captions = []
    for name in ("sparse", "dense"):
        arguments = [name, f"[{text}]", "--size", "13x11", "-o", tmp_path / name]
        captions.append(h5slab("plot", tmp_path / "x.h5", *arguments).stdout.removeprefix(name))
    assert captions[0] == captions[1]
    assert (tmp_path / "sparse").read_bytes() == (tmp_path / "dense").read_bytes()
    shown = values[tuple(index)].astype("f8")
    assert (
        f"min {np.nanmin(shown):g}, mean {np.nanmean(shown):g}, max {np.nanmax(shown):g}"
        in captions[0]
    )


def test_an_image_keeps_single_spikes(h5slab, tmp_path):
    with h5py.File(tmp_path / "x.h5", "w") as file:
        x = file.create_dataset("x", data=np.zeros((200, 300)))
        x[45, 45], x[105, 165], x[199, 0] = 8, -8, 4
    lines = h5slab("plot", tmp_path / "x.h5", "x", "--size", "10x10").stdout.splitlines()
    shades = np.array([list(line.split("|")[1]) for line in lines[1:11]])
    spikes = {(int(y), int(x)): shades[y, x] for y, x in np.argwhere(shades != "+")}
    assert spikes == {(2, 1): "@", (5, 5): ".", (9, 0): "#"}


def test_a_sample_is_taken_when_asked_for(h5slab, sample):
    arguments = ["vast", "--size", "50x5", "--sample-above", "1G"]
    caption = h5slab("plot", sample, *arguments, timeout=60).stdout.splitlines()[0]
    assert caption == "vast: 1099511627776, a sample of 102400; min 2, mean 2, max 2"
    text = h5slab("plot", sample, "cube", "0", "--size", "6x4", "--sample-above", "200").stdout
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
