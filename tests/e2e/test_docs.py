"""The manual agrees with the product."""

import json
import re
from pathlib import Path

import jsonschema
import pytest
import yaml

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
PROFILES = [
    text for page in PAGES for text in re.findall(r"```yaml\n(.*?)```", page.read_text(), re.S)
]


def test_reference_pages_are_those_that_the_schemas_give(product):
    generated = {
        page.name: page.read_text() for page in (product.build / "generated/schemas").glob("*.md")
    }
    generated["profile.schema.json"] = product.graphtap("check", "--schema").stdout
    committed = {page.name: page.read_text() for page in (ROOT / "docs/reference").iterdir()}
    assert committed == generated, "run ./dev docs"


@pytest.mark.parametrize("profile", PROFILES, ids=range(len(PROFILES)))
def test_profile_in_the_manual_runs(product, profiled, profile):
    schema = json.loads((ROOT / "docs/reference/profile.schema.json").read_text())
    jsonschema.validate(yaml.safe_load(profile), schema)
    run = profiled(product.program("ggml_host"), profile=profile)
    assert list(run.folder.iterdir()) and "cannot" not in run.result.stderr


def test_links_lead_to_files():
    links = [
        (page, target)
        for page in PAGES
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    ]
    assert links and [link for link in links if not (link[0].parent / link[1]).exists()] == []


def test_each_guarantee_names_a_test_that_exists():
    names = re.findall(r"`([a-z]+(?:_[a-z]+){3,})`", (ROOT / "docs/guarantees.md").read_text())
    tests = "".join(file.read_text() for file in (ROOT / "tests").glob("*/test_*.py"))
    assert names and [name for name in names if f"def test_{name}(" not in tests] == []
