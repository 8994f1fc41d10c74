"""The manual agrees with the product."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
PROFILES = [
    text for page in PAGES for text in re.findall(r"```yaml\n(.*?)```", page.read_text(), re.S)
]


def test_reference_pages_are_those_that_the_schemas_give(product):
    generated = {
        page.name: page.read_text() for page in (product.build / "generated/schemas").glob("*.md")
    }
    committed = {page.name: page.read_text() for page in (ROOT / "docs/reference").iterdir()}
    assert committed == generated, "run ./dev docs"


@pytest.mark.parametrize("profile", PROFILES, ids=range(len(PROFILES)))
def test_profile_in_the_manual_runs(product, profiled, profile):
    assert list(profiled(product.program("ggml_host"), profile=profile).folder.iterdir())


def test_links_lead_to_files():
    links = [
        (page, target)
        for page in PAGES
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    ]
    assert links and [link for link in links if not (link[0].parent / link[1]).exists()] == []
