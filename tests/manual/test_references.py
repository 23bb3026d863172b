"""What the pages point to exists, and what the product offers is on a page."""

import re

import pytest
from manual.pages import PAGES, ROOT, blocks_of, links, name_of, sections

import linkwood as lw
from linkwood.cli import app
from linkwood.distance.metrics import METRICS, SCIPY_METRICS
from linkwood.hierarchy.methods import METHODS


def text_of(name):
    return (ROOT / name).read_text("utf-8")


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_and_anchors_resolve(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchor in sections(target), f"{name_of(target)}#{anchor}"


def test_the_readme_leads_to_every_page():
    readme = ROOT / "README.md"
    assert set(PAGES) - {target for target, _ in links(readme)} == {readme}


def test_the_api_page_lists_exactly_the_public_names():
    public = {*lw.__all__, *(f"plot.{name}" for name in lw.plot.__all__)}
    modules = {"plot"}
    assert set(re.findall(r"\[`lw\.([\w.]+)`\]", text_of("docs/api.md"))) == public - modules


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("docs/distances.md", [*METRICS, *SCIPY_METRICS]),
        ("docs/linkages.md", METHODS),
        ("docs/command-line.md", [name for name in app if not name.startswith("-")]),
    ],
)
def test_every_metric_linkage_and_command_is_named(page, names):
    assert [
        name for name in names if not re.search(rf"`(linkwood )?{name}[` ]", text_of(page))
    ] == []


def test_the_make_targets_exist():
    named = {name for page in PAGES for name in re.findall(r"(?m)(?:^|`)make (\w+)", text_of(page))}
    assert named == set(re.findall(r"(?m)^(\w+):", text_of("Makefile")))


def test_the_recipes_still_have_their_places_in_the_source():
    recipes = [block for block in blocks_of(ROOT / "CONTRIBUTING.md") if block.info == "diff"]
    changes = "".join(block.content for block in recipes).split("+++ ")[1:]
    assert changes
    for path, *lines in map(str.splitlines, changes):
        context = {line[1:] for line in lines if line.startswith(" ")}
        assert context <= set(text_of(path).splitlines())
