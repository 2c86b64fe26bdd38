"""The tutorial, followed from top to bottom in one shell, prints what it shows.

Its `sh` blocks install h5slab. That takes minutes, so most tests use the build in their place.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
ON_THE_HOST, ON_THE_GPU = (ROOT / "docs" / "tutorial.md").read_text().split("## Read into a GPU")


def script_and_transcript(text, *, installs=False):
    """What a reader types, and what the terminal then shows."""
    script, transcript = [], ""
    for language, code in re.findall(r"^```(\w*)\n(.*?)^```$", text, re.DOTALL | re.MULTILINE):
        if language == "console":
            transcript += code
            for line in re.findall(r"^\$ .*", code, re.MULTILINE):
                script += [f"echo {shlex.quote(line)}", f"{line[2:]} 2>&1"]
        elif language != "sh":
            name = re.match(r"(?:#|//) (\w+\.\w+)\n", code)[1]
            script.append(f"printf %s {shlex.quote(code)} >{name}")
        elif installs:
            without_apt = re.sub(r"sudo .*", "", code.replace("\\\n", ""))
            script.append(f"{{ {without_apt} }} >&2")
    return "\n".join(script), transcript


def shell(script, folder, environment):
    return subprocess.run(
        ["bash", "-c", script],
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )


def follow(text, folder, environment, **how):
    script, transcript = script_and_transcript(text, **how)
    result = shell("set -e\n" + script, folder, environment)
    shown, expected = (re.sub(" +\n", "\n", it) for it in (result.stdout, transcript))
    assert shown == expected, result.stderr
    assert result.returncode == 0, result.stderr


@pytest.fixture(scope="module")
def installed(build, tmp_path_factory):
    """The environment that the `sh` blocks would leave."""
    if (build / "py.typed").exists():  # It is the folder of an installed package.
        path = os.pathsep.join([str(Path(sys.executable).parent), os.defpath])
        return os.environ | {"PATH": path, "prefix": str(build)}
    if not (build / "python" / "h5slab").is_dir():
        pytest.skip("the tutorial needs a build with the Python package")
    prefix = tmp_path_factory.mktemp("prefix")
    subprocess.run(["cmake", "--install", build, "--prefix", prefix], check=True)
    path = os.pathsep.join(map(str, [prefix / "bin", Path(sys.executable).parent, os.defpath]))
    return os.environ | {"PATH": path, "PYTHONPATH": str(build / "python"), "prefix": str(prefix)}


def test_the_steps_on_the_host_and_the_errors_without_a_gpu(installed, tmp_path):
    follow(ON_THE_HOST, tmp_path, installed)
    assert (tmp_path / "first_day.png").read_bytes().startswith(b"\x89PNG")

    script, _ = script_and_transcript(ON_THE_GPU)
    shown = shell(script, tmp_path, installed | {"CUDA_VISIBLE_DEVICES": ""}).stdout
    assert len(re.findall(r"^(RuntimeError: )?no device: \w", shown, re.MULTILINE)) == 2, shown


def test_all_steps_with_a_gpu(installed, tmp_path):
    count = shell("python -c 'import h5slab; print(h5slab.device_count())'", tmp_path, installed)
    if int(count.stdout) == 0:
        pytest.skip("the tutorial's last step needs a GPU")
    follow(ON_THE_HOST + ON_THE_GPU, tmp_path, installed)


@pytest.mark.skipif(
    os.environ.get("H5SLAB_TEST_WHEEL") != "1", reason="it takes minutes; see `.ci/run wheel`"
)
def test_from_a_clean_installation(tmp_path):
    clean = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    follow(ON_THE_HOST, ROOT, clean | {"HOME": str(tmp_path), "PATH": os.defpath}, installs=True)
