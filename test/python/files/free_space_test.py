"""Files of every strategy for file space, edited in turn by us and by h5py's libhdf5.

That is often another version than ours, and the versions keep their free space in different ways.
"""

import resource
import subprocess

import h5py
import numpy as np
import pytest

import h5slab


def edit(file, model, random):
    for _ in range(random.integers(1, 40)):
        name = f"d{random.integers(25)}"
        values = random.integers(0, random.integers(2, 9999), random.integers(1, 600))
        if name not in model:
            storage = {"chunks": (50,), "maxshape": (None,), "compression": "gzip"}
            file.create_dataset(name, data=values, **(storage if random.integers(2) else {}))
            model[name] = values
        elif random.integers(3) == 0:
            del file[name], model[name]
        else:
            count = min(len(values), len(model[name]))
            file[name][:count] = model[name][:count] = values[:count]
            file[name].attrs[f"a{random.integers(12)}"] = "text" * int(random.integers(20))
        if random.integers(15) == 0 and isinstance(file, h5slab.File):
            file.flush()


@pytest.mark.parametrize(
    ("strategy", "persists"),
    [
        ("fsm", True),
        ("page", True),
        ("fsm", False),
        ("page", False),
        ("aggregate", False),
        ("none", False),
    ],
)
def test_edits_in_turn_keep_the_file_sound(tmp_path, build, strategy, persists):
    path = tmp_path / "a.h5"
    for seed in range(10 if persists else 2):
        random, model = np.random.default_rng(seed), {}
        settings = {"fs_strategy": strategy, "fs_persist": persists}
        if strategy == "page":
            settings["fs_page_size"] = int(random.choice([512, 4096, 1 << 16]))
        with h5py.File(path, "w", **settings) as file:
            edit(file, model, random)
        for library in (h5slab, h5slab, h5py, h5slab, h5py):
            with library.File(path, "r+") as file:
                edit(file, model, random)
            if library is h5slab:
                check = [build / "bin" / "h5slab", "check", path]
                found = subprocess.run(check, capture_output=True, text=True, check=False)
                assert found.returncode == 0, (seed, found.stdout)
        with h5py.File(path) as file:
            np.testing.assert_equal({name: it[...] for name, it in file.items()}, model, str(seed))


def test_strings_share_the_heap_as_they_do_with_h5py(tmp_path):
    sizes = {}
    for library in (h5py, h5slab):
        path = tmp_path / f"{library.__name__}.h5"
        h5py.File(path, "w", fs_strategy="fsm", fs_persist=True).close()
        with library.File(path, "r+") as file:
            for i in range(100):
                file.create_dataset(f"d{i}", data=[i]).attrs["units"] = "K"
                file[f"s{i}"] = ["text"]
        sizes[library] = path.stat().st_size
    assert sizes[h5slab] < 1.25 * sizes[h5py]


def test_commits_leave_no_memory_behind(path, run_python):
    script = """
        import sys, h5slab
        options = {"fs_strategy": "fsm", "fs_persist": True, "durability": "process"}
        with h5slab.File(sys.argv[1], "w", **options) as f:
            for _ in range(2):
                for i in range(1500):
                    f.attrs["i"] = i
                    f.flush()
                print(open("/proc/self/statm").read().split()[1])
    """
    before, after = map(int, run_python(script, path).split())
    assert (after - before) * resource.getpagesize() < 2 << 20
