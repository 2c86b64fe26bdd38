"""Each parser says which section of the format specification it follows."""

import re
from collections import defaultdict

CITATION = re.compile(r'Format specification ([IVX]+(?:\.\w+)*), "([^"]+)"')
NOT_SPECIFIED = "The format specification does not describe"


def units(source):
    """Maps each unit of src/format to its header and source, with each comment on one line."""
    found = defaultdict(str)
    for path in (source / "src" / "format").rglob("*.[ch]pp"):
        name = str(path.relative_to(source).with_suffix(""))
        found[name] += re.sub(r"\n *// ", " ", path.read_text())
    return found


def test_each_parser_cites_its_section(source):
    parsers = {name: text for name, text in units(source).items() if re.search(r"\bCursor\b", text)}
    del parsers["src/format/block"]  # It defines the cursor.
    assert len(parsers) > 20
    uncited = [
        name
        for name, text in parsers.items()
        if not CITATION.search(text) and NOT_SPECIFIED not in text
    ]
    assert uncited == []


def test_a_section_has_one_title(source):
    titles = defaultdict(set)
    for text in units(source).values():
        for number, title in CITATION.findall(text):
            titles[number].add(title)
    assert len(titles) > 20
    assert {number: found for number, found in titles.items() if len(found) > 1} == {}
