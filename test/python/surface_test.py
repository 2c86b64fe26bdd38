"""The package's public names and signatures are those in surface.txt, and all have docstrings.

A change that breaks a documented use needs a gain for users, and an upgrade step in the changelog.
Run as a script, this prints the present list.
"""

import ast
import dataclasses
import inspect
import itertools
import re
from pathlib import Path

import h5slab
import h5slab.xarray
from h5slab._dtypes import special_dtypes
from h5slab._gpu import device_indexer
from h5slab._indexing import mapped_space, regions
from h5slab._objects import dataset_id, dimensions, file, view, virtual

# What only an attribute or a call leads to.
UNNAMED = {
    "Dataset.device": device_indexer.DeviceIndexer,
    "Dataset.dims": dimensions.Dimensions,
    "Dataset.dims[]": dimensions.Dimension,
    "Dataset.oindex": view.OuterIndexer,
    "Dataset.regionref": regions.RegionReferences,
    "Dataset.virtual_sources()[]": virtual.VirtualMapping,
    "Dataset.virtual_sources()[].vspace": mapped_space.MappedSpace,
    "Dataset.id": dataset_id.DatasetID,
    "Dataset.id.get_chunk_info": dataset_id.StoreInfo,
    "File.id": file.FileID,
    "check_string_dtype()": special_dtypes.StringInfo,
}
PUBLIC = {name: getattr(h5slab, name) for name in h5slab.__all__} | UNNAMED
CONSTRUCTED_BY_USERS = {"Empty", "ExternalLink", "File", "HardLink", "SoftLink"}
CONSTRUCTED_BY_USERS |= {"MultiBlockSlice", "VirtualLayout", "VirtualSource"}
READ_BY_XARRAY = {"description", "open_dataset_parameters", "supports_groups"}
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


def is_public(key, member):
    return not key.startswith("_") or (key.strip("_") in PROTOCOLS and key[1] == "_" and member)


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
        elif is_public(key, member):
            yield f"{name}.{key}"


def surface():
    lines = [f"xarray: {option}" for option in h5slab.xarray.Backend.open_dataset_parameters]
    lines.append(f"xarray: to_netcdf{parameters_of(h5slab.xarray.to_netcdf)}")
    for name, thing in PUBLIC.items():
        if inspect.isclass(thing):
            lines += members_of(name, thing)
        else:
            lines.append(name + (parameters_of(thing) if inspect.isfunction(thing) else ""))
    return sorted(lines)


def listed_under(heading, docstring):
    """Returns the names that a section such as "Args:" describes."""
    section = docstring.partition(f"\n{heading}:\n")[2].partition("\n\n")[0]
    return re.findall(r"^    \**(\w+): ", section, re.MULTILINE)


def constants_with_docstrings(module):
    """A constant's docstring is the string after it, which only the source keeps."""
    return {
        statement.target.id: after.value.value
        for statement, after in itertools.pairwise(ast.parse(inspect.getsource(module)).body)
        if isinstance(statement, ast.AnnAssign) and isinstance(after, ast.Expr)
    }


def docstrings():
    """Yields the name, the object and the docstring of all that is public, members included."""
    constants = constants_with_docstrings(special_dtypes) | constants_with_docstrings(mapped_space)
    of_xarray = {"Backend": h5slab.xarray.Backend, "to_netcdf": h5slab.xarray.to_netcdf}
    for name, thing in (PUBLIC | {"h5slab": h5slab} | of_xarray).items():
        if not (callable(thing) or inspect.ismodule(thing)):
            yield name, thing, constants.get(name)
            continue
        # dataclass and nanobind put the signature into the docstring, even if there is none.
        yield name, thing, re.sub(rf"^{re.escape(name)}\(.*\n*", "", thing.__doc__ or "")
        for kind in filter(is_ours, getattr(thing, "__mro__", ())):
            fields = {*inspect.get_annotations(kind), *getattr(kind, "_fields", ())}
            for key, member in (vars(kind) | dict.fromkeys(fields)).items():
                if not is_public(key, member) or key in READ_BY_XARRAY:
                    continue
                if key not in fields and (callable(member) or hasattr(member, "__get__")):
                    yield f"{name}.{key}", member, member.__doc__
                else:
                    is_listed = key in listed_under("Attributes", inspect.getdoc(kind))
                    yield f"{name}.{key}", member, kind.__doc__ if is_listed else None


def test_the_surface_is_the_listed_one():
    listed = set(Path(__file__).with_name("surface.txt").read_text().splitlines())
    assert sorted(listed - set(surface())) == [], "these were removed or changed"
    assert sorted(set(surface()) - listed) == [], "these are new: list them, or make them private"


def test_no_other_name_looks_public():
    assert {it for it in dir(h5slab) if not it.startswith("_")} == {*h5slab.__all__, "xarray"}


def test_all_that_is_public_has_a_docstring_that_starts_with_a_sentence():
    summaries = {name: (text or "").split("\n\n")[0].strip() for name, _, text in docstrings()}
    assert len(summaries) > 200
    assert [name for name, text in summaries.items() if not text.endswith(".")] == []


def test_a_list_of_arguments_has_all_of_them_in_order():
    for name, thing, text in docstrings():
        if callable(thing) and (listed := listed_under("Args", inspect.cleandoc(text or ""))):
            assert listed == [it for it in inspect.signature(thing).parameters if it != "self"], (
                name
            )


if __name__ == "__main__":
    print(*surface(), sep="\n")
