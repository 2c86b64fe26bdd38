"""Each statement runs with h5slab and with h5py, on copies of one file.

Both must give the same result or the same type of exception, and leave the same file.
"""

import shutil
import warnings

import h5py
import numpy as np
import pytest
from comparing import assert_same, described

import h5slab

RECORD = np.dtype([("a", "i4"), ("b", "f8"), ("c", "S3"), ("m", "u1", (2,))], align=True)

READS = """
d[True]; d[False, 0]; d[0, 0, ...]; d[np.array(1)]; d[np.uint8(1)]; d[[]]; d[(0, 2), :]; d[range(2)]
d[1.0]; d[[1.0]]; d[5]; d[-4]; d[[5]]; d[0, 0, 0]; d[..., ...]; d[::0]; d[1.5:]; d[{}]; d['a']
d[np.array([True, False])]; d[np.ones((2, 2), bool)]; d[: 10**30]
s[...]; s[()]; s[0]; s[:]; len(s); list(s); e[()]; e[...]; e[0]; len(e); e.size, e.ndim, e.maxshape
len(d); list(d)[2]; np.asarray(d); np.asarray(d, 'f2'); np.asarray(s); np.mean(d); bool(d)
c[0]; c['a']; c['m']; c['b', 'a']; c['a', 1]; c[1:, 'c']; c['z']; d.fields('a')[0]
c.fields('b')[1]; c.fields(['b'])[:]; c.fields('b').dtype; len(c.fields('a'))
d.astype('u1')[:]; d.astype('>f4')[1, ::2]; d.astype('f4').dtype; d.astype('f4').shape
d.astype('i1')[2, 3]; d.astype('S3')[0]; d.astype('U3')[0]; d.astype(complex)[0]; d.astype('T')
c.astype([('b', 'f4'), ('a', 'i8')])[:]; c.astype([('b', 'f4')])['b']; np.asarray(d.astype('f4'))
v[0]; v[:]; v.asstr()[1]; v.asstr()[:]; v.asstr('ascii')[1]; v.asstr('ascii', 'replace')[:]
d.asstr(); v.astype('S2')[:]; v.astype('T')[:]; v.astype('T')[1]; v.astype(object)[:]; v.fillvalue
t[:]; t.asstr()[:]; t.astype('T')[:]; np.asarray(v.asstr())
r[0]; r[:]; f[r[0]].name; f[r[1]].name; f[r[2]]; f[m.Reference()]; f[r[0]][0]; f[r[1]].parent.name
d[q[0]]; d[q[1]]; d[q[2]]; d[q[3]]; s[q[0]]; f[q[0]].name; d.regionref.selection(q[1])
d.regionref.shape(q[1]); list(d.iter_chunks()); list(d.iter_chunks(np.s_[1:3, 1:4]))
list(s.iter_chunks()); f['nope']; f['']; f[3]; f['d/x']; f['dangling']; f['soft'].name
f['g/./'].name; f['//g'].name; g['/d'].name; f['outside'].name; f['outside'][()]
f['outside'].file.filename[-8:]; f['outside'].parent.name; f['missing']
[it in f for it in ('d', 'dangling', 'dangling/x', 'd/x', '', b'g')]
[it in f for it in ('/', '.', 'g/', 'g/.', 'g/h', '/g/h')]
3 in f; 'h' in g, '/d' in g, 'd' in g; list(f); list(g); list(reversed(g)); len(f); list(f.keys())
[it is None for it in f.values()]; [(k, it is None) for k, it in f.items()]; f.get('nope', 3)
f.get('dangling'); f.get('soft', getlink=True).path; f.get('outside', getlink=True).filename
f.get('nope', getlink=True); f.get('d', getclass=True).__name__
f.get('soft', getclass=True, getlink=True).__name__
f['soft'] == d, f['g'] == d, d != 3, f == f['/'], len({d, f['soft']}); g.parent == f; d.file == f
f.visit(lambda name: name if 'h' in name else None); g.visititems(lambda name, it: (name, it.name))
f.attrs['nope']; f.attrs.get('nope'); list(f.attrs); 'one' in f.attrs; len(f.attrs); f.attrs['one']
f.attrs['text']; f.attrs['texts']; f.attrs['empty']; f.mode; f.userblock_size; f['type'].dtype
d == d[:]; d != d[:]; d == np.int64(100); f.swmr_mode; 'soft' in repr(f.keys())
'one' in repr(f.attrs.keys()); [m.special_dtype(vlen=it).metadata for it in (str, bytes)]
m.special_dtype(); m.special_dtype(ref=3); m.special_dtype(vlen=str, ref=m.Reference)
m.check_enum_dtype(m.special_dtype(enum=('i2', {'a': 1})))
m.check_ref_dtype(m.special_dtype(ref=m.RegionReference)).__name__
f.require_group('g').name; f.require_group('d'); f.require_dataset('d', (3, 4), 'i2').name
f.require_dataset('d', (2,), 'i8'); f.require_dataset('d', (3, 4), 'f8')
f.require_dataset('g', 1, 'i1'); f.require_dataset('d', (3, 4), 'i2', exact=True)
f.require_dataset('d', (1, 4), 'i8', maxshape=(5, 4)).name
into(d, np.zeros((3, 4), 'f4')); into(d, np.zeros((5, 8), 'i1'), np.s_[:2, ::2], np.s_[1::2, 3:5])
into(d, np.zeros((2, 4)), np.s_[1]); into(d, np.zeros((3, 9)), np.s_[:, 1], np.s_[:, 5])
into(s, np.zeros(())); into(d, np.zeros((2, 2))); into(d, np.zeros((4, 3)).T); into(e, np.zeros(3))
into(v, np.zeros(2, object)); into(c, np.zeros(3, [('b', 'f4')]))
into(d, np.zeros((2, 4)), np.s_[[0, 2]])
[seen := [], f.visititems_links(lambda *it: seen.append((it[0], type(it[1]).__name__)))][0]
f.visit_links(lambda name: name if 'so' in name else None); m.is_hdf5(f.filename)
m.is_hdf5(__file__); m.is_hdf5('/'); m.is_hdf5('nope'); d.len()
np.array(c, [('a', 'f4')]); np.array(c, [('b', 'i2'), ('a', 'f4'), ('c', 'S3'), ('m', 'u1', 2)])
"""

