"""`photochrom review`: its API, and that no later run undoes a decision."""

import io
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from batches import contents, retouch, rows, run_quickly, scan, tint, tree
from fastapi.testclient import TestClient
from PIL import Image
from seeing import gap

from photochrom import PhotoError, Project
from photochrom.batch.worker import Worker
from photochrom.cli import main
from photochrom.editor.app import create_app
from photochrom.editor.store import Store
from photochrom.photo.overwriting import REVIEW, examine
from photochrom.photo.reading import read_photo
from photochrom.review.app import routes
from photochrom.review.catalog import Catalog
from photochrom.review.fixing import Fixer
from photochrom.review.originals import Originals

STORED = Path(__file__).parent / "stored"
RUN = "colorize", "in", "-o", "out"
LOG = Path("out", REVIEW, "decisions.jsonl")


@pytest.fixture
def run(monkeypatch, tmp_path, capsys):
    return run_quickly(monkeypatch, tmp_path, capsys)


def app_for(folder, colorizer, data, originals=()):
    catalog, store, found = Catalog(Path(folder)), Store(colorizer, data), Originals(originals)
    return create_app(store, routers=routes(catalog, found, Fixer(catalog, store, found)))


class Review:
    """A client that names pictures by their titles."""

    def __init__(self, app):
        self.client = TestClient(app, "http://127.0.0.1")

    def call(self, path, body=None, status=200, **query):
        method = "GET" if body is None else "POST"
        answer = self.client.request(method, f"/api/{path}", json=body, params=query or None)
        assert answer.status_code == status, answer.text
        is_picture = answer.headers.get("content-type") == "image/jpeg"
        return np.asarray(Image.open(io.BytesIO(answer.content))) if is_picture else answer.json()

    def cards(self, **query):
        keys = self.call("review", **query)["keys"]
        return {
            card["title"]: card for card in (self.call("review/pictures", key=keys) if keys else ())
        }

    def statuses(self):
        return {title: card["status"] for title, card in self.cards().items()}

    def about(self, title, what, *arguments, **query):
        return self.call(
            f"review/pictures/{self.cards()[title]['key']}/{what}", *arguments, **query
        )

    def decide(self, title, choice, variant=None, status=200):
        body = {"keys": [self.cards()[title]["key"]], "choice": choice, "variant": variant}
        return self.call("review/decisions", body, status)

    def fix(self, title, **command):
        document = self.about(title, "document", {})
        paint = {"do": "paint", "path": [[20, 20], [40, 40]], "radius": 12, "color": "#2040c0"}
        self.call(f"photos/{document}/changes", {"command": command or paint})
        self.about(title, "fix", {"document": document})


@pytest.fixture
def review(colorizer, tmp_path):
    def start(folder="out", *originals):
        return Review(app_for(folder, colorizer, tmp_path / "data", [*map(Path, originals)]))

    return start


def outputs(folder="out"):
    found = contents(folder).items()
    return {name: data for name, data in found if REVIEW not in name and name[0] != "."}


def test_the_doubtful_come_first_and_filters_narrow_them(run, review):
    Path("in/sub").mkdir(parents=True)
    for name, gray in (("2", 50), ("10", 200), ("sub/a", 120), ("b", 20)):
        Image.new("L", (64, 64), gray).save(f"in/{name}.png")
    Path("a.csv").write_text("file,text\nb.png,a Zeppelin")
    run(*RUN, "--csv", "a.csv", "--layers")
    scan("out/not-ours.png")
    page = review()
    assert list(page.cards()) == ["b", "10", "sub/a", "2"]
    assert list(page.cards(order="name")) == ["2", "10", "b", "sub/a"]
    assert list(page.cards(show="notes")) == list(page.cards(search="zeppelin B.PNG")) == ["b"]
    assert page.cards()["b"]["notes"] == ["nothing is like a Zeppelin"]
    counts = page.decide("10", "approved")["counts"]
    assert counts == {"all": 4, "undecided": 3, "approved": 1, "notes": 1}
    assert list(review().cards(show="undecided")) == ["b", "sub/a", "2"]
    for kind in ("thumbnail", "after"):
        assert gap(page.about("2", kind), read_photo("out/2.png").pixels) < 2


