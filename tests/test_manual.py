"""Runs every `sh` and `python` example in the manual, and follows its links."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from PIL import Image, ImageDraw
from seeing import box_mask

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.fixture
def examples(tmp_path, monkeypatch, truth):
    monkeypatch.chdir(tmp_path)
    for name in ("photo.jpg", "scans/portrait.jpg", "scans/1936/crew.jpg"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / "docs/pictures/sample.jpg", name)
    Path("colour-photos").mkdir()
    for name in ("colour.jpg", "colour-photos/a.jpg", "colour-photos/b.jpg"):
        Image.fromarray(truth).save(name)
    overlay = Image.new("RGBA", (512, 512))
    ImageDraw.Draw(overlay).line([(70, 300), (100, 350)], "navy", 5)
    overlay.save("overlay.png")
    Image.fromarray(box_mask(100, 300, 200, 360)).save("mask.png")
    Path("captions.csv").write_text(blocks(ROOT / "docs/archives.md", "csv")[0])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, examples, run):
    for block in blocks(page, "sh"):
        for line in block.splitlines():
            program, *arguments = shlex.split(line)
            status, _, errors = run(*arguments)
            assert (program, status) == ("photochrom", 0), errors
    for block in blocks(page, "python"):
        exec(block, {})
    for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / link).exists(), link


def test_ci_runs_the_readmes_test_command():
    (command,) = (line for line in blocks(PAGES[0], "console") if "pytest" in line)
    assert command.strip() in (ROOT / ".ci/run").read_text()
