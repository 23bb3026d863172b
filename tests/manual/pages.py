"""The manual's pages, as a Markdown renderer sees them."""

import itertools
import re
from pathlib import Path
from urllib.parse import unquote

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def _tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def sections(page):
    """Return the blocks of code under each heading, by the anchor that GitHub gives it."""
    found, blocks = {}, []
    for before, token in itertools.pairwise(_tokens(page)):
        if before.type == "heading_open":
            anchor = re.sub(r"[^\w\- ]", "", token.content.lower()).replace(" ", "-")
            assert anchor not in found, f"{name_of(page)} has two headings {token.content!r}"
            blocks = found[anchor] = []
        elif token.type == "fence":
            blocks.append(token)
    return found


def blocks_of(page):
    return list(itertools.chain(*sections(page).values()))


def links(page):
    """Yield the file and the anchor of each relative link or picture."""
    for token in _tokens(page):
        for child in token.children or ():
            address = child.attrs.get("href") or child.attrs.get("src")
            if address and "://" not in address:
                path, _, anchor = unquote(address).partition("#")
                yield ((page.parent / path).resolve() if path else page), anchor