CHANGES = """
d[0] = 7; d[:, 1] = [1, 2, 3]; d[...] = np.full(4, 1e30, 'f4') * 0; d[0] = np.ones((1, 1, 4))
d[d[:] > 400] = 0; d[0] = np.array([True] * 4); d[0] = np.array([2**64 - 1] * 4, 'u8')
d[[0, 2], 1] = [5, 6]; s[()] = 9; s[...] = 9.5; d[0] = [1, 2]; d[0] = 'a'
d[0] = np.array([b'a'] * 4); d[0] = np.array([1j] * 4); e[()] = 3; d[9] = 1
v[0] = 'ü'; v[:] = b'x'; v[:] = ['p', b'q']; v[0] = 3; v[0] = 'a\\0b'
v[:] = np.array(['p', 'q'], 'T'); t[0] = b'abcdefgh'; t[1] = 'ü'; r[2] = g.ref; r[0] = m.Reference()
r[0] = 3; q[0] = d.regionref[1:, ::3]; q[0] = d.regionref[[0, 2], 1:]
q[0] = d.regionref[d[:] > 300]; q[0] = d.regionref[1]; c[0] = (9, 8.5, b'z', (1, 2)); c['a'] = 5
c['b', 1:] = [1.5, 2.5]; c['z'] = 1; d['a'] = 1; c[:] = c[:][::-1]
c['a', 'b'] = c[:][::-1]; c[:] = np.ones(3, [('b', 'f4')]); c['m'] = np.ones((3, 2), 'u1')
c[1] = c[0]; w[0] = [1, 2, 3]; w[1] = np.arange(4.0); w[:] = [[1], [2, 3]]
w[:] = np.ones((2, 3), 'i2'); w[0] = []
d.write_direct(np.arange(20).reshape(5, 4), np.s_[3:], np.s_[:2])
d.write_direct(np.ones((3, 4), 'f4')); d.resize((5, 4)); d.resize(1, 0); d.resize((6, 4))
d.resize((2,)); d.resize(-1, 0); d.resize(1, 2); t.resize((1,))
f['n'] = 3; f['n'] = 2.5; f['n'] = True; f['n'] = 1j; f['n'] = 'ü'; f['n'] = b'b'
f['n'] = ['a', 'bc']; f['n'] = []; f['n'] = [[b'a'], [b'b']]; f['n'] = np.bytes_(b'ab')
f['n'] = np.void(b'a\\0b'); f['n'] = np.array(['a'], object)
f['n'] = np.array(['a']); f['n'] = object(); f['n'] = None; f['n'] = np.zeros(2, 'M8[s]')
f['n'] = m.Empty('f4'); f['n'] = np.arange(6, dtype='>u2').reshape(2, 3).T
f['n'] = np.ones(2, 'f2'); f['n'] = np.ones(2, '>c8'); f['n'] = np.ones(2, 'g')
f['n'] = np.ones(2, 'G'); f['n'] = c[:]; f['n'] = v[:]; f['n'] = w[:]; f['n'] = [d.ref, g.ref]
f['n'] = q[0]; f['n'] = np.arange(2).astype(m.opaque_dtype('M8[s]'))
f['n'] = np.array(['a', 'ü'], 'T'); f['x/y/z'] = 1; f['n'] = d; f['n'] = m.SoftLink('/g')
f['n'] = m.ExternalLink('other.h5', '/x'); f['n'] = RECORD
f['g'] = 1; f['g'] = d; f['g'] = m.SoftLink('/d'); del f['d']; del f['g/h']; del f['nope']
del f['dangling']; f.move('d', 'g/n'); f.move('nope', 'n'); f.move('d', 'g'); f.move('d', 'd')
(f.move('d', 'n'), d.name)[1]; f.create_group('x/y').name; f.create_group('g')
f.create_group('d/x'); f.create_group(''); f.require_group('n').name
[f.create_group('n', track_order=True).create_group('z').parent.create_group('a'), list(f['n'])][1]
new(3, 'i2'); new((2, 0), 'f8'); new((), 'u1'); new((2,)); new(dtype='i4'); new(); new((-3,), 'i4')
new(data=d); new((2, 2), data=[1, 2, 3, 4]); new((3,), data=[1, 2])
new(data=np.array([300, -5]), dtype='u1'); new(2, f['type'])
new(data=np.array([1.00048828125]), dtype='f2'); new(data=np.array([True]), dtype='f4')
new(data=[1, 0], dtype=bool); new(data=[1, 2], dtype=m.enum_dtype({'a': 1, 'b': 2}, 'i2'))
new(data=np.arange(2), dtype=m.enum_dtype({'a': 1})); new(2, m.string_dtype('ascii'))
new(2, m.vlen_dtype('f4')); new(2, h5py.ref_dtype); new(2, m.regionref_dtype)
new(2, ('i2', (2, 3))); new(data=np.ones((4, 2)), dtype='V16')
new(data=np.array([('x', 1, d.ref)], [('s', m.string_dtype()), ('n', 'i2'), ('r', m.ref_dtype)]))
new(2, [('l', m.vlen_dtype('u1')), ('n', 'i2'), ('q', m.regionref_dtype), ('b', '?'), ('z', 'c8')])
new(4, 'f4', fillvalue=2.5); new(4, 'S3', fillvalue=b'ab'); new(2, RECORD, fillvalue=c[1])
new(2, '?', fillvalue=True)
new(data=X, chunks=(50,), compression='gzip', compression_opts=7, shuffle=True, fletcher32=True)
new(data=X, chunks=50, compression=2); new(data=X, chunks=50, compression=True)
new(data=X, chunks=50, maxshape=(None,)); new(data=X, chunks=50, compression='lzf')
new(data=X, chunks=50, compression='szip'); new(data=X, chunks=50, scaleoffset=True)
new(data=X / 8, chunks=50, scaleoffset=2); new(data=X, chunks=50, **hdf5plugin.Zstd())
new(data=X, chunks=50, compression=hdf5plugin.LZ4()); new(data=1, chunks=True)
new(3, 'i4', compression='foo'); new(3, 'i4', compression='gzip', compression_opts=12)
new(3, 'i4', chunks=(1, 1)); new(3, 'i4', chunks=(0,)); new(3, 'i4', chunks=(4,))
new(3, 'i4', maxshape=(2,)); new(3, 'i4', compression=999); new(3, 'i4', compression_opts=3)
new(3, 'f4', scaleoffset=True); new(3, 'i4', shuffle=True, chunks=False)
new(2, 'i1', track_times=False)
f.create_dataset('g', data=1); f.require_dataset('n', (2,), 'i2', data=[1, 2]).name
a['n'] = 3; a['n'] = [1.5, 2]; a['n'] = 'ü'; a['n'] = b'b'; a['n'] = ['a', 'b']
a['n'] = np.bytes_(b'ab'); a['n'] = True; a['n'] = []; a['n'] = ''; a['n'] = m.Empty('i2')
a['n'] = d.ref; a['n'] = c[0]; a['n'] = w[:]; a['one'] = 'other'
a['n'] = None; a['n'] = np.array(['a']); a['n'] = object(); del a['one']; del a['nope']
a.update(x=1, y='z'); a.create('n', [1, 2, 3, 4], (2, 2), 'u1'); a.create('n', [1, 2], (3,))
a.create('n', np.ones((3, 2)), dtype=('f4', (2,))); a.create('n', 'ab', dtype='S5')
a.modify('one', 7.9); a.modify('n', 2); a.modify('one', [1, 2]); a.modify('empty', 1)
f.update(n=f.pop('d')); (f.pop('g'), f.update(n=g['b'][()] + 1))[1]
(f.pop('d'), d.name, d[1].tolist())[1:]
(f.pop('d'), list(f), len(f), f.visit(lambda name: name if '.' in name else None))[1:]
(h := f['g/h'].attrs, h.update(x=1), f.pop('g'), dict(h))[3]; f.clear()
f.create_dataset_like('n', d).fillvalue; f.create_dataset_like('n', c, shape=(9,)).shape
f.create_dataset_like('n', v).shape; f.create_dataset_like('n', d, dtype='f4', compression=3).name
f.copy('d', 'n'); f.copy(d, g); f.copy('g', 'g/h/n'); f.copy(g, f, 'n', shallow=True)
f.copy('/', 'n'); f.copy('/', 'n', expand_soft=True, expand_external=True)
f.copy('outside', 'x/n', expand_external=True)
f.copy('nope', 'n'); f.copy('d', 'g'); f.copy('d', s); f.copy('d', f); f.copy('type', 'n')
f.copy('soft', g); new((1e3,), 'i1'); d.resize(4.0, 0); new(2, m.string_dtype(), fillvalue='')
d.dims[2]; len(s.dims), d.dims[1].label, list(d.dims[0]), d.is_scale
d.dims[0].attach_scale(d); d.dims[0].detach_scale(t); d.dims[0] == d.dims[0] != d.dims[1]
"""

