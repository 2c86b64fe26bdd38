"""MkDocs hooks that bring in the manual's pages, each at the path that it has in the source tree.

A page may link to a file that is no page, such as an example. The site then gets a page in
`sources/` that shows the file.
"""

import os
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).resolve().parents[2]
LINK = re.compile(r"(?<=\]\()(?!https?:)[^)#\s]+(?=[)#])")
LANGUAGES = {".c": "c", ".h": "c", ".cpp": "cpp", ".hpp": "cpp", ".f90": "fortran", ".py": "python"}


def on_files(files: Files, config: MkDocsConfig) -> Files:
    def add(path: str, content: str | bytes) -> None:
        if files.get_file_from_path(path) is None:
            files.append(File.generated(config, path, content=content))

    def place_in_site(target: Path) -> str:
        path = target.relative_to(ROOT).as_posix()
        if path == "include/h5slab.h":
            return "reference/c.md"
        if target.suffix == ".svg":
            add(path, target.read_bytes())
        elif target.suffix != ".md" and target.is_file():
            language = LANGUAGES.get(target.suffix, "text")
            add(f"sources/{path}.md", f"# {path}\n\n````{language}\n{target.read_text()}````\n")
            return f"sources/{path}.md"
        return path

    def with_links_into_site(page: Path) -> str:
        def redirect(link: re.Match[str]) -> str:
            target = (page.parent / link[0]).resolve()
            return os.path.relpath(ROOT / place_in_site(target), page.parent)

        return LINK.sub(redirect, page.read_text())

    for page in [*ROOT.glob("*.md"), *ROOT.glob("*docs/*.md")]:
        add(page.relative_to(ROOT).as_posix(), with_links_into_site(page))
    return files
