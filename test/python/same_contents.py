"""Compares all that two open files of h5slab hold, wherever their bytes come from."""

import collections
import math

import numpy as np
from comparing import described

import h5slab

PROPERTIES = "shape maxshape chunks compression compression_opts shuffle is_virtual".split()
MOST_ELEMENTS = 1 << 22


def corpus_files(corpus):
    """Returns the paths of the corpus's files that open from disk."""
    return [path for path in sorted(corpus.glob("*/**/*")) if path.is_file() and _opens(path)]


def assert_same_contents(file, reference):
    """Returns how often each aspect, such as "elements", was read in both without an error.

    Where `reference` raises an exception, `file` must raise one of the same type. External links
    are compared, and not followed. `reference` may also be what `contents_of` gave for a file.
    """
    expected = reference if isinstance(reference, dict) else contents_of(reference)
    found = contents_of(file)
    differences = [
        f"{key}: expected {expected.get(key)!r:.200}, found {found.get(key)!r:.200}"
        for key in {**expected, **found}
        if key not in found or key not in expected or found[key] != expected[key]
    ]
    assert not differences, "\n".join([repr(file), *differences])
    return collections.Counter(key[1] for key, it in found.items() if not isinstance(it, Failure))


def contents_of(file):
    """Maps an object's path and an aspect of it to a plain value, or to a Failure."""
    contents = {}

    def note(key, get):
        try:
            value = get()
        except Exception as error:
            contents[key] = Failure(error)
            return None
        contents[key] = _plain(value)
        return value

    names = ["/"]
    note(("/", "walk"), lambda: file.visit(names.append))
    for name in names:
        note((name, "kind"), lambda name=name: type(file[name]).__name__)
        if not isinstance(contents[name, "kind"], Failure):
            _note_object(file[name], lambda *key, get, name=name: note((name, *key), get))
    return contents


class Failure:
    """Equals another of the same type of exception, since messages name the file."""

    def __init__(self, error):
        self.kind, self.text = type(error), repr(error)

    def __eq__(self, other):
        return isinstance(other, Failure) and self.kind is other.kind

    def __repr__(self):
        return self.text


def _note_object(node, note):
    for key in note("attribute names", get=lambda: list(node.attrs)) or ():
        note("attributes", key, get=lambda key=key: node.attrs[key])
    if isinstance(node, h5slab.Group):
        for key in note("members", get=lambda: list(node)) or ():
            note("links", key, get=lambda key=key: _link_of(node, key))
        return
    note("dtype", get=lambda: described(node.dtype))
    if isinstance(node, h5slab.Dataset):
        note("properties", get=lambda: [getattr(node, key) for key in PROPERTIES])
        note("fill value", get=lambda: node.fillvalue)
        note("elements", get=lambda: node[_bounded(node, ())])
        note("strided elements", get=lambda: node[_bounded(node, np.s_[..., 1::2])])


def _bounded(dataset, index):
    is_large = math.prod(dataset.shape or ()) > MOST_ELEMENTS
    return (slice(50),) * dataset.ndim if is_large else index


def _link_of(group, name):
    link = group.get(name, getlink=True)
    return type(link).__name__, getattr(link, "filename", None), getattr(link, "path", None)


def _plain(value):
    """Returns what `==` compares strictly: with the dtype and NaNs, and without spare bytes."""
    if isinstance(value, h5slab.Empty):
        return "empty", described(value.dtype)
    if isinstance(value, h5slab.Reference):
        return type(value).__name__, value._element
    if not isinstance(value, np.ndarray | np.generic):
        return value
    array = np.asarray(value)
    if array.dtype.names:
        elements = [_plain(array[name]) for name in array.dtype.names]
    elif array.dtype.kind in "OT":
        elements = [_plain(it) for it in array.flat]
    elif array.dtype.char in "gG":
        elements = [repr(it) for it in array.flat]
    else:
        elements = array.tobytes()
    return array.shape, described(array.dtype), elements


def _opens(path):
    try:
        h5slab.File(path).close()
    except OSError:
        return False
    return True
