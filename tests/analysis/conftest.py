"""A trace with known answers, and a browser for the report's page."""

import html
import re
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def known(new_harness):
    return new_harness("oclgrind").record_kernel(Path(__file__).parent / "kernels/known_answers.cl")


@pytest.fixture
def browse(harness):
    """Loads a page in Chromium, with a script added that leaves its answer as the body's text."""
    def load(page, probe):
        probed = harness.directory / "probed.html"
        probed.write_text(page.read_text().replace("</body>", probe + "</body>"))
        process = harness.run(
            "chromium", "--headless", "--no-sandbox", "--disable-gpu", "--enable-logging=stderr",
            "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
            f"--user-data-dir={harness.directory / 'profile'}", "--dump-dom", probed.as_uri())
        assert "CONSOLE" not in process.stderr
        return html.unescape(re.search(r"<body>(.*)</body>", process.stdout, re.DOTALL)[1])
    return load
