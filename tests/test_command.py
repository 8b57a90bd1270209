"""`photochrom colorize` and `recolor`, on one photo and on archives."""

import json
import os
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
from batches import tree
from PIL import Image
from seeing import SUIT, gap, looks

from photochrom import Hint
from photochrom.batch.jobs import Job, Recipe
from photochrom.batch.table import Table
from photochrom.photo.reading import read_photo


@pytest.fixture
def album(tmp_path, photo):
    def fill(*names):
        for name in names:
            path = tmp_path / "album" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.open(photo).save(path)
        return tmp_path / "album"

    return fill


def test_output_names(run, photo, tmp_path):
    assert run("colorize", photo)[0] == 0
    assert run("colorize", photo, "-o", tmp_path / "out.jpg", "--variants", 3)[0] == 0
    assert run("colorize", photo, "-o", tmp_path / "folder", "--format", "TIF", "--layers")[0] == 0
    assert tree(tmp_path) == [
        "folder/photo.psd",
        "folder/photo.tif",
        "out-1.jpg",
        "out-2.jpg",
        "out-3.jpg",
        "photo-color.png",
        "photo.png",
    ]


def test_recolor(run, truth, tmp_path):
    Image.fromarray(truth).save(tmp_path / "a.png")
    assert (
        run("recolor", tmp_path / "a.png", "--hint", "{},{},rgb(20, 40, 200)".format(*SUIT))[0] == 0
    )
    picture = read_photo(tmp_path / "a-color.png").pixels
    assert looks(picture, SUIT, "blue") and np.array_equal(picture[:100], truth[:100])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.jpg"], "No such file"),
        (["empty.jpg"], "empty"),
        (["words.jpg"], "not a picture"),
        (["cut.png"], "truncated"),
        (["photo.png", "--hint", "900,1,red"], "outside the photo"),
        (["photo.png", "--hint", "1,1,blurple"], "unknown colour"),
        (["photo.png", "--hint", "red"], "X,Y,COLOR"),
        (["photo.png", "--strokes", "tiny.png"], "is 4x4"),
        (["photo.png", "--reference", "missing.jpg"], "no such file"),
        (["photo.png", "--saturation", "nan"], "saturation"),
        (["photo.png", "-o", "out.xyz"], "must end in"),
        (["photo.png", "-o", "photo.png", "--overwrite"], "never overwritten"),
        (["photo.png", "-o", ".", "--overwrite"], "never overwritten"),
        (["photo.png", "-o", "tiny.png"], "--overwrite"),
        (["*.gif"], "No such file"),
        (["photo.png", "--report", "tiny.png"], "not a report"),
        (["photo.png", "--weights", "words.jpg"], "not a Photochrom weights file"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(
    run, photo, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(tmp_path)
    for name, content in (
        ("empty.jpg", b""),
        ("words.jpg", b"hello"),
        ("cut.png", photo.read_bytes()[:900]),
    ):
        (tmp_path / name).write_bytes(content)
    Image.new("RGBA", (4, 4)).save("tiny.png")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, _, errors = run("colorize", *arguments)
    assert status != 0 and message in errors and errors.count("\n") == 1
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_tree_is_mirrored_past_clutter_loops_and_bad_files(run, album, truth, tmp_path):
    folder = album("a.jpg", "1936 été/写真.PNG", "old.bmp", ".hidden/b.jpg", "._a.jpg")
    (folder / "a.xmp").write_text("<sidecar/>")
    (folder / "bad.jpg").write_text("not a photo")
    (folder / "1936 été" / "loop").symlink_to(folder)
    shutil.copy(folder / "a.jpg", folder / "SCAN0001")
    Image.fromarray(truth).save(folder / "modern.jpg")
    page = Image.open(folder / "a.jpg")
    page.save(folder / "book.tif", save_all=True, append_images=[page.resize((50, 60))])

    status, output, errors = run(
        "colorize", folder, "-o", folder / "out", "--report", tmp_path / "r.jsonl"
    )
    assert (status, output) == (1, "6 colorized, 1 skipped as colour photos, 1 failed\n")
    assert "bad.jpg" in errors and "--include-color" in errors
    expected = [
        "1936 été/写真.PNG",
        "SCAN0001.jpg",
        "a.jpg",
        "book-page1.tif",
        "book-page2.tif",
        "old.png",
    ]
    assert tree(folder / "out") == expected
    report = [json.loads(line) for line in (tmp_path / "r.jsonl").read_text().splitlines()]
    assert sorted(line["status"] for line in report) == ["color", *["done"] * 6, "failed"]

    assert (
        "1 colorized, 6 already done"
        in run("colorize", folder, "-o", folder / "out", "--include-color")[1]
    )
    assert tree(folder / "out") == sorted([*expected, "modern.jpg"])


@pytest.mark.parametrize(
    "table",
    [
        'file,text,reference\nsub/a.png,"a giraffe, a zebra",../photo.png\n',
        "\ufeffAlbum 3\r\n\r\nText;File name;Notes;Reference\r\n"
        "a giraffe, a zebra;SUB\\a.png;x;..\\photo.png\r\n;;;\r\n",
    ],
)
def test_a_csv_gives_each_photo_its_own_controls(run, album, tmp_path, table):
    folder = album("sub/a.png", "b.png")
    (folder / "words.csv").write_text(table, newline="")
    status, _, errors = run(
        "colorize", folder, "-o", tmp_path / "out", "--csv", folder / "words.csv"
    )
    assert status == 0 and 'a.png: "zebra" names no colour' in errors
    assert "a.png: photo.png has no colour" in errors and "b.png" not in errors


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (b"file,text\nc.png,red car", "line 2: no input photo is named c.png"),
        (b"file,text\na.png,red car", "add its folder"),
        (b"file,text\nx/a.png,red car, blue door", "in quotes"),
        (b"file,text\nx/a.png,red car\nx/a.png,blue car", "already on line 2"),
        (b'file,text\nx/a.png,"red car\ny/a.png,blue car\n', "line 2: a quote opens"),
        (b'file,text\nx/a.png,"red car\ny/a.png,"blue car"\n', "line 2: a quote opens"),
        (b'file,text\nx/a.png,"red car\ny/a.png,a 12" record\n', "line 2: a quote opens"),
        (b'file,text\nx/a.png,"red car\ny/a.png,blue car"\n', "line 2: a quote opens"),
        (b"file,text,Seed\nx/a.png,,4\n", "line 2: the column `Seed` cannot steer"),
        (b"file,hints\nx/a.png,1,1,red\n", "in quotes"),
        (b'file,hints\nx/a.png,"1,1,red | 5,navy"\n', "line 2: the hint '5,navy' is not X,Y,COLOR"),
        (b'file,hints\nx/a.png,"1,1,blurple"\n', "line 2: unknown colour"),
        (b"file,saturation\nx/a.png,120\n", "line 2: saturation must be from 0 to 4"),
        (b"file,saturation\nx/a.png,high\n", "line 2: saturation must be a number"),
        (b"file,variant\nx/a.png,1.5\n", "line 2: variant must be from 1 to 32"),
        (b"file,skip\nx/a.png,maybe\n", "line 2: skip must be yes, no or empty"),
        (b"file,skip\nc.png,yes\n", "line 2: no input photo is named c.png"),
        (b"name,age\n", "needs a header"),
        (b"file,text\n\xe9.png,red car", "CSV UTF-8"),
    ],
)
def test_a_bad_csv_stops_the_run_before_it_starts(run, album, tmp_path, table, message):
    (tmp_path / "words.csv").write_bytes(table)
    status, _, errors = run(
        "colorize",
        album("x/a.png", "y/a.png"),
        "-o",
        tmp_path / "out",
        "--csv",
        tmp_path / "words.csv",
    )
    assert status == 1 and message in errors and not (tmp_path / "out").exists()


