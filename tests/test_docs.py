"""The manual's links lead somewhere, and its commands run."""

import re
from urllib.parse import unquote

import pytest

from runtimes import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("tests/**/*.md")])
SET_UP = ("ci/", "sudo ", "git ", "meson ")  # the tests of installation cover these


def code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)}


def links(page):
    text = re.sub(r"`[^`\n]*`|^    .*", "code", prose(page), flags=re.MULTILINE)
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", text) if "://" not in link]


def resolves(page, link):
    path, _, anchor = unquote(link).partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_resolve(page):
    assert [link for link in links(page) if not resolves(page, link)] == []


def test_the_readme_leads_to_every_page():
    linked = {link.partition("#")[0] for link in links(ROOT / "README.md")}
    assert {str(page.relative_to(ROOT)) for page in ROOT.glob("docs/*.md")} - linked == set()


def test_the_readmes_commands_run(harness):
    """Each `sh` block in turn, as from a checkout with cltrail installed and a program `app`."""
    (harness.directory / "build").symlink_to(harness.build)
    (harness.directory / "examples").symlink_to(ROOT / "examples")
    (harness.directory / "app").symlink_to(harness.build / "examples/spmv")
    lines = "".join(code_blocks(ROOT / "README.md", "sh")).replace("\\\n", "").splitlines()
    scripts = [line.split()[0] for line in lines if line.startswith("ci/")]
    assert "ci/demo" in scripts and all((ROOT / script).is_file() for script in scripts)
    commands = [line for line in lines if not line.startswith(SET_UP)]
    assert any(command.startswith("cltrail record") for command in commands)
    harness.run("sh", "-exc", "\n".join(commands),
                env={"PATH": f"{harness.executable.parent}:{harness.env['PATH']}"})


def test_the_librarys_example_counts_the_rows_of_dump(harness):
    (source,) = code_blocks(ROOT / "docs/library.md", "c")
    library = harness.build / "host/reader"
    harness.run("cc", "-Wall", "-Werror", "-x", "c", "-", "-I", ROOT / "include", "-L", library,
                "-lcltrail", input=source)
    kept = ROOT / "tests/format/versions/1"
    rows = len((kept / "events.csv").read_text().splitlines()) - 1
    process = harness.run("./a.out", kept / "trace", env={"LD_LIBRARY_PATH": str(library)})
    assert process.stdout == f"{rows} events\n"


def test_every_option_is_in_the_manual(harness):
    manual = "".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    commands = re.findall(r"^  (\w+)  ", harness.cltrail("--help").stdout, re.MULTILINE)
    options = [(command, option) for command in commands for option in re.findall(
        r"^  (?:-\w, )?(--[\w-]+)", harness.cltrail(command, "--help").stdout, re.MULTILINE)]
    assert ("record", "--output") in options
    assert [pair for pair in options if not re.search(rf"{pair[1]}\b", manual)] == []
