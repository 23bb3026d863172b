import csv
import io
import shutil

import pytest
from playwright.sync_api import sync_playwright

import linkwood as lw

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="package")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("there is no chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        yield browser
        browser.close()


@pytest.fixture(scope="package")
def tab(browser):
    page = browser.new_context(offline=True, has_touch=True).new_page()
    page.set_default_timeout(60_000)
    return page


class Reader:
    """Uses a report as a person would."""

    def __init__(self, page):
        self.page = page

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def text(self, selector):
        return self.page.text_content(selector)

    def downloaded(self):
        with self.page.expect_download() as download:
            self.page.press("#download", "Enter")
        return download.value.path().read_bytes()

    def table(self):
        return list(csv.reader(io.StringIO(self.downloaded().decode("utf-8-sig"), newline="")))

    def labels(self):
        return [int(label) for _, label in self.table()[1:]]

    def clusters(self):
        """Return the cells of the table of clusters, as texts or lists of them."""
        return self.page.evaluate(
            """() => [...document.querySelectorAll("#clusters tbody tr")].map((line) =>
                [...line.cells].map((cell) => cell.querySelector("div")
                    ? [...cell.firstChild.children].map((item) => item.textContent)
                    : cell.textContent))"""
        )

    def colour_of_rows(self):
        """Return the colours of the scatter's solid pixels."""
        found = self.page.evaluate(
            """() => {
                const canvas = document.getElementById("dots");
                const { width, height } = canvas;
                const image = canvas.getContext("2d").getImageData(0, 0, width, height);
                return [...new Set(new Uint32Array(image.data.buffer))];
            }"""
        )
        pixels = (pixel.to_bytes(4, "little") for pixel in found)
        return {f"#{pixel[:3].hex()}" for pixel in pixels if pixel[3] == 255}


@pytest.fixture
def read(tab, tmp_path):
    """Write a report and open it. A script's error, a dialog or a request fails the test."""
    faults = []
    listeners = {
        "pageerror": lambda error: faults.append(error.stack),
        "console": lambda message: message.type == "error" and faults.append(message.text),
        "dialog": lambda dialog: (faults.append(dialog.message), dialog.dismiss()),
        "request": lambda sent: sent.url.endswith("/report.html") or faults.append(sent.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def read(result, data=None, width=1400, **options):
        path = tmp_path / "report.html"
        lw.write_report(result, path, data, **options)
        tab.set_viewport_size({"width": width, "height": 900})
        tab.goto(path.as_uri())
        tab.locator("#loading:has-text('is loading')").wait_for(state="detached")
        assert not tab.locator("#loading").all_text_contents()
        return Reader(tab)

    yield read
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not faults