ON_A_READ_ONLY_FILE = """
d[0] = 1; d.resize((4, 4)); f.create_group('n'); new(data=1); f['n'] = d; a['n'] = 1; del f['d']
del a['one']; f.move('d', 'n'); f.flush(); f.mode; f[d.ref].name; d[d.regionref[1:, ::2]]
d[d.regionref[[0, 2]]]; d[d.regionref[d[:] > 300]]
"""

ON_A_CLOSED_FILE = """
d[0]; d[0] = 1; d.name; 'd' in f; len(f); list(f); f.flush(); f.create_group('n'); bool(f), bool(d)
f.close()
"""


def statements(text):
    return [statement for line in text.strip().splitlines() for statement in line.split("; ")]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("behaviour")
    with h5py.File(folder / "other.h5", "w") as f:
        f["inner/x"] = 42
    with h5py.File(folder / "file.h5", "w") as f:
        data = 50 * np.arange(12).reshape(3, 4)
        d = f.create_dataset("d", data=data, maxshape=(5, 4), chunks=(2, 3), fillvalue=-1)
        f["s"], f["e"], f["v"], f["type"] = 3, h5py.Empty("f4"), ["abc", "ü"], np.dtype(">i2")
        f["t"] = np.array([b"one", "ü".encode()], h5py.string_dtype("utf-8", 5))
        f["c"] = np.array([(i, i / 2, b"%d" % i, (i, 9)) for i in range(3)], RECORD)
        f.create_dataset("w", 2, h5py.vlen_dtype("i2"))[0] = [7, 8]
        f["r"] = [d.ref, f.create_group("g/h").ref, h5py.Reference()]
        f["q"] = [
            d.regionref[key] for key in (np.s_[1:, ::2], np.s_[[0, 2]], data > 300, np.s_[:0])
        ]
        f["g/b"], f["soft"], f["dangling"] = 1, h5py.SoftLink("/d"), h5py.SoftLink("/nope")
        f["outside"] = h5py.ExternalLink("other.h5", "/inner/x")
        f["missing"] = h5py.ExternalLink("missing.h5", "/x")
        f.attrs.update(one=1, text="ü", texts=["a", "b"], empty=h5py.Empty("i1"))
    return folder


