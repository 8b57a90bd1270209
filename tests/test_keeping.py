"""Nothing is lost: the rule on replacing files, resumed runs, reports and galleries.

A flat tint stands in for the model, since none of this depends on the colours.
"""

import io
import os
import re
import shutil
import signal
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, suppress
from dataclasses import replace
from pathlib import Path

import pytest
from batches import contents, retouch, rows, run_quickly, scan, tint, tinted, tree
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)
from PIL import Image
from tqdm import tqdm

from photochrom import PhotoError, Project
from photochrom.batch.jobs import Job, Recipe
from photochrom.batch.planning import Destination, plan
from photochrom.batch.worker import Worker
from photochrom.cli import main
from photochrom.photo.atomic import ConflictError, publishing, version_of
from photochrom.photo.formats import WRITTEN
from photochrom.photo.overwriting import BACKUPS, examine
from photochrom.photo.reading import read_photo
from photochrom.review.catalog import Catalog

STORED = Path(__file__).parent / "stored"


@pytest.fixture(autouse=True)
def run(monkeypatch, tmp_path, capsys):
    return run_quickly(monkeypatch, tmp_path, capsys)


ENDINGS = [*sorted({kind.extensions[0] for kind in WRITTEN.values()}), "psd"]


@pytest.mark.parametrize("ending", ENDINGS)
def test_any_changed_byte_shows(ending):
    scan("a.png")
    tinted("a.png").save(path := Path(f"out.{ending}"))
    assert examine(path).state == "untouched" and read_photo(path).size == (64, 64)
    whole = path.read_bytes()
    for place in range(0, len(whole), len(whole) // 12):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
        with pytest.raises(PhotoError, match="is kept"):
            tinted("a.png").save(path)
    path.write_bytes(whole + b"\0")
    assert examine(path).state != "untouched"


def test_a_sealed_png_has_valid_checksums():
    scan("a.png")
    tinted("a.png").save("out.png")
    Image.open("out.png").verify()


@pytest.mark.parametrize("name", ["out.png", "out.jpg", "out.tif"])
@pytest.mark.parametrize("keep_stamp", [True, False])
def test_saving_keeps_retouching(name, keep_stamp):
    scan("a.png", "b.png")
    tinted("a.png").save(name)
    tinted("b.png").save(name)
    painted = retouch(name, keep_stamp)
    with pytest.raises(PhotoError, match="has changed" if keep_stamp else "did not make it"):
        tinted("a.png").save(name)
    assert Path(name).read_bytes() == painted and not Path(BACKUPS).exists()
    tinted("a.png").save(name, overwrite=True)
    assert list(contents(BACKUPS).values()) == [painted] != [Path(name).read_bytes()]


def test_an_original_is_known_without_its_path(run):
    project = Project.open(shutil.copy(STORED / "format-1.photochrom", "a.photochrom"))
    Path("original.png").write_bytes(project.source.data)
    tinted("original.png").save("earlier.png")
    before = contents()
    for result, name in (
        (project.result(), "original.png"),
        (tinted(read_photo("original.png").pixels), "original.png"),
        (tinted(replace(read_photo("earlier.png"), path=None)), "earlier.png"),
    ):
        with pytest.raises(PhotoError, match="never overwritten"):
            result.save(name, overwrite=True)
    status, _, errors = run("export", "a.photochrom", "-o", "original.png", "--overwrite")
    assert status == 1 and "never overwritten" in errors and contents() == before


def test_an_export_sets_retouching_aside(run):
    shutil.copy(STORED / "format-1.photochrom", "a.photochrom")
    assert run("export", "a.photochrom")[0] == 0
    painted = retouch("a-color.png")
    assert run("export", "a.photochrom")[0] == 1
    assert BACKUPS in run("export", "a.photochrom", "--overwrite")[2]
    assert list(contents(BACKUPS).values()) == [painted]


@pytest.mark.parametrize("source", ["t", "t/001.jpg"])
@pytest.mark.parametrize("flags", [[], ["--overwrite"]])
def test_scans_in_the_output_folder_stay(run, source, flags):
    scan("t/001.jpg", "t/1936/001.jpg")
    before = contents()
    status, _, errors = run("colorize", source, "-o", "t/1936", *flags)
    assert status == 1 and "did not make it" in errors and "--overwrite" not in errors
    assert contents() == before


def test_outputs_collide_with_nothing(run):
    original = scan("in/b-color.png", "in/a.jpg", "in/a.tif", "in/A.png", "in/b.png")
    assert run("colorize", "in", "-o", "out", "--format", "png")[1] == "5 colorized\n"
    assert tree(Path("out")) == ["A-png.png", "a-jpg.png", "a-tif.png", "b-color.png", "b.png"]
    assert run("colorize", "in", "--overwrite")[1] == "5 colorized\n"
    assert run("colorize", "in", "--overwrite")[1] == "5 already done\n"
    assert contents("in")["b-color.png"] == original and len(contents("in")) == 10


def test_changes_are_reported_and_replaced_only_on_request(run):
    scan("in/a.png", "in/b.png")
    command = "colorize", "in", "-o", "out"
    run(*command)
    before = contents("out")
    scan("in/a.png", seed=1)
    os.utime("in/b.png", (0, 0))
    status, output, errors = run(*command)
    assert (status, output) == (1, "1 already done, 1 kept though out of date\n")
    assert "its source changed" in errors and contents("out") == before
    assert "its settings changed" in run(*command, "--warmth", 0.2)[2]
    assert run(*command, "--overwrite")[:2] == (0, "1 colorized, 1 already done\n")
    assert contents("out")["a.png"] != before["a.png"]


def test_fixes_outlast_overwrite(run):
    scan(*(f"in/{name}.png" for name in "abcde"))
    Path("words.csv").write_text("file,text\nd.png,a red car")
    run("colorize", "in", "-o", "out", "--csv", "words.csv")
    retouch("out/a.png")
    assert run("colorize", "in/b.png", "-o", "out", "--hint", "5,5,red", "--overwrite")[0] == 0
    tinted("in/c.png").save("out/c.png")
    before = contents("out")
    status, output, errors = run("colorize", "in", "-o", "out")
    assert (status, output) == (0, "1 already done, 4 kept as edited by hand\n")
    assert all(f"{name}.png is kept" in errors for name in "abcd") and "--overwrite" not in errors
    run("colorize", "in", "-o", "out", "--warmth", 0.3, "--overwrite")
    assert [name for name, data in contents("out").items() if data != before[name]] == ["e.png"]

    Path("words.csv").write_text("file,text\nd.png,a blue car")
    Path("out/b.png").unlink()
    assert (
        "3 colorized" in run("colorize", "in", "-o", "out", "--csv", "words.csv", "--overwrite")[1]
    )


def test_retouched_layers_stay_while_the_picture_is_redone(run):
    scan("in/a.png")
    run("colorize", "in", "-o", "out", "--layers")
    Path("out/a.psd").write_bytes(Path("out/a.psd").read_bytes()[:-1] + b"\0")
    before = contents("out")
    assert run("colorize", "in", "-o", "out", "--layers", "--warmth", 0.3, "--overwrite")[0] == 1
    assert [name for name, data in contents("out").items() if data != before[name]] == ["a.png"]


def test_another_photos_output_is_not_out_of_date(run):
    scan("r1/a.png", "r2/a.png")
    run("colorize", "r1", "-o", "both")
    before = contents()
    status, _, errors = run("colorize", "r2", "-o", "both", "--overwrite")
    assert status == 1 and "another photo" in errors and contents() == before
    for source in ("r1", "r2", "r1", "r2"):
        run("colorize", source, "-o", "both", "--gallery")
    assert Path("both/gallery.html").read_text().count("<section>") == 2


def test_a_moved_archive_is_resumed_and_rescanned(run):
    scan("here/in/a.png", "here/in/b.png")
    run("colorize", "here/in", "-o", "here/out")
    Path("here").rename("there")
    scan("there/in/a.png")
    output = run("colorize", "there/in", "-o", "there/out", "--overwrite")[1]
    assert output == "1 colorized, 1 already done\n"


@pytest.mark.parametrize("earlier", [False, True])
@pytest.mark.parametrize("links", [True, False], ids=["ext4", "FAT"])
def test_what_appears_during_a_run_stays(run, monkeypatch, earlier, links):
    def intrude(*arguments):
        Path("out/a.png").write_bytes(b"somebody's work")
        return tint(*arguments)

    def refuse(*_):
        raise PermissionError

    if not links:
        monkeypatch.setattr(os, "link", refuse)
    scan("in/a.png")
    Path("out").mkdir()
    if earlier:
        assert run("colorize", "in", "-o", "out", "--warmth", 0.2)[0] == 0
    monkeypatch.setattr(Worker, "_colorize", intrude)
    status, _, errors = run("colorize", "in", "-o", "out", "--overwrite")
    assert (
        status == 1 and "meanwhile" in errors and contents("out") == {"a.png": b"somebody's work"}
    )


@pytest.mark.parametrize("earlier", [False, True])
def test_of_many_writers_exactly_one_wins(earlier):
    path, ready = Path("a"), threading.Barrier(8)
    if earlier:
        path.write_text("earlier")
    seen = version_of(path)

    def write(number):
        try:
            with publishing(path, over=seen) as partial:
                partial.write_text(str(number))
                ready.wait()
        except ConflictError:
            return None
        return str(number)

    with ThreadPoolExecutor(8) as pool:
        assert list(filter(None, pool.map(write, range(8)))) == [path.read_text()]


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("place", [["-o", "out"], []], ids=["mirrored", "beside"])
def test_a_truncated_output_is_reported_and_redone(run, ending, place):
    scan("in/a.png")
    command = "colorize", "in", "--format", ending, *place
    run(*command)
    whole = contents()
    (name,) = whole.keys() - {"in/a.png"}
    for size in (len(whole[name]) * 2 // 3, 100, 0):
        os.truncate(name, size)
        status, output, errors = run(*command)
        assert (status, output) == (0, "1 colorized\n") and "truncated" in errors
        assert contents() == whole


def test_a_truncated_output_of_other_settings_takes_overwrite(run):
    scan("in/a.png")
    run("colorize", "in", "-o", "out")
    os.truncate("out/a.png", 3000)
    assert "--overwrite" in run("colorize", "in", "-o", "out", "--warmth", 0.2)[2]
    assert run("colorize", "in", "-o", "out", "--warmth", 0.2, "--overwrite")[0] == 0
    assert [len(data) for data in contents(f"out/{BACKUPS}").values()] == [3000]


def test_outputs_of_the_first_release(run):
    """Release 0.1.0 made these files, `steered` with a hint. Never make them again."""
    shutil.copytree(STORED / "outputs-0.1.0", ".", dirs_exist_ok=True)
    before = contents("out")
    command = "colorize", "in", "-o", "out", "--report", "r.jsonl"
    assert run(*command)[:2] == (0, "1 already done, 1 kept as edited by hand\n")
    assert run(*command, "--overwrite")[1] == "1 colorized, 1 kept as edited by hand\n"
    assert list(contents(f"out/{BACKUPS}").values()) == [before["plain.png"]]
    assert contents("out")["steered.png"] == before["steered.png"]
    steering = "--hint", "8,8,navy", "--warmth", 0.25
    assert "up to date" in run("colorize", "in/steered.png", "-o", "out", *steering)[1]
    tinted("in/steered.png").save("out/steered.png")
    assert before["steered.png"] in contents(f"out/{BACKUPS}").values()
    assert run(*command, "--gallery")[0] == 0
    assert before["gallery.html"] in contents(f"out/{BACKUPS}").values()


def test_an_archive_made_with_earlier_shipped_weights_stays_done(run, monkeypatch):
    scan("in/a.png")
    with monkeypatch.context() as patch:
        patch.setattr("photochrom.batch.worker.fingerprint", lambda path: "d002e5e1978bf9db")
        run("colorize", "in", "-o", "out")
    assert run("colorize", "in", "-o", "out")[:2] == (0, "1 already done\n")
    assert run("colorize", "in", "-o", "out", "--overwrite")[:2] == (0, "1 colorized\n")


@pytest.mark.parametrize("expanded", [True, False])
def test_a_pattern_run_twice_is_done(run, expanded):
    scan("scans [1936]/A.jpg", "scans [1936]/B.jpg")

    def inputs():
        return Path("scans [1936]").glob("*.jpg") if expanded else ["scans [1936]/*.jpg"]

    assert run("colorize", *inputs())[1] == "2 colorized\n"
    assert run("colorize", *inputs())[1] == "2 already done\n"
    retouch("scans [1936]/A-color.jpg")
    assert run("colorize", *inputs())[1] == "1 already done, 1 kept as edited by hand\n"
    assert len(contents()) == 4


def test_outputs_keep_their_names_as_photos_come_and_go(run):
    command = "colorize", "in", "-o", "out", "--format", "png"
    scan("in/a.tif")
    run(*command)
    scan("in/a.jpg")
    assert run(*command)[1] == "1 colorized, 1 already done\n"
    assert tree(Path("out")) == ["a-jpg.png", "a.png"]
    Path("in/a.tif").unlink()
    assert run(*command)[1] == "1 already done\n"
    scan("in/a-jpg.bmp")
    assert run(*command)[1] == "1 colorized, 1 already done\n"

    scan("2/x.png", "3/x.png", "4/x.png")
    run("colorize", "*/x.png", "-o", "flat")
    scan("1/x.png")
    assert run("colorize", "*/x.png", "-o", "flat")[1] == "1 colorized, 3 already done\n"


@pytest.mark.parametrize("ending", ["tif", "webp", "png"])
def test_the_stamp_is_found_behind_megabytes_of_xmp(run, ending):
    xmp = (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF'
        ' xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description'
        f' xmlns:a="urn:a" a:history="photochrom: {"x" * 2_500_000}"/></rdf:RDF></x:xmpmeta>'
    )
    Path("in").mkdir()
    Image.new("L", (64, 64), 99).save("in/a.tif", tiffinfo={700: xmp.encode()})
    assert run("colorize", "in", "--format", ending)[1] == "1 colorized\n"
    assert run("colorize", "in", "--format", ending)[1] == "1 already done\n"


@pytest.mark.parametrize("flags", [[], ["--strip-private"]])
def test_the_report_and_the_gallery_describe_every_run(run, tmp_path, flags):
    scan("in/a.png", "in/sub/b.png", "more/c.png")
    Path("in/bad.png").write_text("not a photo")
    options = "-o", tmp_path / "out", "--text", "a red car", "--report", "r.jsonl", "--gallery"
    for source in ("in", "in", "more", "in/a.png"):
        run("colorize", tmp_path / source, *options, *flags)
    assert {Path(row["source"]).name: row["notes"] for row in rows()} == {
        **{f"{name}.png": ["nothing is like a red car"] for name in "abc"},
        "bad.png": [],
    }
    page = Path("out/gallery.html").read_text()
    assert len(rows()) == page.count("<section>") == 4 and page.count("like a red car") == 3
    assert "<h2>sub/b.png</h2>" in page and "<p>bad.png: " in page
    assert not any(tmp_path.name.encode() in data for data in contents("out").values())

    Path("in/bad.png").unlink()
    run("colorize", tmp_path / "in", *options, *flags)
    assert len(rows()) == Path("out/gallery.html").read_text().count("<section>") == 3


def test_every_picture_and_page_gets_a_line(run):
    scan("in/a.pgm", "in/b.tga", "in/c.pcx")
    Path("in/d.xcf").write_bytes(b"gimp xcf v011")
    Path("in/notes.txt").write_text("no picture")
    page = Image.open("in/a.pgm")
    page.save("in/e.pdf", save_all=True, append_images=[page.resize((80, 50))])
    run("colorize", "in", "-o", "out", "--report", "r.jsonl")
    assert [(row["source"], row["status"], row["outputs"]) for row in rows()] == [
        ("in/a.pgm", "done", ["out/a.png"]),
        *((f"in/{name}", "failed", []) for name in ("b.tga", "c.pcx", "d.xcf")),
        *(("in/e.pdf", "done", [f"out/e-page{number}.png"]) for number in (1, 2)),
    ]
    assert run("colorize", "in", "-o", "out")[1] == "3 already done, 3 failed\n"


def test_a_report_asked_for_late_has_the_notes(run):
    scan("in/a.png")
    run("colorize", "in", "--text", 'a "red" <car> & more')
    run("colorize", "in", "--text", 'a "red" <car> & more', "--report", "r.jsonl")
    assert rows()[0]["notes"] == ['nothing is like a "red" <car> & more']


@pytest.mark.parametrize(
    "text", ['{"source": "a", "n": 1}\n', '{"source": "a"}', "notes", '{"source": "a\nmore']
)
def test_another_programs_file_is_no_report(run, text):
    scan("a.png")
    Path("r.jsonl").write_text(text)
    status, _, errors = run("colorize", "a.png", "--report", "r.jsonl")
    assert status == 1 and "not a report" in errors and Path("r.jsonl").read_text() == text


def test_a_report_survives_a_full_disk(run):
    scan("in/a.png", "in/b.png")
    status, _, errors = run("colorize", "in", "--report", "/dev/full")
    assert status == 1 and "cannot write /dev/full: No space left" in errors
    run("colorize", "in", "--report", "r.jsonl")
    for lost in (1, 20):
        os.truncate("r.jsonl", Path("r.jsonl").stat().st_size - lost)
        assert run("colorize", "in", "--report", "r.jsonl")[0] == 0 and len(rows()) == 2


def test_in_the_gallery_names_stay_text(run):
    scan('in/<b onload="x"> #1.tif')
    run("colorize", "in", "-o", "out", "--gallery")
    page = Path("out/gallery.html").read_text()
    assert "<b " not in page and "&lt;b onload=&quot;x&quot;&gt; #1.tif" in page
    assert "%20%231.tif" in page
    assert page.count("<img") == len(list(Path("out/.gallery").glob("*.jpg"))) == 2


def test_the_gallery_is_paged(run, monkeypatch):
    monkeypatch.setattr("photochrom.batch.gallery.PAGE_ENTRIES", 2)
    scan(*(f"in/{name}.png" for name in "abcde"))
    run("colorize", "in", "-o", "out", "--gallery")
    name, titles = "gallery.html", []
    while name:
        page = Path("out", name).read_text()
        assert ('<base href="../">' in page) == (name != "gallery.html")
        assert all(
            Path("out", link).exists() for link in re.findall('(?:a href|src)="(.*?)"', page)
        )
        titles.append("".join(re.findall(r"<h2>(\w)", page)))
        name = next(iter(re.findall('href="([^"]*)">Next', page)), None)
    assert titles == ["ab", "cd", "e"]
    for folder in ("in", "out"):
        Path(folder, "c.png").unlink()
    run("colorize", "in", "-o", "out", "--gallery")
    assert [path.name for path in Path("out/.gallery").glob("*.html")] == ["page-2.html"]


def test_an_edited_gallery_stays(run):
    scan("in/a.png")
    run("colorize", "in", "-o", "out", "--gallery")
    with open("out/gallery.html", "a") as page:
        page.write("<p>Grandmother, 1936</p>")
    before = contents()
    assert "has changed" in run("colorize", "in", "-o", "out", "--gallery")[2]
    assert contents() == before


def test_inputs_on_two_drives(run, monkeypatch):
    def no_way(*_):
        raise ValueError("Paths don't have the same drive")

    scan("c/a.png", "d/b.png")
    monkeypatch.setattr(os.path, "commonpath", no_way)
    monkeypatch.setattr(os.path, "relpath", no_way)
    assert run("colorize", "c", "d")[:2] == (0, "2 colorized\n")
    assert "needs -o" in run("colorize", "c", "d", "--gallery")[2]


def test_strip_private_leaves_no_words_or_paths(run):
    exif = Image.Exif()
    exif[0x8825] = {1: "N", 2: (47.0, 22.0, 0.0)}
    Path("secret").mkdir()
    Image.new("L", (64, 64), 99).save("secret/a.jpg", exif=exif)
    command = "colorize", "secret", "--text", "a secret car", "--layers"
    run(*command, "-o", "private")
    run(*command, "-o", "shared", "--strip-private")
    result = tinted("secret/a.jpg", text="a secret car")
    result = replace(result, stack=result.stack.put(replace(result.stack.edits[0], name="secret")))
    result.save("private/b.jpg")
    result.save("shared/b.jpg", strip_private=True)
    for folder, kept in (("private", True), ("shared", False)):
        for name, data in contents(folder).items():
            assert (b"secret" in data) == kept
            if name.endswith("jpg"):
                assert bool(Image.open(io.BytesIO(data)).getexif().get_ifd(0x8825)) == kept
    assert run(*command, "-o", "shared", "--strip-private")[1] == "1 already done\n"
    assert "settings changed" in run(*command, "-o", "private", "--strip-private")[2]


@pytest.mark.parametrize("flat", [False, True], ids=["mirrored", "all of one name"])
def test_planning_is_linear(flat):
    """Counts calls, which a busy machine does not change as it does times."""

    def calls(count):
        data, total = scan("a.png"), 0
        for number in range(count):
            Path(f"{count}/{number}").mkdir(parents=True)
            Path(f"{count}/{number}/a.png").write_bytes(data)
        inputs = sorted(Path(str(count)).glob("*/a.png")) if flat else [Path(str(count))]

        def tally(*_):
            nonlocal total
            total += 1

        sys.setprofile(tally)
        try:
            jobs = plan(inputs, Destination(Path("out")), Job(Path(), Path(), Recipe()))
        finally:
            sys.setprofile(None)
        assert len({job.output for job in jobs}) == count
        return total

    assert calls(300) < 12 * calls(30)


def killed(arguments, after):
    """Runs the command in a child process that dies at its `after`th use of the file system."""

    def die(event, _):
        nonlocal after
        after -= event in ("open", "os.link", "os.rename", "os.remove", "os.mkdir")
        if after < 0:
            os._exit(9)

    if (child := os.fork()) == 0:
        try:
            tqdm.set_lock(threading.RLock())  # its own lock is shared with the parent
            # A thread that was ending at the fork may have left a lock in OpenCV held for good.
            signal.alarm(5)
            sys.addaudithook(die)
            main(arguments)
        finally:
            os._exit(0)
    os.waitpid(child, 0)


NAMES = st.sampled_from(["a.png", "a.jpg", "A.tif", "a-color.png", "b.jpg", "out/a.png", "x/a.png"])
PLACES = st.sampled_from([[], ["-o", "out"], ["-o", "in/out"], ["-o", "in/x"]])
FLAGS = st.lists(
    st.sampled_from(
        [
            ("--format", "png"),
            ("--warmth", "0.2"),
            ("--variants", "2"),
            ("--layers",),
            ("--include-color",),
            ("--report", "r.jsonl"),
            ("--gallery",),
        ]
    ),
    unique=True,
    max_size=2,
).map(lambda flags: [word for flag in flags for word in flag])
PICKS = st.integers(0, 99)


class Archive(RuleBasedStateMachine):
    """A user at work on one archive. `precious` holds what must survive, by its name."""

    def __init__(self):
        super().__init__()
        self.root = tempfile.mkdtemp(dir=".")
        self.inside = chdir(self.root)
        self.inside.__enter__()
        self.precious, self.set_aside, self.reviewed, self.scans = {}, [], (), 0

    def teardown(self):
        self.inside.__exit__()
        shutil.rmtree(self.root)

    def outputs(self):
        endings = (".png", ".jpg", ".tif")
        names = (n for n in tree(Path()) if n.endswith(endings) and ".gallery" not in n)
        return [n for n in names if n not in self.precious and "photochrom-" not in n]

    @initialize(place=PLACES)
    def start(self, place):
        for name in ("a.png", "b.jpg"):
            self.add_or_rescan(name)
        self.last = ["colorize", "in", *place]
        main(self.last)

    @rule(name=NAMES)
    def add_or_rescan(self, name):
        self.scans += 1
        if f"in/{name}".startswith(self.reviewed):
            return
        self.precious[f"in/{name}"] = scan(f"in/{name}", seed=self.scans)

    @rule(
        inputs=st.sampled_from(["in", "in/*.*", "in/**/a.png"]),
        place=PLACES,
        flags=FLAGS,
        overwrite=st.booleans(),
        after=st.none() | st.integers(0, 70),
    )
    def run_batch(self, inputs, place, flags, overwrite, after):
        self.last = ["colorize", inputs, "in/b.jpg", *place, *flags] + ["--overwrite"] * overwrite
        if inputs == "in":
            self.last.remove("in/b.jpg")
        main(self.last) if after is None else killed(self.last, after)

    @rule(flags=FLAGS, after=st.none() | st.integers(0, 70))
    def rerun_with_overwrite(self, flags, after):
        arguments = [*self.last, "--overwrite", "--saturation", "1.1", *flags]
        main(arguments) if after is None else killed(arguments, after)

    @rule()
    def a_second_rerun_changes_no_picture(self):
        main(self.last)
        before = {name: Path(name).read_bytes() for name in self.outputs()}
        main(self.last)
        assert {name: Path(name).read_bytes() for name in self.outputs()} == before

    @rule(pick=PICKS, keep_stamp=st.booleans())
    def retouch_an_output(self, pick, keep_stamp):
        if names := [n for n in self.outputs() if examine(Path(n)).state == "untouched"]:
            name = names[pick % len(names)]
            self.precious[name] = retouch(name, keep_stamp)

    @rule(pick=PICKS, size=st.integers(0, 3000))
    def truncate_an_output(self, pick, size):
        if names := self.outputs():
            os.truncate(names[pick % len(names)], size)

    @rule(pick=PICKS, choice=st.sampled_from(["approved", "skipped"]))
    def review_an_output(self, pick, choice):
        with suppress(PhotoError):  # there may be no output left
            catalog = Catalog(Path())
            keys = catalog.listed("undecided", "", "name")
            if keys:
                picture = catalog[keys[pick % len(keys)]]
                files = {picture.prefix + name: picture.folder / name for name in picture.files()}
                chosen = {name: path.read_bytes() for name, path in files.items()}
                catalog.decide([picture.key], choice)
                for name in picture.chosen:
                    if picture.prefix + name in self.precious:
                        self.set_aside.append(self.precious.pop(picture.prefix + name))
                self.set_aside += chosen.values()
                self.precious |= chosen if choice == "approved" else {}
                self.reviewed += (picture.title,)

    @rule(pick=PICKS, library=st.booleans())
    def redo_one_by_hand(self, pick, library):
        """Naming the very file permits replacing it, so long as a copy is set aside."""
        names = sorted({*self.outputs(), *self.precious} - {"in/a.png", "in/b.jpg"})
        name = names[pick % len(names)] if names else "out/b.jpg"
        if name.startswith(self.reviewed):  # a decided picture takes a reset first
            return
        if name in self.precious and examine(Path(name)).state != "untouched":
            self.set_aside.append(self.precious[name])
        if library:
            tinted("in/b.jpg").save(name, overwrite=True)
        else:
            assert not main(
                ["colorize", "in/b.jpg", "-o", name, "--hint", "5,5,red", "--overwrite"]
            )
        self.precious[name] = Path(name).read_bytes()

    @invariant()
    def nothing_is_lost(self):
        found = contents()
        assert [name for name, data in self.precious.items() if found.get(name) != data] == []
        assert set(self.set_aside) <= set(found.values())


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_no_history_of_runs_loses_an_original_or_a_fix():
    brief = settings(max_examples=15, stateful_step_count=15, phases=[Phase.generate])
    run_state_machine_as_test(Archive, settings=brief)
