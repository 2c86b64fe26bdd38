"""What the module repeats of h5slab.h agrees with it, in the eyes of both compilers."""

import re
import subprocess

import pytest
from support.fortran import compiler_of


@pytest.fixture
def in_c(source, tmp_path):
    def evaluate(expressions):
        calls = "".join(f'printf("%lld\\n", (long long){it});' for it in expressions)
        text = f"#include <h5slab.h>\n#include <stdio.h>\nint main(void) {{ {calls} }}"
        command = ["cc", "-xc", "-", "-I", source / "include", "-o", tmp_path / "in_c"]
        subprocess.run(command, input=text, text=True, check=True)
        return list(map(int, subprocess.check_output(tmp_path / "in_c").split()))

    return evaluate


def test_constants(source, fortran, in_c):
    text = "".join((source / "fortran" / it).read_text() for it in ["constants.f90", "c_types.f90"])
    names = re.findall(r"(H5SLAB_\w+) =", text)
    assert len(names) > 50
    prints = "\n".join(f"print *, {it}" for it in names)
    found = map(int, fortran(f"block\nuse h5slab_c_types\n{prints}\nend block"))
    assert dict(zip(names, found, strict=True)) == dict(zip(names, in_c(names), strict=True))


def test_structs(source, fortran, in_c):
    """A struct that starts with its size may have more fields in the header, at its end."""
    text = (source / "fortran" / "c_types.f90").read_text()
    structs = re.findall(r"type, bind\(c\) :: c_(\w+)(.*?)end type", text, re.DOTALL)
    assert len(structs) > 10
    blocks, expressions = [], []
    for name, body in structs:
        struct, prints = f"h5slab_{name}", ""
        for field in re.findall(r"(\w+)(?:\(\w+\))? =", body):
            prints += f"print *, loc(s%{field}) - loc(s)\nprint *, sizeof(s%{field})\n"
            expressions += [f"offsetof({struct}, {field})", f"sizeof((({struct}*)0)->{field})"]
        blocks.append(f"block\nuse h5slab_c_types\ntype(c_{name}) :: s\n{prints}")
        blocks.append("print *, sizeof(s)\nend block")
        end = f"{expressions[-2]} + {expressions[-1]}"
        if name.endswith("options"):  # Padding at the end could pass for a newer option.
            expressions.append(f"({end})")
        else:
            expressions.append(
                f"({end} + 7) / 8 * 8" if "struct_size" in body else f"sizeof({struct})"
            )
    found = map(int, fortran("\n".join(blocks)))
    assert list(zip(expressions, found, strict=True)) == list(
        zip(expressions, in_c(expressions), strict=True)
    )


def passed_as(parameter):
    """Returns what matters to a call: the parameter's class and its width."""
    if "*" in parameter:
        return "pointer"
    if "double" in parameter:
        return "double"
    return "64 bits" if re.search(r"\b(size_t|u?int64_t|long)\b", parameter) else "32 bits"


def signatures(text):
    text = re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)
    found = re.findall(r"^(\w[^;(\n]*?) ?(h5slab_\w+) ?\(([^)]*)\);", text, re.MULTILINE)
    return {
        name: [passed_as(it) for it in [result, *parameters.split(",")] if it not in ("", "void")]
        for result, name, parameters in found
    }


def test_functions(source, build):
    """gfortran says how it calls each one."""
    modules = f"-I{build / 'include' / 'h5slab'}"
    command = [compiler_of(build), "-fsyntax-only", "-fc-prototypes", modules]
    text = subprocess.check_output([*command, source / "fortran" / "c_api.f90"], text=True)
    ours, theirs = signatures(text), signatures((source / "include" / "h5slab.h").read_text())
    assert len(ours) == (source / "fortran" / "c_api.f90").read_text().count("bind(c")
    assert ours == {name: theirs[name] for name in ours}