def into(dataset, array, *selections):
    dataset.read_direct(array, *selections)
    return array


def outcome(module, path, statement, mode, closes):
    with module.File(path, mode) as f, warnings.catch_warnings(action="ignore"):
        names = {name: f[name] for name in "dsevtcwrqg"}
        names |= {"m": module, "f": f, "a": f.attrs, "X": np.arange(300, dtype="i4")}
        names["new"] = lambda *given, **named: f.create_dataset("n", *given, **named).name
        if closes:
            f.close()
        is_expression = " = " not in statement and not statement.startswith("del ")
        try:
            return eval(
                compile(statement, "", "eval" if is_expression else "exec"), globals() | names
            )
        except Exception as error:
            return error


def contents(file):
    """All that h5py sees."""
    found = {f"@{name}": file.attrs[name] for name in file.attrs}
    found |= {f"@{name} dtype": described(file.attrs.get_id(name).dtype) for name in file.attrs}

    def add(name, link):
        found[name] = type(link).__name__, getattr(link, "path", None), list(file)
        if isinstance(link, h5py.HardLink) and not isinstance(it := file[name], h5py.Group):
            found[f"{name} dtype"] = described(it.dtype)
            if isinstance(it, h5py.Dataset):
                found[f"{name} values"] = resolved(it[()], file)
                found[f"{name} storage"] = (
                    it.maxshape,
                    it.chunks,
                    it.filter_ids,
                    it.compression_opts,
                )

    file.visititems_links(add)
    return {name: resolved(value, file) for name, value in found.items()}


