"""Every example runs: those in docstrings, on the manual's pages, and in examples/."""

import doctest
import importlib
import pkgutil
import re
import runpy
from pathlib import Path

import matplotlib
import pytest

import kronspace

ROOT = Path(__file__).parents[1]
PAGES = {
    page: blocks
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if (blocks := re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.M | re.S))
}
# These need research data, and test_gait.py and test_identify.py run them.
NEED_DATA = ("gait.py", "video.py")
EXAMPLES = [path for path in sorted(ROOT.glob("examples/*.py")) if path.name not in NEED_DATA]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")


def test_docstrings():
    names = [module.name for module in pkgutil.walk_packages(kronspace.__path__, "kronspace.")]
    modules = [
        importlib.import_module(name) for name in names if not re.search("__main__|_kernels", name)
    ]
    results = [doctest.testmod(module) for module in modules]
    assert sum(result.attempted for result in results) > 10
    assert sum(result.failed for result in results) == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, capsys):
    code = "\n".join(PAGES[page])
    exec(compile(code, page.name, "exec"), {"__name__": "__main__"})
    assert bool(capsys.readouterr().out) == ("print(" in code)


@pytest.mark.parametrize("script", EXAMPLES, ids=lambda path: path.name)
def test_example(script, capsys):
    runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out
