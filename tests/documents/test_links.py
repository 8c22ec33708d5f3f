"""Every link in the manual leads to a file and a heading that exist."""

import re
from pathlib import Path

import pytest

from harness.programs import PROJECT

PAGES = sorted([*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md")])


def prose_of(page: Path) -> str:
    return re.sub(r"(?s)```.*?```", "", page.read_text())


def anchors_of(page: Path) -> set[str]:
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page: Path) -> None:
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"


def test_readme_lists_every_page() -> None:
    listed = set(re.findall(r"\(docs/([^)#]+)", (PROJECT / "README.md").read_text()))
    assert listed == {page.name for page in PROJECT.glob("docs/*.md")}
