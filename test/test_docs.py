"""The docs' Python snippets run, and their links lead somewhere."""

import re

import pytest

from xtree_ros import ConceptEncoder

from helpers.paths import ROOT
from helpers.scenes import walk

MANUAL = sorted(ROOT.glob("docs/**/*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), *MANUAL]
SNIPPETS = [
    pytest.param(code, id=page.name)
    for page in PAGES
    for code in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)
]


def prose(page):
    """Return a page without its blocks of code, whose comments look like headings."""
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def links(page):
    """Return the file and the anchor of each link into the repository."""
    found = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def anchors(page):
    """Return the anchor that GitHub gives each heading."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page).lower())
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("code", SNIPPETS)
def test_a_snippet_runs(code, tmp_path, monkeypatch):
    if "xtree_ros.estimators" in code:
        pytest.importorskip("sklearn", reason="needs the estimators extra")
    (tmp_path / "sim").symlink_to(ROOT / "sim")
    monkeypatch.chdir(tmp_path)
    names = {"encoder": ConceptEncoder(), "frames": walk(3)}
    exec(code, names)
    assert any(getattr(value, "n_concepts", 0) for value in names.values())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in links(page):
        assert target.exists()
        if anchor:
            assert anchors(target).count(anchor) == 1, f"{target.name}#{anchor}"


def test_the_readme_links_to_every_page():
    assert set(MANUAL) <= {target for target, _ in links(ROOT / "README.md")}
