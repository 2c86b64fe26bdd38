"""The calls of `Dataset.id`, beside h5py's."""

import zlib

import h5py
import numpy as np
import pytest

import h5slab


@pytest.mark.parametrize("libver", ["earliest", "v110"])
def test_chunks_are_where_h5py_finds_them(tmp_path, libver):
    random = np.random.default_rng(4)
    with h5py.File(tmp_path / "file.h5", "w", libver=(libver, "v110")) as file:
        x = file.create_dataset("x", (40, 30), "i4", chunks=(7, 8), compression="gzip")
        x[:20] = random.integers(0, 99, (20, 30))
        file["contiguous"], file["scalar"] = np.arange(9), 4.0
        file.create_dataset("unwritten", (3,), "f4")
    with h5py.File(tmp_path / "file.h5") as theirs, h5slab.File(tmp_path / "file.h5") as ours:
        for name in theirs:
            assert ours[name].id.get_offset() == theirs[name].id.get_offset()
            assert ours[name].id.get_storage_size() == theirs[name].id.get_storage_size()
        own, peer, listed = ours["x"].id, theirs["x"].id, []
        assert own.chunk_iter(listed.append) is None
        assert own.chunk_iter(lambda chunk: chunk.size) == listed[0].size
        assert own.get_num_chunks() == peer.get_num_chunks() == len(listed) == 12
        for i, chunk in enumerate(listed):
            start = chunk.chunk_offset
            assert chunk == own.get_chunk_info(i) == peer.get_chunk_info(i)
            assert chunk == own.get_chunk_info_by_coord(start)
            assert own.read_direct_chunk(start) == peer.read_direct_chunk(start)
            assert own.read_direct_chunk(start, out=np.empty(99)) == peer.read_direct_chunk(start)
        # For a chunk that was never written, h5py's mask is whatever its memory held.
        unwritten = peer.get_chunk_info_by_coord((35, 0))._replace(filter_mask=0)
        assert own.get_chunk_info_by_coord((35, 0)) == unwritten


def test_a_direct_write_is_read_by_h5py_and_seen_by_dask(tmp_path):
    values = np.arange(8, dtype="i4")
    with h5slab.File(tmp_path / "file.h5", "w") as file:
        x = file.create_dataset("x", (12,), "i4", chunks=(4,), compression="gzip")
        before = x.to_dask(chunks=4)
        assert x.id.get_num_chunks() == 0
        x.id.write_direct_chunk((0,), zlib.compress(values[:4]))
        x.id.write_direct_chunk((4,), values[4:], filter_mask=1)
        x[8] = 8
        assert x.id.get_num_chunks() == 3
        with pytest.raises(h5slab.StaleError):
            before[:4].compute()
    with h5py.File(tmp_path / "file.h5") as file:
        assert list(file["x"][:9]) == list(range(9))


def test_mistakes_are_named():
    with h5slab.File.in_memory() as file:
        x = file.create_dataset("x", (8,), "i4", chunks=(4,))
        x[0] = 1
        with pytest.raises(ValueError, match=r"starts at \(1,\)"):
            x.id.write_direct_chunk((1,), bytes(16))
        with pytest.raises(OSError, match="16"):
            x.id.write_direct_chunk((4,), bytes(15))
        with pytest.raises(KeyError, match="never written"):
            x.id.read_direct_chunk((4,))
        with pytest.raises(ValueError, match="16 bytes"):
            x.id.read_direct_chunk((0,), out=bytearray(15))
        with pytest.raises(IndexError, match="1 chunks"):
            x.id.get_chunk_info(1)
        with pytest.raises(TypeError, match="not chunked"):
            file.create_dataset("y", data=[1]).id.get_num_chunks()
