import subprocess

import pytest
from support.fortran import compile_program, compiler_of

GIVEN = """
type(h5slab_file) :: file
character(300) :: errmsg
integer :: stat, i
"""


@pytest.fixture(autouse=True)
def in_own_folder(build, tmp_path, monkeypatch):
    """The programs and h5py find each other's files by their plain names."""
    compiler_of(build)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def program(build, tmp_path):
    """Compiles the body of a main program, which may use the variables of GIVEN.

    The program fails if it leaks memory or a handle.
    """

    def compile_body(body, *flags):
        statements, keyword, procedures = body.partition("contains\n")
        # A main program does not free its own variables, and a block does.
        text = f"{GIVEN}\nblock\n{statements}\nend block\n{keyword}{procedures}"
        return compile_program(build, tmp_path / "program", text, "-fsanitize=leak", *flags)

    return compile_body


@pytest.fixture
def fortran(program):
    """Runs such a body, which must succeed quietly, and returns the lines that it printed."""

    def run(body, *flags):
        result = subprocess.run(program(body, *flags), capture_output=True, text=True, check=False)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout.splitlines()

    return run
