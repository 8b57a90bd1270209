"""Album pages, negatives and faded prints in the command: what is passed over, and resuming."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from batches import contents, rows, scan, tinted, tree
from PIL import Image
from seeing import gap, lightness

from photochrom.batch.worker import Worker
from photochrom.photo.prints import Print
from photochrom.photo.reading import read_photo
from photochrom.photo.treatment import Treatment
from photochrom.review.catalog import Catalog

RUN = "colorize", "in", "-o", "out"
RESTORE = "restore", "in", "-o", "out"


@pytest.fixture(autouse=True)
def inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def opened(monkeypatch):
    """Stands in for the model, which here knows a scan by its name. Lists the scans it is given."""
    names = []

    def open_scan(photo, **asked):
        names.append(name := photo.path.stem)
        condition = name if name in ("color", "faded", "negative") else "gray"
        if asked["negative"] and name == "negative":
            condition = "gray"
        halves = [((x, 4), (x + 24, 4), (x + 24, 60), (x, 60)) for x in (4, 36)]
        is_kept = not (asked["include_color"] or asked["restore"])
        prints = Print(halves[0]), Print(halves[1], condition="faded", kept=is_kept)
        prints = prints if name == "page" and not asked["whole"] else ()

        def follow(recipe, start, keep, count, seed):
            treatment = Treatment(**asked, prints=prints)
            return [tinted(photo, treatment=treatment, variant=n + 1) for n in range(count)]

        return SimpleNamespace(condition=condition, prints=prints, uncertainty=0.1, follow=follow)

    monkeypatch.setattr(Worker, "_colorizer", SimpleNamespace(open=open_scan))
    return names


def test_three_runs_share_one_folder(run, opened):
    scan("in/gray.png")
    for name in ("color", "faded", "negative", "sepia"):
        Image.new("RGB", (64, 64), (150, 120, 90)).save(f"in/{name}.png")
    assert run(*RESTORE[:-1], "apart")[1] == (
        "2 restored, 1 skipped as black-and-white, 1 skipped as negatives, 1 skipped as not faded\n"
    )
    status, _, errors = run(*RUN, "--report", "r.jsonl")
    assert [row["status"] for row in rows()] == ["color", "color", "done", "negative", "done"]
    assert status == 0 and "faded.png is a faded colour print; `photochrom restore`" in errors
    assert "1 restored, 2 already done" in run(*RESTORE)[1]
    assert run("colorize", "in/negative.png", "-o", "out", "--negative")[0] == 0
    before = contents("out")
    for command in (RUN, RESTORE):
        assert run(*command)[1].startswith("4 already done")
        assert run(*command, "--overwrite")[0] == 0 and contents("out") == before
    assert run(*RUN, "--levels", "--overwrite")[1].startswith("2 colorized, 1 already done")
    run(*RUN, "--negative", "--overwrite")  # by mistake
    run(*RUN, "--overwrite")
    assert all(contents("out")[name] == before[name] for name in ("gray.png", "faded.png"))
    assert "so its colours stay" in run("restore", "in/color.png")[2]


def test_split_adds_files_and_is_resumed_without_the_model(run, opened):
    scan("in/page.png", "in/plain.png")
    assert "page.png holds a faded colour print" in run(*RUN)[2]
    before = contents("out")
    assert run(*RUN, "--split")[1] == "1 colorized, 1 already done\n"
    whole = contents("out")
    assert whole.keys() - before.keys() == {"page-print1.png", "page-print2.png"}
    assert read_photo("out/page-print2.png").size == (24, 56)
    opened.clear()
    assert run(*RUN, "--split")[1] == "2 already done\n" and not opened
    Path("out/page-print1.png").unlink()
    assert run(*RUN, "--split")[0] == 0 and contents("out") == whole
    for option in ("--whole", "--include-color"):
        assert "out/page.png is kept: its settings changed" in run(*RUN, option)[2]

    catalog = Catalog(Path("out"))
    catalog.decide(catalog.listed("all", "print2", "name"), "skipped")
    run(*RUN, "--split", "--warmth", 0.2, "--overwrite")
    assert Path("out/page-print1.png").read_bytes() != whole["page-print1.png"]
    assert not Path("out/page-print2.png").exists()


def test_a_print_takes_no_other_photos_name(run, opened):
    scan("in/page.png", "in/page-print1.png")
    assert run(*RUN, "--split", "--variants", 2)[:2] == (0, "2 colorized\n")
    assert len(tree(Path("out"))) == 8 and "page-png-print2-2.png" in tree(Path("out"))
    assert run(*RUN, "--split", "--variants", 2)[1] == "2 already done\n"
    assert run(*RUN, "--split", "--whole")[0] == 2


def test_real_scans(run, shared_cases, shared_photos):
    Path("in").mkdir()
    for path in ("files/negative.jpg", "files/print-on-wood.jpg"):
        shutil.copy(shared_cases / path, "in")
    shutil.copy(shared_photos / "old/old_a.png", "in")
    assert (
        run(*RUN, "--split")[1]
        == "1 colorized, 1 skipped as negatives, 1 skipped as colour photos\n"
    )
    assert run("restore", "in/old_a.png", "-o", "out")[0] == 0
    assert gap(*(read_photo(f"{folder}/old_a.png").pixels for folder in ("in", "out"))) > 10
    assert "looks like a negative; --negative inverts it" in run("colorize", "in/negative.jpg")[2]
    assert run("colorize", "in/negative.jpg", "-o", "out", "--negative")[2] == ""
    inverted = np.invert(read_photo("in/negative.jpg").gray)
    assert gap(lightness(read_photo("out/negative.jpg").pixels), lightness(inverted)) < 1
    assert len(tree(Path("out"))) == 4