def test_cells_may_span_lines_and_unread_columns_are_named(tmp_path):
    (tmp_path / "a.csv").write_text('file,text,referance,seed\na.png,"a red car,\na door",b.png,\n')
    table = Table(tmp_path / "a.csv")
    job = table.applied_to(Job(tmp_path / "a.png", tmp_path, Recipe()))
    assert job.recipe == Recipe(text="a red car,\na door") and list(table.unread) == ["referance"]


@pytest.mark.parametrize(
    "table",
    [
        'file,hints,saturation,variant,skip\na.png,"1,2,navy | 3.5,4,rgb(1, 2, 3)",1.25,2,no'
        "\nb.png,,,,x",
        'File;Hint;Saturation;Variant;Skip?\na.png;"1, 2, navy\n3.5, 4, rgb(1, 2, 3)";'
        "1,25;2,0;FALSCH\nb.png;;;;WAHR",
        "file\thints\tsaturation\tvariant\tskip\na.png\t1,2,navy;3.5,4,rgb(1, 2, 3);"
        "\t125 %\t02\t0\nb.png\t\t\t\t1.0",
    ],
)
def test_a_csv_sets_hints_saturation_variant_and_skip(tmp_path, table):
    (tmp_path / "a.csv").write_text(table)
    jobs = (Job(tmp_path / name, tmp_path, Recipe(variants=3)) for name in ("a.png", "b.png"))
    first, second = map(Table(tmp_path / "a.csv").applied_to, jobs)
    hints = Hint(1, 2, "navy"), Hint(3.5, 4, "rgb(1, 2, 3)")
    assert first.recipe == Recipe(hints, saturation=1.25, variant=2) and not first.skip
    assert second.recipe == Recipe(variants=3) and second.skip


