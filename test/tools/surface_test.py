"""The command's subcommands, arguments and options are those in surface.txt.

A change that breaks a documented use needs a gain for users, and an upgrade step in the changelog.
Run as a script with the command's path, this prints the present list.
"""

import re
import subprocess
import sys
from pathlib import Path


def help_of(*command):
    return subprocess.run([*command, "--help"], capture_output=True, text=True, check=True).stdout


def lines_for(subcommand, text):
    """Versions of CLI11 differ in their spacing, their order and their case."""
    usage = re.search(r"h5slab \w+ \[OPTIONS\](.*)", text)[1]
    yield " ".join([subcommand, *usage.split()])
    options = re.search(r"(?si)^options:\n(.*)^Examples:", text, re.MULTILINE)[1]
    for names, value in re.findall(r"(?m)^ {2,10}((?:-[\w-]+(?:, *)?)+)(?: (\S+))?", options):
        yield f"{subcommand} {','.join(re.split(', *', names))} {value}".rstrip()


def surface(program):
    subcommands = re.findall(r"(?m)^  (\w+) ", help_of(program))
    return sorted(line for it in subcommands for line in lines_for(it, help_of(program, it)))


def test_the_surface_is_the_listed_one(build):
    listed = set(Path(__file__).with_name("surface.txt").read_text().splitlines())
    found = set(surface(build / "bin" / "h5slab"))
    assert sorted(listed - found) == [], "these were removed or changed"
    assert sorted(found - listed) == [], "these are new: list them"


if __name__ == "__main__":
    print(*surface(sys.argv[1]), sep="\n")
