"""What compiled programs rely on is what abi.txt lists.

Changing or removing a released line breaks them. That needs a gain for users, and an upgrade step
in the changelog.
"""

import re
import subprocess
from pathlib import Path

import pytest

PINNED = Path(__file__).with_name("abi.txt")


@pytest.fixture(scope="module")
def header(source):
    text = re.sub(r"/\*.*?\*/", "", (source / "include" / "h5slab.h").read_text(), flags=re.DOTALL)
    return re.sub(r"[ \t]+", " ", text)


def squeezed(text):
    return " ".join(text.split()).replace("( ", "(")


def functions(header):
    """Prototypes and callback types, without the parameters' names."""
    found = re.findall(r"^(?:H5SLAB_API|typedef) ([^;{]*\));", header, re.MULTILINE)
    return [re.sub(r"([\w*]) \w+(?=[,)])", r"\1", squeezed(each)) for each in found]


def numbers(header):
    """Pairs of a label and a C expression."""
    for name in re.findall(r"^#define (H5SLAB_(?!VERSION|API)\w+) \S", header, re.MULTILINE):
        yield name, name
    for body in re.findall(r"typedef enum \w+ {(.*?)}", header, re.DOTALL):
        yield from ((name, name) for name in re.findall(r"H5SLAB_\w+", body))
    for struct, body in re.findall(r"typedef struct (\w+) {(.*?)}", header, re.DOTALL):
        for field in map(squeezed, body.split(";")[:-1]):
            name = re.search(r"(\w+)(\[\w+\]|\)\(.*\))?$", field)[1]
            yield f"{struct}: {field} at", f"offsetof({struct}, {name})"
        grows = "struct_size" in body
        yield f"{struct}: {'a size so far' if grows else 'its size'}", f"sizeof({struct})"


@pytest.fixture(scope="module")
def present(source, header, tmp_path_factory):
    program = tmp_path_factory.mktemp("abi") / "print"
    calls = "".join(
        f'printf("{label} %llu\\n", (unsigned long long){value});'
        for label, value in numbers(header)
    )
    text = f"#include <h5slab.h>\n#include <stdio.h>\nint main(void) {{ {calls} }}"
    command = ["cc", "-xc", "-", "-I", source / "include", "-o", program]
    subprocess.run(command, input=text, text=True, check=True)
    return functions(header) + subprocess.check_output(program, text=True).splitlines()


def test_all_that_is_pinned_still_holds(present):
    def holds(line):
        label, _, size = line.rpartition(" ")
        if not label.endswith("a size so far"):
            return line in present
        sizes = [int(it.rpartition(" ")[2]) for it in present if it.startswith(label)]
        return sizes != [] and sizes[0] >= int(size)

    assert [line for line in PINNED.read_text().splitlines() if not holds(line)] == []


def test_all_that_is_declared_is_pinned(present):
    pinned = set(PINNED.read_text().splitlines())
    new = [line for line in present if line not in pinned]
    assert not new, f"add these lines to {PINNED.name}:\n" + "\n".join(new)


def test_the_library_exports_what_the_header_declares_and_no_more(build, header):
    command = ["nm", "-D", "--defined-only", "--format=just-symbols", build / "lib/libh5slab.so"]
    exported = subprocess.check_output(command, text=True).split()
    declared = re.findall(r"^H5SLAB_API [^(]*?(h5slab_\w+)\(", header, re.MULTILINE)
    assert sorted(exported) == sorted(declared)


def test_the_soname_is_the_one_that_programs_link(build):
    section = subprocess.check_output(["readelf", "-d", build / "lib/libh5slab.so"], text=True)
    assert re.findall(r"\(SONAME\).*\[(.+)\]", section) == ["libh5slab.so.0"]