@pytest.fixture
def reviewed(run, review):
    """`a` is approved, `b` skipped, `c` fixed, and `d` undecided."""
    scan(*(f"in/{name}.png" for name in "abcd"))
    run(*RUN)
    page, before = review(), outputs()
    page.decide("a", "approved")
    page.decide("b", "skipped")
    page.fix("c")
    return page, before


@pytest.mark.parametrize(
    "later",
    [
        ("--warmth", 0.3),
        ("--weights", STORED / "format-1.safetensors"),
        ("--variants", 2),
        ("--format", "tif", "--layers"),
        ("--strip-private", "--include-color"),
    ],
)
def test_no_later_run_undoes_a_decision(run, review, reviewed, later):
    after = outputs()
    assert list(after) == ["a.png", "c.png", "d.png"] and after["c.png"] != reviewed[1]["c.png"]
    status, output, _ = run(*RUN, *later, "--overwrite", "--report", "r.jsonl", "--gallery")
    assert (status, output.splitlines()[1]) == (
        0,
        "1 colorized, 2 kept as approved, 1 skipped on request",
    )
    assert [row["status"] for row in rows()] == ["approved", "skipped", "approved", "done"]
    now = {name: data for name, data in outputs().items() if name[0] in "abc"}
    assert now == {name: after[name] for name in ("a.png", "c.png")}
    assert review().statuses() == {"a": "approved", "b": "skipped", "c": "fixed", "d": "undecided"}


def test_decisions_hold_against_named_files_new_names_moves_and_rescans(run, reviewed):
    before = outputs()
    for source, output in (("a", "out"), ("b", "out"), ("a", "out/a.png"), ("d", "out/c.png")):
        status, _, errors = run(
            "colorize", f"in/{source}.png", "-o", output, "--warmth", 0.3, "--overwrite"
        )
        assert status == 1 and "photochrom review" in errors and outputs() == before
    assert run("colorize", "in/a.png", "-o", "out")[:2] == (0, "out/a.png is up to date\n")

    scan("in/b.tif")  # it wants the name that the skipped photo had
    run(*RUN, "--format", "png")
    assert outputs().keys() - before.keys() == {"b-tif.png"}
    Path("in/b.tif").unlink()
    shutil.copytree("in", "elsewhere/scans")
    shutil.copytree("out", "copy")
    output = run("colorize", "elsewhere/scans", "-o", "copy", "--warmth", 0.3, "--overwrite")[1]
    assert output == "1 colorized, 2 kept as approved, 1 skipped on request\n"
    scan("in/a.png", seed=1)
    status, _, errors = run(*RUN, "--overwrite")
    assert status == 1 and "its source changed" in errors and outputs()["a.png"] == before["a.png"]


def test_a_skip_is_of_one_picture_and_reaches_patterns_and_the_gallery(run, review):
    scan("in/a.png", "in/b.png")
    run("colorize", "in", "--gallery")
    run("colorize", "in/a.png", "-o", "in/blue.png", "--warmth", -0.5)
    page = review("in")
    for title in ("blue", "b-color"):
        page.decide(title, "skipped")
    output = run("colorize", "in/**/*.png", "--warmth", 0.3, "--overwrite", "--gallery")[1]
    assert output.endswith("\n1 colorized, 1 skipped on request\n")
    assert len(list(Path("in/.gallery").glob("*.jpg"))) == 2


def test_a_deleted_fix_comes_back_and_a_deleted_approval_ends(run, review, reviewed):
    fixed = read_photo("out/c.png").pixels
    for name in "ac":
        Path(f"out/{name}.png").unlink()
    assert "written again from its fix" in run(*RUN, "--warmth", 0.3)[2]
    assert np.array_equal(read_photo("out/c.png").pixels, fixed)
    page = review()
    assert page.statuses() == {"a": "undecided", "b": "skipped", "c": "fixed", "d": "undecided"}
    page.decide("a", "approved")


