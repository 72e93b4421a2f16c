"""The manual's Python examples run, page by page, and its links lead somewhere."""

import re
import sys
from pathlib import Path
from types import ModuleType

import pytest

from tests.release.surface import public_names

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def text_of(page):
    return page.read_text("utf-8")


@pytest.mark.parametrize("page", [page for page in PAGES if EXAMPLE.search(text_of(page))], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = ModuleType("manual")
    monkeypatch.setitem(sys.modules, "manual", module)
    text = text_of(page)
    for example in EXAMPLE.finditer(text):
        at_its_own_line = "\n" * text.count("\n", 0, example.start(1)) + example[1]
        exec(compile(at_its_own_line, page, "exec"), vars(module))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", EXAMPLE.sub("", text_of(page))):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_examples_import_only_what_is_public():
    imports = [pair for page in PAGES for pair in re.findall(r"^from (groundrule\S*) import (.+)", text_of(page), re.M)]
    used, public = {(path, name) for path, names in imports for name in names.split(", ")}, public_names()
    assert len(used) > 20
    assert [(path, name) for path, name in used if name not in public.get(path, ())] == []
