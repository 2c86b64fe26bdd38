"""An MkDocs hook that fails the build if the reference lacks a public name.

The names come from the lists with which the tests pin the interfaces, so they do not depend on how
the reference finds its own. A Python name is left out of the reference if it has no docstring.
"""

import html
import logging
import re
from collections.abc import Iterator
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig

TEST = Path(__file__).resolve().parents[2] / "test"

# The list names these classes by the way that leads to them.
UNNAMED_CLASSES = {
    "Dataset.device": "DeviceIndexer",
    "Dataset.dims": "Dimensions",
    "Dataset.dims[]": "Dimension",
    "Dataset.oindex": "OuterIndexer",
    "Dataset.regionref": "RegionReferences",
    "Dataset.virtual_sources()[]": "VirtualMapping",
    "Dataset.virtual_sources()[].vspace": "MappedSpace",
    "Dataset.id": "DatasetID",
    "Dataset.id.get_chunk_info": "StoreInfo",
    "File.id": "FileID",
    "check_string_dtype()": "StringInfo",
}


def on_post_build(config: MkDocsConfig) -> None:
    pages = Path(config.site_dir) / "reference"
    for name in missing_in_c((pages / "c.html").read_text()):
        _report(name)
    for name in missing_in_python((pages / "python.html").read_text()):
        _report(f"h5slab.{name}, or its docstring")


def _report(name: str) -> None:
    logging.getLogger("mkdocs.completeness").warning("The reference lacks %s.", name)


def missing_in_c(page: str) -> list[str]:
    """A function or a type needs an entry of its own, and a constant a place in a declaration."""
    entries = set(re.findall(r'<h3 id="(\w+)"', page))
    code = " ".join(re.findall(r"<pre[ >].*?</pre>", page, re.DOTALL))
    constants = set(re.findall(r"H5SLAB_\w+", code))
    pinned = re.findall(r"\b(?i:h5slab)_\w+", (TEST / "project" / "abi.txt").read_text())
    return sorted(set(pinned) - entries - constants)


def missing_in_python(page: str) -> list[str]:
    entries = re.findall(r'<h\d id="(h5slab[\w.]+)"', page)
    found = {".".join(entry.split(".")[-parts:]) for entry in entries for parts in (1, 2)}
    return sorted(set(_pinned_python_names()) - found - set(_listed_attributes(page)))


def _pinned_python_names() -> list[str]:
    surface = (TEST / "python" / "surface.txt").read_text()
    # A longer way goes before the one that it starts with.
    for way, name in sorted(UNNAMED_CLASSES.items(), reverse=True):
        surface = re.sub(rf"^{re.escape(way)}(?=\.\w|:)", name, surface, flags=re.MULTILINE)
    return re.findall(r"^(?!xarray:)[\w.]+", surface, re.MULTILINE)


def _listed_attributes(page: str) -> Iterator[str]:
    """Yields the fields that a class describes under "Attributes" in its own docstring."""
    for name, text in re.findall(r'<h3 id="[\w.]*?(\w+)"(.*?)(?=<h[234] )', page, re.DOTALL):
        for field in re.findall(r"<b><code>(.*?)</code></b>", text):
            yield f"{name}.{html.unescape(re.sub('<.*?>', '', field))}"
