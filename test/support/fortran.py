"""Compiles Fortran programs against the module of a build."""

import re
import subprocess

import pytest

STRICT = ["-std=f2018", "-Wall", "-Wextra", "-Werror"]


def compiler_of(build):
    """Skips the test if the build has no Fortran module."""
    cache = (build / "CMakeCache.txt").read_text()
    found = re.search(r"^CMAKE_Fortran_COMPILER:\w+=(.+)", cache, re.MULTILINE)
    if not found or not (build / "lib" / "libh5slab_fortran.so").exists():
        pytest.skip("built without the Fortran module")
    return found[1]


def compile_program(build, program, body, *flags):
    """Makes the executable `program` from the declarations and statements of a main program."""
    source = program.with_suffix(".f90")
    source.write_text(f"use, intrinsic :: iso_fortran_env\nuse h5slab\n{body}\nend\n")
    folder = (build / "lib").resolve()
    options = ["-fimplicit-none", "-ffree-line-length-none", "-fcheck=all,no-array-temps", *flags]
    libraries = [f"-L{folder}", f"-Wl,-rpath,{folder}", "-lh5slab_fortran"]
    modules = [f"-I{build / 'include' / 'h5slab'}", f"-J{program.parent}"]
    command = [compiler_of(build), *options, *modules, source, "-o", program, *libraries]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return program