def test_undo_and_reset_bring_back_every_byte(run, review, reviewed):
    page, before = reviewed
    after = outputs()
    page.decide("c", "skipped")
    page.decide("c", "approved")
    assert outputs() == after
    page.fix("c", do="adjust", saturation=0.5)
    (project, _) = sorted(Path("out", REVIEW).glob("*.photochrom"), key=os.path.getmtime)[::-1]
    assert [edit.name for edit in Project.open(project).work.stack.edits[1:]] == ["Exact paint"]
    page.call("review/undo", {})
    assert outputs() == after
    restarted = review()
    for title in "abc":
        restarted.decide(title, "undecided")
    assert outputs() == before and run(*RUN)[1] == "4 already done\n"


def test_picking_one_of_the_written_variants(run, review):
    scan("in/a.png", "in/a-2x.png", "in/b-1.png")
    run(*RUN, "--variants", 3, "--layers")
    page, before = review(), outputs()
    assert page.cards().keys() == {"a", "a-2x", "b-1"}
    assert all(card["variants"] == [1, 2, 3] for card in page.cards().values())
    for number in (2, 3):
        page.decide("a", "approved", number)
        run(*RUN, "--variants", 3, "--layers")
        assert [n for n in outputs() if len(n) == 7] == [f"a-{number}.png", f"a-{number}.psd"]
        page = review()
        assert page.cards()["a"]["variant"] == number
    assert gap(page.about("a", "after", variant=1), Image.open(io.BytesIO(before["a-1.png"]))) < 9
    page.decide("a", "approved", 4, status=400)
    page.decide("a", "undecided")
    assert outputs() == before


def test_a_fix_starts_from_retouching_and_keeps_it(run, review):
    scan("in/a.png")
    run(*RUN)
    painted, corner = retouch("out/a.png"), read_photo("out/a.png").pixels[:5, :5]
    page = review()
    page.fix("a")
    assert np.array_equal(read_photo("out/a.png").pixels[:5, :5], corner)
    page.decide("a", "undecided")
    assert outputs() == {"a.png": painted}


def test_what_changed_meanwhile_is_not_decided_on(run, review):
    scan("in/a.png", "in/b.png")
    run(*RUN)
    page, other = review(), review()
    other.decide("b", "approved")
    page.decide("b", "skipped", status=409)
    run(*RUN, "--warmth", 0.3, "--overwrite")
    assert "has changed" in page.decide("a", "approved", status=409)["error"]
    page.decide("a", "skipped")
    stranger = scan("out/a.png")
    page.decide("a", "undecided", status=409)
    assert outputs()["a.png"] == stranger and review().statuses() == {
        "a": "skipped",
        "b": "approved",
    }


def test_an_approval_during_a_run_holds(run, review, monkeypatch):
    def approve_meanwhile(*arguments):
        review().decide("a", "approved")
        return tint(*arguments)

    scan("in/a.png")
    run(*RUN)
    before = outputs()
    monkeypatch.setattr(Worker, "_colorize", approve_meanwhile)
    assert "reviewed meanwhile" in run(*RUN, "--warmth", 0.3, "--overwrite")[2]
    assert outputs() == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda line: line[:30], "line 2 is damaged"),
        (lambda line: line.replace('"b.png"', '"../b.png"'), "line 2 is damaged"),
        (lambda line: line.replace('"format": 1', '"format": 2'), "a newer Photochrom"),
    ],
)
def test_a_log_that_is_not_understood_stops_runs_and_reviews(run, reviewed, change, message):
    first, second, third = LOG.read_text().splitlines()
    LOG.write_text(f"{first}\n{change(second)}\n{third}\n")
    before = outputs()
    status, _, errors = run(*RUN, "--warmth", 0.3, "--overwrite")
    assert status == 1 and message in errors and outputs() == before
    with pytest.raises(PhotoError, match=message):
        Catalog(Path("out"))


