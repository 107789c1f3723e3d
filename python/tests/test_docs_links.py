"""The links of the manual lead somewhere, and its indexes are whole."""

import re
from itertools import pairwise
from urllib.parse import unquote, urlsplit

import pytest
from manual import PROJECT, tokens

PAGES = [page for glob in ("*.md", "docs/*.md", "examples/**/*.md") for page in PROJECT.glob(glob)]


def anchors(page):
    """As GitHub makes them from headings."""
    found = set()
    for opening, heading in pairwise(tokens(page)):
        if opening.type == "heading_open":
            text = "".join(part.content for part in heading.children)
            anchor = stem = re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
            repeats = 0
            while anchor in found:
                repeats += 1
                anchor = f"{stem}-{repeats}"
            found.add(anchor)
    return found


def links(page):
    """The file and the anchor of each relative link and picture."""
    for token in (it for block in tokens(page) for it in block.children or []):
        if target := token.attrs.get("href") or token.attrs.get("src"):
            url = urlsplit(target)
            if not url.scheme:
                file = (page.parent / unquote(url.path)).resolve() if url.path else page
                yield file, unquote(url.fragment)


def test_every_relative_link_leads_somewhere():
    known = {page.resolve(): anchors(page) for page in PAGES}
    broken = [
        f"{page.relative_to(PROJECT)}: {file}#{anchor}"
        for page in PAGES
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in known.get(file.resolve(), ()))
    ]
    assert broken == []


@pytest.mark.parametrize(
    ("index", "entries"), [("README.md", "docs/*.md"), ("examples/README.md", "examples/*")]
)
def test_the_index_leaves_nothing_out(index, entries):
    linked = {it for file, _ in links(PROJECT / index) for it in (file, *file.parents)}
    there = {it.resolve() for it in PROJECT.glob(entries) if it.name[0].isalpha()}
    assert there - linked - {(PROJECT / index).resolve()} == set()
