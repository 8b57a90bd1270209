"""The stack's precedence, and the stack in project files, layered exports and metadata."""

import io
import json
import shutil
import subprocess
import zipfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image
from psd_tools import PSDImage
from seeing import FACE, SUIT, box_mask, gap, tinted

from photochrom import Hint, PhotochromError, Project, Result, Settings
from photochrom.controls.outlines import Outline
from photochrom.controls.steps import Brush, Step
from photochrom.outline import Region
from photochrom.photo.photo import Photo
from photochrom.photo.resample import Box
from photochrom.stack import Edit, compose

FRAME = Box(0, 0, 100, 100)
STORED = Path(__file__).parent / "stored"


def thing(name, kind, box, at=None, **fields):
    step = Step(kind, (at,) if at else (), wording=name if kind == "words" else None)
    chroma = np.random.default_rng(len(name)).uniform(-0.3, 0.3, (3, 3, 2)).astype(np.float32)
    return Edit(name, step, Outline(FRAME, Region.filling(Box(*box))), chroma, **fields)


COAT = thing("coat", "click", (10, 10, 60, 90), (30, 70))
TIE = thing("tie", "click", (30, 15, 40, 40), (35, 20))
WORDS = thing("red coat", "words", (12, 10, 62, 90))


@pytest.mark.parametrize(
    ("edits", "shown", "beaten"),
    [
        ([COAT, WORDS], ["coat"], ["red coat"]),
        ([WORDS, replace(COAT, on=False)], ["red coat"], []),
        ([WORDS, replace(COAT, strength=0.5)], ["red coat", "coat"], ["red coat"]),
        ([COAT, replace(WORDS, turn=1)], ["coat", "red coat"], []),
        ([TIE, COAT], ["coat", "tie"], []),
        ([TIE, WORDS], ["red coat", "tie"], []),
        ([TIE, thing("all", "click", (10, 10, 60, 90), (35, 20))], ["all"], ["tie"]),
        ([COAT, thing("spill", "click", (10, 10, 90, 90), (80, 50))], ["spill", "coat"], []),
        ([thing("fill", "region", (0, 0, 70, 99)), WORDS], ["red coat", "fill"], []),
    ],
)
def test_precedence(edits, shown, beaten):
    composition = compose(edits)
    assert [edit.name for edit in composition.shown] == shown
    assert [edit.name for edit in composition.conflicts] == beaten


def test_a_coarse_outline_is_erased_exactly_at_full_size():
    photo = Photo(np.full((3000, 4000), 128, np.uint8))
    outline = Outline(
        photo.box, Region(Box(100, 100, 3100, 2100), np.full((20, 30), 255, np.uint8))
    )
    mask = outline.with_brush(Brush(((1000, 1000),), 2, adds=False)).mask(photo)
    assert Box.around(255 - mask).moved(100, 100) == (998, 998, 1002, 1002)


def layered(photo):
    soft = np.linspace(0, 255, 40).astype(np.uint8)[None]
    edits = (
        replace(WORDS, outline=Outline(FRAME, Region(Box(50, 0, 90, 70), soft), (), False)),
        replace(COAT, name="Anna’s coat", strength=0.6),  # noqa: RUF001
        replace(TIE, on=False),
        Edit.exact(Step("protect"), Outline(FRAME, None, (Brush(((20, 80), (70, 80)), 6),))),
    )
    return Result(photo, tinted(photo).stack.put(*edits).adjusted(1.2, 0.1), Settings("test"))


def test_a_psd_has_a_named_masked_layer_for_each_row(gray, tmp_path):
    result = layered(Photo(gray[50:150, 170:270].copy()))
    result.save(tmp_path / "a.psd")
    layers = list(PSDImage.open(tmp_path / "a.psd"))
    names = ["Original", "Colour", "red coat", "Anna’s coat", "tie", "Protected"]  # noqa: RUF001
    assert [layer.name for layer in layers] == names
    assert [layer.has_mask() for layer in layers] == [False] * 2 + [True] * 4
    assert layers[3].opacity == 153 and [one.name for one in layers if not one.visible] == ["tie"]
    assert np.array_equal(np.array(layers[0].topil())[..., 1], result.photo.pixels)
    result.save(tmp_path / "shared.psd", strip_private=True)
    assert not any("coat" in layer.name for layer in PSDImage.open(tmp_path / "shared.psd"))