def test_the_csvs_variant_is_the_one_of_that_number(run, album, tmp_path):
    folder = album("a.png", "b.png")
    (tmp_path / "a.csv").write_text("file,variant,skip\na.png,2,\nb.png,,yes")
    run("colorize", folder / "a.png", "-o", tmp_path / "all", "--variants", 3)
    output = run("colorize", folder, "-o", tmp_path / "one", "--csv", tmp_path / "a.csv")[1]
    assert output == "1 colorized, 1 skipped on request\n" and tree(tmp_path / "one") == ["a.png"]
    picked, *drawn = (
        read_photo(path).pixels
        for path in (tmp_path / "one/a.png", *sorted(tmp_path.glob("all/*")))
    )
    assert np.argmin([gap(picked, one) for one in drawn]) == 1 and gap(picked, drawn[1]) < 0.1


@pytest.mark.parametrize(
    "option",
    [
        ("--variants", 33),
        ("--seed", -1),
        ("--saturation", "nan"),
        ("--warmth", 2),
        ("--boldness", 1.5),
        ("--hint", "1,1,blurple"),
        ("--format", "xyz"),
        ("-o", "out.xyz"),
    ],
)
def test_a_bad_option_exits_with_2(run, photo, option):
    status, _, errors = run("colorize", photo, *option)
    assert status == 2 and errors.count("\n") == 1


@pytest.mark.parametrize(
    "allocate", [lambda: bytearray(2**60), lambda: np.ones(2**57), lambda: torch.ones(2**57)]
)
@pytest.mark.parametrize("where", ["worker.Worker._colorize", "planning.keep_apart"])
def test_running_out_of_memory_is_said_in_words(run, photo, monkeypatch, allocate, where):
    monkeypatch.setattr(f"photochrom.batch.{where}", lambda *_: allocate())
    status, _, errors = run("colorize", photo)
    assert status == 1 and "there is not enough memory" in errors and "Error" not in errors


def test_a_reader_that_leaves_early_gets_no_traceback(album, tmp_path):
    (folder := album("a.png") / "a.png").write_text("not a photo")
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "photochrom", "colorize", folder.parent]
    ended = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert ended.returncode == 141 and "BrokenPipe" not in ended.stderr


def wait_for(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_killed_run_ends_with_the_same_files(run, album, tmp_path):
    folder, broken = album(*(f"{n}.png" for n in range(4))), tmp_path / "broken"
    process = subprocess.Popen(
        [sys.executable, "-m", "photochrom", "colorize", folder, "-o", broken]
    )
    wait_for((broken / "0.png").exists)
    process.kill()
    process.wait()
    assert "already done" in run("colorize", folder, "-o", broken)[1]
    run("colorize", folder, "-o", tmp_path / "whole")
    assert tree(broken) == tree(tmp_path / "whole")
    assert all(
        (broken / n).read_bytes() == (tmp_path / "whole" / n).read_bytes() for n in tree(broken)
    )


def test_help_does_not_load_the_model_and_colorizing_loads_no_extras(photo):
    script = """
import sys
from photochrom.cli import main
assert not {"torch", "numpy"} & set(sys.modules)
assert main(["colorize", "missing.jpg"]) == 1 and "torch" not in sys.modules
assert main(["colorize", sys.argv[1]]) == 0
extras = {"fastapi", "ray", "av", "accelerate", "transformers", "skimage", "huggingface_hub"}
extras |= {"torch", "scipy", "matplotlib", "pydantic", "tqdm", "coloraide"}
assert not extras & set(sys.modules), extras & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, photo], check=True)
    assert photo.with_name("photo-color.png").exists()


def test_benchmark(run):
    status, output, _ = run(
        "benchmark", "--sizes", "0.3", "--interfaces", "editor", "--turns", 1, "--json"
    )
    rows = [json.loads(line) for line in output.splitlines()]
    assert status == 0 and {"automatic", "strokes", "text"} <= {row["feature"] for row in rows}
