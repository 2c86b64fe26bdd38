"""No failure can hide: CTest runs every test, and reports each as what it was.

The samples run under a CTest of their own, with the settings that the real tests have.
"""

import json
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

PYTHON_SAMPLES = {
    "passed: an assertion holds": "def test_a(): assert True",
    "passed: the word is only printed": "def test_a(): warnings.warn('SKIPPED: nothing')",
    "skipped: as a whole": "def test_a(): pytest.skip('the sample\\'s reason')",
    "skipped: at the import": "pytest.importorskip('no_such_module')",
    "skipped: in part": "def test_a(): pass\n@pytest.mark.skip\ndef test_b(): pass",
    "failed: its output holds the word": "def test_a(): pytest.fail('SKIPPED: nothing')",
    "failed: beside a skip": "def test_a(): pytest.skip()\ndef test_b(): assert False",
    "failed: it holds no test": "",
    "failed: it has no parameters": "@pytest.mark.parametrize('x', [])\ndef test_a(x): pass",
    "failed: it returns its verdict": "def test_a(): return False",
    "failed: in a thread": "def test_a(): (t := threading.Thread(target=[].pop)).start(); t.join()",
    "failed: in a destructor": "class A: __del__ = [].pop\ndef test_a(): A()",
    "failed: the command crashes": "def test_a(h5slab): "
    "h5slab('run', 'sh', '-c', 'kill -KILL $$', expect=None)",
}

FAULTS_IN_C = """
#include <stdlib.h>
int main(int argc, char** argv) {
  char* volatile memory = malloc(1);
  volatile int number = 0x7fffffff;
  if (argv[1][0] == 'h') memory[1] = 0;
  if (argv[1][0] == 'o') number += argc;
  free(memory);
  return 0;
}"""


def outcome_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False)


def ctest(folder, *arguments):
    return outcome_of("ctest", "--test-dir", folder, *arguments)


@pytest.fixture(scope="module")
def registered(build, tmp_path_factory):
    """From another folder, since a second CTest in the build's would overwrite its log."""
    folder = tmp_path_factory.mktemp("listing")
    (folder / "CTestTestfile.cmake").write_text(f"subdirs([=[{build.resolve()}/test]=])")
    return json.loads(ctest(folder, "--show-only=json-v1").stdout)["tests"]


@pytest.fixture(scope="module")
def in_cpp(registered):
    return [it for it in registered if Path(it["command"][0]).name == "h5slab_tests"]


@pytest.fixture(scope="module")
def this_script(registered):
    return next(it for it in registered if it["name"] == "project/outcome_test.py")


def add_samples(folder, like, commands):
    def quoted(words):
        return " ".join(f"[=[{word}]=]" for word in words)

    settings = []
    for each in like["properties"]:
        value = each["value"]
        settings += [each["name"], ";".join(value) if isinstance(value, list) else value]
    with (folder / "CTestTestfile.cmake").open("w") as file:
        for name, command in commands.items():
            print(f"add_test({quoted([name, *command])})", file=file)
            print(f"set_tests_properties({quoted([name, 'PROPERTIES', *settings])})", file=file)


def require_outcomes(folder, like, commands):
    add_samples(folder, like, commands)
    ctest(folder, "--output-junit", folder / "outcomes.xml")
    words = {"run": "passed", "notrun": "skipped", "fail": "failed"}
    cases = ElementTree.parse(folder / "outcomes.xml").iter("testcase")
    found = {it.get("name"): words[it.get("status")] for it in cases}
    assert found == {name: name.split(":")[0] for name in commands}


def cpp_names(program):
    in_catch2_2 = outcome_of(program, "--list-test-names-only").stdout
    return (in_catch2_2 or outcome_of(program, "--list-tests", "-v", "quiet").stdout).splitlines()


@pytest.fixture
def python_commands(source, this_script, tmp_path):
    def write(samples):
        shutil.copy(source / "test" / "conftest.py", tmp_path)
        shutil.copy(source / "pyproject.toml", tmp_path)
        commands = {}
        for number, (name, text) in enumerate(samples.items()):
            script = tmp_path / f"sample{number}_test.py"
            script.write_text(f"import pytest, subprocess, threading, warnings\n{text}\n")
            commands[name] = [*this_script["command"][:-1], script]
        return commands

    return write


def test_cpp_outcomes(build, in_cpp, tmp_path):
    samples = build / "bin" / "h5slab_outcome_samples"
    names = cpp_names(samples)
    assert {name.split(":")[0] for name in names} == {"passed", "skipped", "failed"}
    commands = {name: [samples, name] for name in [*names, "failed: no test has this name"]}
    commands["passed: some of several are skipped"] = [samples, "passed*,skipped*"]
    require_outcomes(tmp_path, in_cpp[0], commands)


def test_python_outcomes(this_script, python_commands, tmp_path):
    require_outcomes(tmp_path, this_script, python_commands(PYTHON_SAMPLES))


def test_a_sanitizers_report_fails_a_test_that_ignores_it(this_script, python_commands, tmp_path):
    flags = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-o", tmp_path / "faults"]
    subprocess.run(["cc", "-xc", "-", *flags], input=FAULTS_IN_C, text=True, check=True)
    samples = {
        f"{outcome}: {fault}": f"def test_a(): subprocess.run([r'{tmp_path}/faults', '{fault}'])"
        for outcome, fault in [("passed", "none"), ("failed", "heap"), ("failed", "overflow")]
    }
    require_outcomes(tmp_path, this_script, python_commands(samples))


@pytest.mark.parametrize(("others", "code"), [("passed: an*", 0), ("failed: before*", 8)])
def test_a_run_ends_with_the_reasons_for_its_skips(source, build, in_cpp, tmp_path, others, code):
    samples = build / "bin" / "h5slab_outcome_samples"
    specs = ["skipped: as*", "skipped: in*", others]
    add_samples(tmp_path, in_cpp[0], {spec: [samples, spec] for spec in specs})
    result = outcome_of(source / "cmake" / "run_tests.sh", tmp_path)
    assert result.returncode == code
    assert re.search(r"\n +2 SKIPPED: the sample's reason\n", result.stdout)


def test_ctest_knows_every_cpp_case(build, in_cpp):
    names = cpp_names(build / "bin" / "h5slab_tests")
    assert names
    assert sorted(it["name"] for it in in_cpp) == sorted(names)


def test_no_test_lies_where_the_build_does_not_look(source, registered):
    root = source / "test"

    def holding(pattern, start):
        found = [it for it in root.rglob(pattern) if re.search(start, it.read_text(), re.MULTILINE)]
        return {str(it.relative_to(root)) for it in found}

    assert holding("*.py", r"^\s*def test_") <= {it["name"] for it in registered}
    compiled = {str(it.relative_to(root)) for it in root.rglob("*_test.cpp")}
    assert holding("*.?pp", r"^\w*TEST_CASE") - compiled == {"project/outcome_samples.cpp"}
