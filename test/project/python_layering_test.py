"""The Python package's imports point one way, and each of its folders has one job."""

import ast
import graphlib

import pytest

# Each may import those before it. "" is the package's own __init__.py.
LAYERS = "_typing _core _base _dtypes _indexing _files _io _reductions _gpu _objects".split()
LAYERS += ["filters", "version", "h5", "_acceleration", "", "_xarray", "xarray"]
MOST_MODULES = 20

# h5py's interface is a circle: a file holds objects, and each object names its file and its parent.
ONLY_FOR_ANNOTATIONS = {("_objects.node", "_objects.file"), ("_objects.node", "_objects.group")}


@pytest.fixture(scope="module")
def package(source):
    return source / "python" / "h5slab"


@pytest.fixture(scope="module")
def imports(package):
    """Triples of an importer, what it imports, and whether that is under TYPE_CHECKING."""
    paths = {module_at(path.relative_to(package)): path for path in sources_in(package, "**/*")}
    found = set()
    for module, path in paths.items():
        tree = ast.parse(path.read_text())
        folder = ("h5slab", *path.relative_to(package).parts[:-1])
        unrun = set(under_type_checking(tree))
        for node in ast.walk(tree):
            for name in imported_by(node, folder):
                if name[0] == "h5slab":
                    found.add((module, module_with(name[1:], paths), node in unrun))
    assert len(found) > 100
    return found


def sources_in(folder, pattern):
    return [path for path in folder.glob(pattern) if path.suffix in (".py", ".pyi")]


def module_at(path):
    return ".".join(part for part in path.with_suffix("").parts if part != "__init__")


def module_with(name, modules):
    """Returns the module that has this name, or else the one that defines it."""
    return ".".join(name if ".".join(name) in modules else name[:-1])


def under_type_checking(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING"):
            yield from node.body


def imported_by(node, folder):
    """Returns the full names, each as a list of its parts."""
    if isinstance(node, ast.Import):
        return [alias.name.split(".") for alias in node.names]
    if not isinstance(node, ast.ImportFrom):
        return []
    start = folder[: len(folder) + 1 - node.level] if node.level else ()
    middle = node.module.split(".") if node.module else ()
    return [[*start, *middle, alias.name] for alias in node.names]


def test_a_layer_imports_only_those_below_it(imports):
    for importer, imported, _ in imports:
        own, other = (LAYERS.index(name.split(".")[0]) for name in (importer, imported))
        assert other <= own, f"{importer} imports {imported}"


def test_no_modules_import_each_other_in_a_circle(imports):
    order = graphlib.TopologicalSorter()
    for importer, imported, is_for_annotations in imports:
        if not (is_for_annotations and (importer, imported) in ONLY_FOR_ANNOTATIONS):
            order.add(importer, imported)
    order.prepare()  # Its CycleError names the circle.


def test_no_folder_has_too_many_modules(package):
    for folder in {path.parent for path in sources_in(package, "**/*")}:
        modules = [path for path in sources_in(folder, "*") if path.stem != "__init__"]
        assert len(modules) <= MOST_MODULES, folder


def test_each_subpackage_gives_its_one_job_in_one_line(package):
    for folder in {path.parent for path in sources_in(package, "**/*")} - {package}:
        job = ast.get_docstring(ast.parse((folder / "__init__.py").read_text()))
        assert len((job or "").splitlines()) == 1, folder
        assert "and" not in job.split(), folder
