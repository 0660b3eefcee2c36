"""Runs the Python blocks of the README and the manual.

The blocks of a page run in order and share their names, from the root of the repository.
"""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name
)
def test_blocks_run(page, monkeypatch, request):
    monkeypatch.chdir(ROOT)
    text, names = page.read_text(), {"__name__": "manual"}
    if "import transformers" in text:
        request.getfixturevalue("with_hugging_face")
    for block in BLOCK.finditer(text):
        blank_lines = "\n" * text.count("\n", 0, block.start(1))  # for true line numbers
        exec(compile(blank_lines + block[1], str(page), "exec"), names)


def test_the_python_page_has_blocks_and_every_public_name():
    import fusenorm.torch

    text = (ROOT / "docs/python.md").read_text()
    assert BLOCK.search(text)
    assert [name for name in fusenorm.__all__ + fusenorm.torch.__all__ if name not in text] == []


def anchors_of(page):
    prose = re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "examples/README.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = []
    for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text()):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(f"{path}#{anchor}")
    assert broken == []
