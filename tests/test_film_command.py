"""Films in `photochrom colorize`: names, folders, resuming and the rule on replacing files."""

import json
import os
from pathlib import Path

import pytest
from batches import contents, make_film, rows, scan, tint, tree

from photochrom.batch.worker import Worker
from photochrom.photo.overwriting import BACKUPS, examine


@pytest.fixture(autouse=True)
def inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Worker, "_colorize", tint)


def test_one_film_follows_the_rule_on_replacing_files(run, gray):
    make_film("reel.mp4", gray)
    command = "colorize", "reel.mp4"
    assert run(*command)[:2] == (0, "reel-color.mp4\n")
    whole = contents()
    assert run(*command)[:2] == (0, "reel-color.mp4 is up to date\n")
    assert "its settings changed" in run(*command, "--warmth", 0.2)[2]
    assert "never overwritten" in run(*command, "-o", "reel.mp4", "--overwrite")[2]
    assert run("colorize", ".")[1] == "1 already done\n" and contents() == whole

    cut = whole["reel-color.mp4"][:-100]
    os.truncate("reel-color.mp4", len(cut))
    assert examine(Path("reel-color.mp4")).state == "damaged"
    Path("reel-color.mp4").write_bytes(edited := whole["reel-color.mp4"] + b"\0")
    assert "has changed since" in run("colorize", ".", "--overwrite")[2]
    assert run(*command, "--overwrite")[0] == 0 and list(contents(BACKUPS).values()) == [edited]


def test_films_in_a_folder(run, gray, truth, monkeypatch):
    scan("in/a.png", "in/reel.png")
    make_film("in/1950/reel.avi", gray)
    make_film("in/modern.mov", truth)
    Path("in/cut.mp4").write_bytes(make_film("whole.mp4", gray)[:900])
    Path("a.csv").write_text("file,saturation\nreel.avi,0.5")
    command = "colorize", "in", "-o", "out", "--layers", "--format", "tif", "--csv", "a.csv"
    with monkeypatch.context() as without_the_extra:
        without_the_extra.setattr("photochrom.batch.films.find_spec", lambda name: None)
        status, output, errors = run(*command)
    assert (status, output) == (0, "2 colorized, 3 skipped as films\n") and "[film]" in errors

    assert run(*command, "--report", "r.jsonl", "--gallery")[0] == 1
    statuses = {Path(row["source"]).name: row["status"] for row in rows()}
    assert [statuses[n] for n in ("reel.avi", "modern.mov", "cut.mp4")] == [
        "done",
        "color",
        "failed",
    ]
    assert tree(Path("out/1950")) == ["reel.mkv"]
    assert json.loads(examine(Path("out/1950/reel.mkv")).stamp["Settings"])["saturation"] == 0.5
    assert '1950/reel.mkv">Play the film' in Path("out/gallery.html").read_text()


def test_numbered_frames_are_resumed(run):
    for number in range(1, 4):
        Path("frames").mkdir(exist_ok=True)
        Path(f"frames/{number:03}.png").write_bytes(scan("a.png"))
    command = "colorize", "frames/%03d.png", "-o", "color/%03d.png"
    assert run(*command)[0] == 0
    whole = contents("color")
    assert list(whole) == ["001.png", "002.png", "003.png"] and "up to date" in run(*command)[1]
    assert "its settings changed" in run(*command, "--warmth", 0.2)[2]
    Path("color/003.png").unlink()
    assert run(*command)[:2] == (0, "color/%03d.png\n") and contents("color") == whole


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["colorize", "reel.mp4", "-o", "out.jpg"], 2, "cannot write a film as out.jpg"),
        (["colorize", "reel.mp4", "--variants", 2], 2, "is for photos"),
        (["colorize", "reel.mp4", "--hint", "1,1,red"], 2, "add --at"),
        (["colorize", "a.png", "--at", 1, "--hint", "1,1,red"], 2, "are for films"),
        (["colorize", ".", "-o", "out.mp4"], 2, "needs a folder"),
        (["colorize", "missing.mp4"], 1, "No such file"),
        (["recolor", "reel.mp4", "--text", "a red car"], 1, "only `photochrom colorize`"),
    ],
)
def test_a_slip_gets_one_line_and_writes_nothing(run, arguments, status, message):
    Path("reel.mp4").write_bytes(scan("a.png"))
    found, _, errors = run(*arguments)
    assert found == status and message in errors and errors.count("\n") == 1
    assert tree(Path()) == ["a.png", "reel.mp4"]
