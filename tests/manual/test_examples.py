"""Run each page's examples as a reader would: in order, in an empty folder.

A page that links to another's "Sample data" starts from that. A `text` block shows lines that the
block before it prints.
"""

import os
import shlex
import subprocess
import sys

import pytest
from manual.pages import PAGES, ROOT, blocks_of, links, name_of, sections
from matplotlib import pyplot

from linkwood.cli import app, main

NEEDS_OTHER_MACHINES = ROOT / "docs" / "dask.md"


def commands(block):
    lines = block.content.replace("\\\n", " ").splitlines() if block.info == "sh" else []
    return [words for line in lines if (words := shlex.split(line, comments=True))]


def compiled(page, block):
    # With the page's own line numbers, for tracebacks.
    return compile("\n" * (block.map[0] + 1) + block.content, str(page), "exec")


def run_command(words):
    if "|" in words:
        line = " ".join(word if word == "|" else shlex.quote(word) for word in words)
        script = f'linkwood() {{ "$PYTHON" -m linkwood "$@"; }}; set -o pipefail; {line}'
        environment = os.environ | {"PYTHON": sys.executable}
        subprocess.run(["bash", "-c", script], env=environment, check=True)
    else:
        assert main(words[1:]) == 0, shlex.join(words)


def examples(page):
    for other, anchor in dict.fromkeys(links(page)):
        if anchor == "sample-data" and other != page:
            yield from ((other, block) for block in sections(other)[anchor])
    yield from ((page, block) for block in blocks_of(page))


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pyplot.close("all")
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


@pytest.mark.usefixtures("empty_folder")
@pytest.mark.filterwarnings("ignore:.*installed font")
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks_of(page) and page != NEEDS_OTHER_MACHINES],
    ids=name_of,
)
def test_the_examples_run_as_written(page, capfd):
    names = {}
    for source, block in examples(page):
        printed = [line.split() for line in capfd.readouterr().out.splitlines()]
        assert block.info in ("python", "sh", "text", "diff")
        if block.info == "python":
            exec(compiled(source, block), names)
        elif block.info == "text":
            for line in filter(None, block.content.splitlines()):
                assert line.split() in printed
        for words in commands(block):
            if words[0] == "linkwood" or "| linkwood" in " ".join(words):
                run_command(words)


def test_the_examples_for_other_machines_are_understood():
    for block in blocks_of(NEEDS_OTHER_MACHINES):
        if block.info == "python":
            compiled(NEEDS_OTHER_MACHINES, block)
        for program, *arguments in commands(block):
            if program == "linkwood":
                app.parse_args(arguments)