def resolved(value, file):
    """With what each reference leads to in its place."""
    if isinstance(value, h5py.Reference):
        try:
            target = file[value]
        except (KeyError, ValueError):
            return None
        if target.name is None:  # The bytes of a deleted object may linger.
            return None
        is_region = isinstance(value, h5py.RegionReference)
        return repr((target.name, is_region and target.regionref.selection(value)))
    if isinstance(value, np.ndarray) and value.dtype.hasobject:
        return repr([resolved(item, file) for item in value.ravel().tolist()])
    if isinstance(value, tuple):
        return tuple(resolved(item, file) for item in value)
    return value


def check(original, tmp_path, statement, mode, closes=False):
    paths, results = [], []
    for module in (h5slab, h5py):
        folder = original if mode == "r" else shutil.copytree(original, tmp_path / module.__name__)
        paths.append(folder / "file.h5")
        results.append(outcome(module, paths[-1], statement, mode, closes))
    with h5slab.File(paths[0]) as ours, h5py.File(paths[1]) as theirs:
        if isinstance(results[1], Exception):
            assert isinstance(results[0], type(results[1])), results
            paths[1] = original / "file.h5"  # Unlike h5py, we leave nothing of a failure.
        elif isinstance(results[0], Exception):
            raise results[0]
        else:
            assert_same(*results, (ours, theirs))
    if mode != "r":
        with h5py.File(paths[0]) as ours, h5py.File(paths[1]) as theirs:
            found, expected = contents(ours), contents(theirs)
        assert list(found) == list(expected)
        for name, value in expected.items():
            assert_same(found[name], value)


@pytest.mark.parametrize("statement", statements(READS) + statements(ON_A_READ_ONLY_FILE))
def test_reading(original, statement):
    check(original, None, statement, "r")


@pytest.mark.parametrize("statement", statements(CHANGES))
def test_changing(original, tmp_path, statement):
    check(original, tmp_path, statement, "r+")


@pytest.mark.parametrize("statement", statements(ON_A_CLOSED_FILE))
def test_after_closing(original, tmp_path, statement):
    check(original, tmp_path, statement, "r+", closes=True)