@pytest.mark.skipif(not shutil.which("gimp-console"), reason="GIMP is not installed")
def test_gimp_composes_a_psd_as_we_do(gray, tmp_path):
    pixels, alpha = (
        gray[50:150, 170:270].copy(),
        np.tile(np.uint8([255, 127, 40, 0]).repeat(25), (100, 1)),
    )
    photos = {
        "plain": Photo(pixels),
        "transparent": Photo(pixels, alpha.T.copy()),
        "deep": Photo(pixels * np.uint16(257)),
    }
    script = []
    for name, photo in photos.items():
        layered(photo).save(tmp_path / f"{name}.psd")
        script += [
            "-b",
            f"""(let* ((image (car (gimp-file-load RUN-NONINTERACTIVE "{name}.psd" "{name}.psd")))
                       (merged (car (gimp-image-merge-visible-layers image CLIP-TO-IMAGE))))
                  (file-tiff-save RUN-NONINTERACTIVE image merged "{name}.tif" "{name}.tif" 0))""",
        ]
    command = [shutil.which("gimp-console"), "-idf", *script, "-b", "(gimp-quit 0)"]
    subprocess.run(command, cwd=tmp_path, env={"HOME": str(tmp_path)}, check=True, timeout=600)
    for name, photo in photos.items():
        theirs = tifffile.imread(tmp_path / f"{name}.tif")
        theirs = theirs * (255 / np.iinfo(theirs.dtype).max)
        ours = np.array(layered(photo).to_image().convert("RGBA"))
        assert np.abs(theirs - ours[..., : theirs.shape[2]])[ours[..., 3] > 0].max() <= 3, name
        assert photo.alpha is None or np.abs(theirs[..., 3] - photo.alpha).max() <= 1


def test_an_output_is_made_again_from_its_metadata(session, tmp_path):
    *_, first = session.colorize(
        hints=[Hint(*SUIT, "blue")], text="green hair", variants=3, seed=5, boldness=0.8
    )
    *_, rolled = session.recolor(first.adjust(1.2), box_mask(300, 20, 420, 200), variants=2, seed=9)
    result = session.paint(rolled, box_mask(0, 0, 60, 60), "red")
    result.save(tmp_path / "a.jpg")
    again = session.remake(tmp_path / "a.jpg")
    assert gap(again.to_array(), result.to_array()) == 0 and again.settings == result.settings


