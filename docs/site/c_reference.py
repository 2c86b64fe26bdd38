"""An MkDocs hook that makes the reference of C out of the headers' declarations and comments.

It relies on the layout that clang-format gives them: whatever is at the top level of a header
starts in the first column, and the members of a C++ class start in the third.
"""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

INCLUDE = Path(__file__).resolve().parents[2] / "include"
SECTION = re.compile(r"^/\* -+ (.*?) -+ \*/$", re.MULTILINE)
COMMENT = r"/\*(?:(?!\*/).)*\*/"
DECLARATION = re.compile(
    r"""^(?: \#define\ H5SLAB_(?!API\b)\w+\ [^\n]+
            | (?:typedef\ )? (?:enum|struct)\ \w+\ \{ .*? ^\} [^\n]*
            | (?:H5SLAB_API|typedef|struct)\ [^;]*; [^\n]*
            | static\ inline\ .*? ^\}
         )\n""",
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)
# A comment is about the declarations that follow it with no empty line between.
PARAGRAPH = re.compile(
    rf"(?:^(?P<comment>{COMMENT})\n)? (?P<code>(?:{DECLARATION.pattern})+) | ^(?P<alone>{COMMENT})",
    DECLARATION.flags,
)
INTRODUCTION = """# C and C++

This page is `h5slab.h`, in the same order. [`h5slab.hpp`](../sources/include/h5slab.hpp.md) wraps
it for C++20, with handles that close themselves and exceptions in place of statuses. Where a
function has C++ forms, its entry names them. They are in the namespace `h5slab`.
"""


def on_files(files: Files, config: MkDocsConfig) -> Files:
    files.append(File.generated(config, "reference/c.md", content=reference()))
    return files


def reference() -> str:
    header = (INCLUDE / "h5slab.h").read_text()
    opening, *sections = SECTION.split(header)
    conventions, versions = opening.split("#ifndef H5SLAB_H\n")
    for_hdf5 = (INCLUDE / "h5slab_hdf5.h").read_text()
    titles = ["Version", *sections[::2], "In h5slab_hdf5.h"]
    bodies = [versions, *sections[1::2], for_hdf5[for_hdf5.index("/* The libhdf5 that you link") :]]

    names = {name_of(it[0]) for body in bodies for it in DECLARATION.finditer(body)}
    forms = cpp_forms((INCLUDE / "h5slab.hpp").read_text())
    parts = [INTRODUCTION, "## Conventions", prose(conventions, names)]
    for title, body in zip(titles, bodies, strict=True):
        parts += [f"## {title}", *entries(body, names, forms)]
    return "\n\n".join(parts)


def entries(body: str, names: set[str], forms: dict[str, list[str]]) -> Iterator[str]:
    for paragraph in PARAGRAPH.finditer(body):
        if paragraph["alone"]:
            if "NOLINT" not in paragraph["alone"]:
                yield prose(paragraph["alone"], names)
            continue
        declarations = [it[0] for it in DECLARATION.finditer(paragraph["code"])]
        for group in [declarations] if paragraph["comment"] else [[it] for it in declarations]:
            declared = [name_of(it) for it in group]
            yield from (f"### `{name}` {{#{name}}}" for name in declared)
            yield f"```c\n{''.join(map(as_shown, group))}```"
            if paragraph["comment"]:
                yield prose(paragraph["comment"], names)
            if in_cpp := dict.fromkeys(form for name in declared for form in forms[name]):
                yield "In C++: " + ", ".join(f"`{form}`" for form in in_cpp) + "."


def name_of(declaration: str) -> str:
    patterns = (r"#define (\w+)", r"(?:typedef )?(?:enum|struct) (\w+)", r"[^(]*\(\*(\w+)\)")
    found = (re.match(pattern, declaration) for pattern in (*patterns, r"[^(]*?(\w+)[(;]"))
    return next(match[1] for match in found if match)


def as_shown(declaration: str) -> str:
    """Returns a declaration without its body and its linkage, and with its lines still aligned."""
    if declaration.startswith("static inline"):
        declaration = declaration.partition(" {\n")[0] + ";\n"
    if linkage := re.match("H5SLAB_API |static inline ", declaration):
        width = linkage.end()
        return declaration[width:].replace("\n" + " " * width, "\n")
    return declaration


def prose(comment: str, names: set[str]) -> str:
    """Returns a comment as Markdown, in which each of `names` links to its entry."""

    def marked_up(match: re.Match[str]) -> str:
        word = match[0]
        if word in names:
            return f"[`{word}`](#{word})"
        if word in ("<", "*"):
            return {"<": "&lt;", "*": r"\*"}[word]
        return word if word.startswith("`") else f"`{word}`"

    text = re.sub(r"^(/\*| \*(?!/)) ?|\s*\*/\s*$", "", comment, flags=re.MULTILINE)
    paragraphs = []
    for paragraph in text.split("\n\n"):
        if paragraph.startswith(" "):  # It is an example, or a table that is laid out with spaces.
            language = "c" if paragraph.endswith(";") else "text"
            paragraphs.append(f"```{language}\n{textwrap.dedent(paragraph)}\n```")
        else:
            paragraphs.append(re.sub(r"`[^`]*`|\b(?i:h5slab)_\w+|[<*]", marked_up, paragraph))
    return "\n\n".join(paragraphs)


def cpp_forms(header: str) -> dict[str, list[str]]:
    """Maps each C function to the public C++ functions whose definitions name it."""
    forms = defaultdict(list)
    owner, function, is_public = "", "", True
    header = re.sub(r"^namespace detail {.*?^}  // namespace detail", "", header, flags=re.M | re.S)
    for line in re.sub(r"//.*", "", header).splitlines():
        if opened := re.match(r"(?:class|struct) (\w+).*{$", line):
            owner, function, is_public = f"{opened[1]}::", f"~{opened[1]}", True
        elif line == "};":
            owner, function, is_public = "", "", True
        elif line in (" public:", " private:"):
            is_public = line == " public:"
        elif defined := re.match(rf"{'  ' if owner else ''}(?=\S)[^(]*?([\w:~=]+)\(", line):
            function = defined[1]
        if is_public and function:
            for name in re.findall(r"\bh5slab_\w+", line):
                forms[name].append(owner + function)
    functions = re.findall(r"^H5SLAB_API [^(]*?(\w+)\(", (INCLUDE / "h5slab.h").read_text(), re.M)
    return defaultdict(list, {it: forms[it] for it in functions if it != "h5slab_last_error"})
