"""The package's public names and signatures are those in surface.txt.

A change that breaks a documented use needs a gain for users, and an upgrade step in the changelog.
Run as a script, this prints the present list.
"""

import dataclasses
import inspect
from pathlib import Path

import h5slab
import h5slab.xarray
from h5slab._dtypes import special_dtypes
from h5slab._gpu import device_indexer
from h5slab._indexing import regions
from h5slab._objects import dimensions, view

# What only an attribute or a call leads to.
UNNAMED = {
    "Dataset.device": device_indexer.DeviceIndexer,
    "Dataset.dims": dimensions.Dimensions,
    "Dataset.dims[]": dimensions.Dimension,
    "Dataset.oindex": view.OuterIndexer,
    "Dataset.regionref": regions.RegionReferences,
    "check_string_dtype()": special_dtypes.StringInfo,
}
CONSTRUCTED_BY_USERS = {"Empty", "ExternalLink", "File", "HardLink", "SoftLink"}
PROTOCOLS = (
    "array bool contains cuda_array_interface delitem dlpack dlpack_device enter exit getitem iter "
    "len reversed setitem"
).split()


def parameters_of(function):
    """Without annotations, which every version of Python and NumPy prints in its own way."""
    given = inspect.signature(function).parameters.values()
    plain = [it.replace(annotation=it.empty) for it in given if it.name != "self"]
    return str(inspect.Signature(plain))


def is_ours(thing):
    return thing.__module__.startswith("h5slab")


def members_of(name, kind):
    """Those that it inherits from another public class are listed there."""
    bases = [it for it in kind.__mro__[1:] if it.__name__ in h5slab.__all__ or not is_ours(it)]
    named = [it.__name__ for it in bases if it.__name__ in h5slab.__all__ or it in kind.__bases__]
    yield f"{name}: class of {', '.join(named) or 'object'}"
    if name in CONSTRUCTED_BY_USERS:
        yield name + parameters_of(kind)
    own = set(kind.__mro__).difference(*(it.__mro__ for it in bases))
    members = {key for it in own for key in vars(it)}
    if dataclasses.is_dataclass(kind):
        members |= {field.name for field in dataclasses.fields(kind)}
    for key in members:
        member = inspect.getattr_static(kind, key, None)
        if not key.startswith("_") and inspect.isfunction(member):
            yield f"{name}.{key}{parameters_of(member)}"
        elif not key.startswith("_") or (key.strip("_") in PROTOCOLS and key[1] == "_" and member):
            yield f"{name}.{key}"


def surface():
    lines = [f"xarray: {option}" for option in h5slab.xarray.Backend.open_dataset_parameters]
    for name, thing in ({it: getattr(h5slab, it) for it in h5slab.__all__} | UNNAMED).items():
        if inspect.isclass(thing):
            lines += members_of(name, thing)
        else:
            lines.append(name + (parameters_of(thing) if inspect.isfunction(thing) else ""))
    return sorted(lines)


def test_the_surface_is_the_listed_one():
    listed = set(Path(__file__).with_name("surface.txt").read_text().splitlines())
    assert sorted(listed - set(surface())) == [], "these were removed or changed"
    assert sorted(set(surface()) - listed) == [], "these are new: list them, or make them private"


def test_no_other_name_looks_public():
    assert {it for it in dir(h5slab) if not it.startswith("_")} == {*h5slab.__all__, "xarray"}


if __name__ == "__main__":
    print(*surface(), sep="\n")