def test_soft_masks_protection_and_kept_things_are_made_again_exactly(session, truth, tmp_path):
    soft = cv2.GaussianBlur(box_mask(20, 20, 330, 400), (0, 0), 6)
    (first,) = session.colorize(reference=truth, protect=box_mask(0, 480, 512, 512) // 2)
    (result,) = session.recolor(
        first,
        soft,
        hints=[Hint(*SUIT, "blue")],
        text="green hair",
        protect=box_mask(50, 280, 90, 320),
        keep=[Hint(*FACE, "pink")],
    )
    result.save(tmp_path / "a.png")
    with pytest.raises(PhotochromError, match="reference"):
        session.remake(tmp_path / "a.png")
    again = session.remake(tmp_path / "a.png", truth)
    assert gap(again.to_array(), result.to_array()) == 0
    assert again.stack.steps(16_000) == result.stack.steps(16_000)


def test_a_mask_that_is_too_detailed_for_the_metadata_is_asked_for(session, best, tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (512, 512), np.uint8)
    session.paint(best, noise, "red").save(tmp_path / "a.png")
    with pytest.raises(PhotochromError, match="mask that it does not hold"):
        session.remake(tmp_path / "a.png")
    again = session.remake(tmp_path / "a.png", masks=[noise])
    assert gap(again.to_array(), Image.open(tmp_path / "a.png")) == 0


def test_steps_with_too_many_points_are_abridged_and_say_so():
    scribble = Brush(tuple((n % 97 + 0.25, n % 89 + 0.5) for n in range(5000)), 1)
    paint = Edit.exact(Step("exact", color="#ff0000"), Outline(FRAME, None, (scribble,)))
    steps = tinted(Photo(np.zeros((100, 100), np.uint8))).stack.put(COAT, paint).steps(16_000)
    assert len(json.dumps(steps)) <= 16_000 and steps[1]["path"] == ((30, 70),)
    assert steps[2] == {
        "name": "Exact paint",
        "kind": "exact",
        "color": "#ff0000",
        "abridged": True,
    }


@pytest.mark.parametrize(
    ("number", "kinds"),
    [
        (1, "automatic reference region exact protect"),
        (2, "automatic reference region exact protect"),
        (3, "automatic scene page click exact"),
    ],
)
def test_a_stored_project_opens_as_it_was_saved(number, kinds):
    """Never make these files again: every later release must open just these."""
    project = Project.open(STORED / f"format-{number}.photochrom")
    picture = project.result().to_array()
    assert np.abs(picture.astype(int) - Image.open(STORED / f"format-{number}.png")).max() <= 1
    assert {edit.step.kind for edit in project.work.stack.edits} >= set(kinds.split())
    project.write(file := io.BytesIO())
    assert np.array_equal(Project.open(file).result().to_array(), picture)
    assert Project.open(file).revision == project.revision


def changed(number, change):
    saved, file = zipfile.ZipFile(STORED / f"format-{number}.photochrom"), io.BytesIO()
    change(manifest := json.loads(saved.read("project.json")))
    with zipfile.ZipFile(file, "w") as archive:
        for name in saved.namelist():
            text = json.dumps(manifest) if name == "project.json" else saved.read(name)
            archive.writestr(name, text)
    return file


def test_format_1_keeps_its_switches_and_a_colour_photos_own_colours():
    edits = Project.open(changed(1, lambda m: m.update(off=["strokes"]))).work.stack.edits
    assert [edit.name for edit in edits if not edit.on] == ["Click", "Exact paint"]
    own = Project.open(changed(1, lambda m: (m["base"][0].update(chroma=None), m["steps"].pop(0))))
    assert np.array_equal(own.result().to_array()[25:45, :20], own.source.photo.rgb()[25:45, :20])


@pytest.mark.parametrize(
    ("number", "change", "message"),
    [
        (1, lambda m: m.update(format=4), "newer Photochrom"),
        (1, lambda m: m.update(base=[]), "damaged: base"),
        (1, lambda m: m.update(page=float("inf")), "damaged: page"),
        (1, lambda m: m["base"][0].update(box=[0, 0, float("inf"), 9]), "damaged: base.0.box"),
        (1, lambda m: m["base"][0].update(box=[0, 0, 9999, 9999]), "outside the photo"),
        (1, lambda m: m["base"][0]["chroma"].update(shape=[99999, 99999, 2]), "damaged"),
        (1, lambda m: m["base"][0]["chroma"].update(file="../elsewhere"), "damaged"),
        (1, lambda m: m["steps"][2].update(color=None), "no colour"),
        (1, lambda m: m["steps"][2].update(paths=[[]]), "damaged: steps.2.paths"),
        (2, lambda m: m["layers"][0].update(on=False), "must cover"),
        (2, lambda m: m["layers"][1].update(strength=7), "damaged: layers.1.strength"),
        (2, lambda m: m["layers"][1].update(region=None, brushes=[]), "no outline"),
        (2, lambda m: m["layers"][1].update(brushes=[{"path": [], "radius": 1}]), "needs points"),
        (2, lambda m: m["layers"][1]["step"].update(path=[[float("nan"), 1]]), "damaged"),
        (2, lambda m: m["settings"].update(boldness=9), "boldness"),
        (3, lambda m: m["settings"]["treatment"]["prints"][0].update(twin=5), "damaged"),
        (3, lambda m: m["settings"]["treatment"]["prints"][0].update(corners=[]), "damaged"),
    ],
)
def test_a_bad_project_is_refused(number, change, message):
    with pytest.raises(PhotochromError, match=message):
        Project.open(changed(number, change))


def test_a_format_1_project_of_a_raw_file_keeps_the_preview_that_it_was_made_on(shared_cases):
    file, again = io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(Path(__file__).parent / "stored" / "format-1.photochrom") as stored:
        manifest = json.loads(stored.read("project.json"))
        base = manifest["base"][0] | {"box": [0, 0, 40, 40]}
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr("project.json", json.dumps(manifest | {"base": [base], "steps": []}))
            archive.writestr(base["chroma"]["file"], stored.read(base["chroma"]["file"]))
            archive.write(shared_cases / "files" / "scan.dng", "photo")
    project = Project.open(file)
    project.write(again)
    assert project.result().size == (40, 40)
    assert np.array_equal(Project.open(again).result().to_array(), project.result().to_array())