@pytest.mark.parametrize(("ending", "lines"), [('\n{"format": 1, "pict', 4), ("", 4)])
def test_a_log_whose_last_line_is_cut_short_goes_on(review, reviewed, ending, lines):
    LOG.write_text("\ufeff" + LOG.read_text().strip() + ending, newline="\r\n")
    review().decide("d", "approved")
    assert "undecided" not in review().statuses().values() and LOG.read_text().count("\n") == lines


def test_a_private_batch_stays_private(run, review):
    scan("secret/a.png")
    run("colorize", "secret", "-o", "out", "--strip-private", "--text", "a secret car")
    page = review()
    document = page.about("a", "document", {})
    page.call(
        f"photos/{document}/changes",
        {"command": {"do": "paint", "path": [[9, 9]], "radius": 5, "color": "#2040c0"}},
    )
    layer = page.call(f"photos/{document}")["layers"][0]["id"]
    page.call(
        f"photos/{document}/changes", {"command": {"do": "layer", "id": layer, "name": "secret"}}
    )
    page.about("a", "fix", {"document": document})
    assert page.statuses() == {"a": "fixed"} and not list(Path("out").rglob("*.photochrom"))
    assert not any(b"secret" in data for data in contents("out").values())


def test_originals_are_remembered_or_found_by_their_content(run, review):
    Path("in").mkdir()
    pages = [Image.new("RGB", (64, 64), tone) for tone in ((90, 70, 40), (200, 170, 130))]
    pages[0].save("in/book.tif", save_all=True, append_images=pages[1:])
    run(*RUN)
    assert gap(review().about("book-page2", "before"), pages[1]) < 2
    Path("in").rename("moved")
    assert np.ptp(review().about("book-page2", "before")) < 2
    assert gap(review("out", "moved").about("book-page2", "before"), pages[1]) < 2


def test_with_its_original_a_picture_opens_in_layers_and_has_variants(review, photo, monkeypatch):
    monkeypatch.chdir(photo.parent)
    assert main(["colorize", photo.name, "-o", "out", "--saturation", "1.3"]) == 0
    page, before = review(), read_photo("out/photo.png").pixels
    document = page.about("photo", "document", {})
    state = page.call(f"photos/{document}")
    assert (state["chosen"], state["saturation"]) == (1, 1.3)
    shown = page.call(f"photos/{document}/picture", variant=3)
    page.fix("photo", do="variant", number=3)
    after = read_photo("out/photo.png").pixels
    assert gap(after, shown) < gap(before, shown) and not page.call("photos")
    assert json.loads(examine(Path("out/photo.png")).stamp["Settings"])["variant"] == 3


@pytest.mark.parametrize("stored", ["outputs-0.1.0", "review-1"])
def test_stored_batches_open(run, review, stored):
    """Never make these files again."""
    shutil.copytree(STORED / stored, ".", dirs_exist_ok=True)
    if stored == "outputs-0.1.0":
        page = review()
        page.decide("plain", "approved")
        page.decide("steered", "skipped")
    before = outputs()
    assert "colorized" not in run(*RUN, "--overwrite")[1] and outputs() == before
    page = review()
    assert set(page.statuses().values()) >= {"approved", "skipped"}
    for title in page.cards():
        page.decide(title, "undecided")
    assert len(outputs()) == len(before) + 1


def test_the_editors_guard_and_the_commands_errors(run, review):
    scan("in/a.png")
    assert "no outputs of Photochrom" in run("review", "in")[2]
    assert "not a folder" in run("review", "in/a.png")[2] and tree(Path("in")) == ["a.png"]
    run(*RUN)
    page = review()
    body = {"keys": [page.cards()["a"]["key"]], "choice": "skipped"}
    elsewhere = {"Origin": "https://other.example"}
    assert (
        page.client.post("/api/review/decisions", json=body, headers=elsewhere).status_code == 403
    )
    page.call("review/pictures/nothing/after", status=404)
    other = page.client.post("/api/photos", content=Path("out/a.png").read_bytes()).json()["id"]
    assert "is not a" in page.about("a", "fix", {"document": other}, 400)["error"]
