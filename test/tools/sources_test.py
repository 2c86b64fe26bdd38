"""What the command says of a virtual dataset's sources."""

import json
import re

import h5py
import pytest


@pytest.fixture
def virtual(tmp_path):
    """Its dataset x has 30 sources, each mapped twice, of which the last two are missing."""
    with h5py.File(tmp_path / "there.h5", "w") as file:
        for number in range(28):
            file[f"d{number}"] = [number]
    with h5py.File(tmp_path / "virtual.h5", "w") as file:
        with file.build_virtual_dataset("x", (60,), "i4", fillvalue=-1) as layout:
            for number in range(60):
                name = "gone.h5" if number % 30 == 29 else "there.h5"
                layout[number] = h5py.VirtualSource(name, f"d{number % 30}", (1,))
        with file.build_virtual_dataset("numbered", (1,), "i4", (None,)) as layout:
            layout[: h5py.UNLIMITED] = h5py.VirtualSource("there.h5", "d%b", (1,))
    return tmp_path / "virtual.h5"


@pytest.mark.parametrize(
    "command",
    [("read", "x"), ("dump", "-d", "x"), ("where", "x", "x < 0")],
    ids=lambda command: command[0],
)
def test_a_missing_source_fails_unless_it_may_be_filled(h5slab, virtual, command):
    name, *rest = command
    assert re.search("gone.h5|d28", h5slab(name, virtual, *rest, expect=1).stderr)
    assert "-1" in h5slab(name, virtual, *rest, "--missing-sources", "fill").stdout


def test_explain_lists_each_source_once_and_shows_the_missing(h5slab, virtual):
    text = h5slab("explain", virtual, "x", ":5").stdout
    assert re.search(r"sources: +30, of which 2 are missing", text)
    assert re.findall(r"d(\d+)\W in", text) == [*map(str, range(10)), "28", "29"]
    assert "18 more" in text
    assert re.search(r"gone\.h5\W+missing", text)

    sources = json.loads(h5slab("explain", virtual, "x", "--json").stdout)["sources"]
    assert [it["dataset"] for it in sources] == [f"d{number}" for number in range(30)]
    assert [it["file"] for it in sources if it["is_missing"]] == ["there.h5", "gone.h5"]


def test_the_end_of_numbered_sources_is_not_missing(h5slab, virtual):
    sources = json.loads(h5slab("explain", virtual, "numbered", "--json").stdout)["sources"]
    assert [(it["dataset"], it["is_missing"]) for it in sources] == [
        (f"d{number}", False) for number in range(28)
    ]
