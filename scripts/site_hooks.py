"""Lets MkDocs follow the links that leave docs/, so that they work in the site as they do on a git host.

Every file is given its path from the repository's root. MkDocs then resolves and checks all links itself.
"""

import os
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel

LINK = re.compile(r"\]\(([^\s#)]+)")
LANGUAGES = {".cu": "cuda", ".cuh": "cuda", ".h": "c", ".hpp": "cpp"}


class Listing(File):
    """A page that shows a source file or a folder. A browser would only offer to download the file."""

    def is_documentation_page(self) -> bool:
        return True

    def is_static_page(self) -> bool:
        return False


def listing_of(path: Path, name: str) -> str | None:
    """Returns the Markdown that shows a folder or a text file, or None for any other file."""
    if path.is_dir():
        children = sorted(child.name for child in path.iterdir() if not child.name.startswith((".", "__")))
        body = "\n".join(f"- [`{child}`]({path.name}/{child})" for child in children)
    elif path.suffix in (".md", ".svg") or b"\0" in path.read_bytes():
        return None
    else:
        body = f"````{LANGUAGES.get(path.suffix, path.suffix[1:])}\n{path.read_text()}\n````"
    return f"---\ntitle: {name}\nsearch:\n  exclude: true\n---\n# `{name}`\n\n{body}\n"


def file_for(path: Path, root: Path, config: MkDocsConfig) -> File:
    name = path.relative_to(root).as_posix()
    listing = listing_of(path, name)
    is_in_manual = name.startswith("docs/")
    # Web servers hide folders whose names start with a dot.
    address = re.sub(r"(^|/)\.", r"\1_", name.removeprefix("docs/"))
    file = (Listing if listing else File)(
        name,
        str(root),
        config.site_dir,
        use_directory_urls=False,
        dest_uri=f"{address}.html" if listing else re.sub(r"\.md$", ".html", address),
        inclusion=InclusionLevel.INCLUDED if is_in_manual and not listing else InclusionLevel.NOT_IN_NAV,
    )
    if listing:
        file.content_string = listing
    return file


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Returns the theme's files, README.md, the manual's pages, and all that those link to."""
    root = Path(config.docs_dir).parent
    found = Files(file for file in files if file.src_dir != config.docs_dir or file.is_css())
    waiting = [root / "README.md", root / "CHANGELOG.md", *root.glob("docs/**/*.md")]
    seen = {root}
    while waiting:
        path = Path(os.path.normpath(waiting.pop()))
        # MkDocs reports a link to anything that is left out here.
        if path in seen or not path.is_relative_to(root) or not path.exists():
            continue
        seen.add(path)
        file = file_for(path, root, config)
        found.append(file)
        if path.suffix == ".md" or path.is_dir():
            waiting += [path.parent / target for target in LINK.findall(file.content_string)]
    return found
