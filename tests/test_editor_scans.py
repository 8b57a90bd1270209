"""Album pages, negatives, foggy prints and faded dyes in the editor."""

# ruff: noqa: F401, F811 (pytest finds imported fixtures by name)

import io
import zipfile

import numpy as np
import pytest
from browsing import address, browser, tab
from PIL import Image
from playwright.sync_api import expect
from remembering import remembering
from seeing import FACE, gap, is_skin, lightness, looks
from skimage import data
from test_editor_api import PURPLE, Open, connect, png, remade_exactly

from photochrom import Project
from photochrom.photo.photo import Photo

PAPER = (58, 48, 42)


@pytest.fixture(scope="module")
def album(gray):
    """Two prints with white borders on dark paper. The astronaut's is at half size from 60,70."""
    page = Image.new("RGB", (760, 400), PAPER)
    for left, picture in ((60, gray), (440, Photo(data.chelsea()).gray[:, 80:380])):
        page.paste((240, 236, 225), (left - 10, 60, left + 266, 336))
        page.paste(Image.fromarray(picture).resize((256, 256)), (left, 70))
    return np.array(page)


@pytest.fixture(scope="module")
def faded(truth):
    """Most of the cyan dye is gone, and some of the others."""
    return np.rint(255 * (truth / 255 * 0.98 + 0.02) ** (0.35, 0.85, 0.7)).astype(np.uint8)


def test_a_page_is_coloured_print_by_print_or_as_one_picture(connect, album):
    page = Open(connect(), png(album), "../album.png")
    each = page.pixels()
    assert page.state["scan"]["prints"] == 2 and [row["kind"] for row in page.rows] == ["page"]
    assert np.array_equal(each[:50], album[:50]) and is_skin(each, (135, 235), 2)
    assert gap(page.do("erase", path=[[380, 30]], radius=20), each) == 0
    assert np.array_equal(page.do("words", text="at sunset")[:50], album[:50])
    page.do("undo")
    with zipfile.ZipFile(io.BytesIO(page.get("export/png", split=True).content)) as archive:
        assert archive.namelist() == ["album-color-1.png", "album-color-2.png"]
        assert np.allclose(Image.open(archive.open("album-color-1.png")).size, 256, atol=4)

    page.do("paint", path=[[200, 100]], radius=9, color=PURPLE)
    whole = page.do("treat", whole=True)
    assert [row["kind"] for row in page.rows] == ["exact"] and gap(whole[:50], album[:50]) > 1
    assert looks(whole, (200, 100), "purple", 1)
    assert page.get("export/png", split=True).status_code == 400
    page.do("undo")
    assert gap(page.do("undo"), each) == 0


def test_a_click_on_a_page_takes_its_thing_as_on_the_print_alone(
    connect, album, remembering, tmp_path
):
    page = Open(connect(), png(album))
    before, after = page.pixels(), page.do("click", path=[[135, 235]], color=PURPLE)
    assert looks(after, (95, 220), "purple", 2) and is_skin(after, (172, 132), 2)
    assert np.array_equal(after[:, 320:], before[:, 320:])
    assert remade_exactly(page, remembering.open(Photo(album)), tmp_path)


def test_a_negative_is_inverted_and_stays_so_after_a_restart(connect, gray, run, tmp_path):
    scan = Open(connect(), original := png(255 - gray))
    assert scan.state["scan"]["condition"] == "negative"
    positive = scan.do("treat", negative=True)
    assert gap(lightness(positive), lightness(gray)) < 0.5 and is_skin(positive, FACE)
    assert gap(scan.picture(original=True)[..., 1], 255 - gray) < 3

    scan.client = connect()
    assert scan.state["scan"]["condition"] == "gray" and gap(scan.pixels(), positive) == 0
    assert gap(scan.do("variant", number=0)[..., 1], gray) == 0
    assert gap(scan.do("variant", number=1), positive) == 0

    (tmp_path / "a.photochrom").write_bytes(scan.export("photochrom"))
    assert gap(Project.open(tmp_path / "a.photochrom").result().to_array(), positive) == 0
    (tmp_path / "a.png").write_bytes(original)
    assert run("export", tmp_path / "a.photochrom", "-o", tmp_path / "a.png", "--overwrite")[0]
    assert (tmp_path / "a.png").read_bytes() == original


def test_levels_keep_the_chosen_variant(connect, gray):
    foggy = Open(connect(), png(gray[::4, ::4] // 3 + 110))
    before = foggy.do("variant", number=2)
    assert np.ptp(lightness(foggy.do("treat", levels=True))) > 2 * np.ptp(lightness(before))
    assert foggy.state["chosen"] == 2 and gap(foggy.do("treat", levels=False), before) == 0


def test_the_page_offers_to_invert_to_restore_and_to_take_a_scan_whole(
    tab, gray, truth, faded, album
):
    editor = tab().open(255 - gray)
    page, offer = editor.page, editor.page.locator("#offer")
    editor.press("Invert it")
    expect(offer).to_be_hidden()
    assert is_skin(editor.screen(), FACE)
    page.get_by_role("tab", name="Scan").click()
    expect(page.get_by_role("switch", name="Negative")).to_be_checked()
    expect(page.get_by_role("switch", name="Restore")).to_be_hidden()

    editor.open(faded)
    assert gap(editor.screen(), faded) < 4
    editor.press("Restore them")
    assert gap(editor.screen(), truth) < gap(faded, truth) / 2
    page.get_by_role("switch", name="Restore").uncheck()
    assert gap(editor.screen(), faded) < 4

    editor.open(album)
    expect(offer).to_contain_text("2 prints")
    assert editor.download("#export", "#split", "[data-format=jpg]").suggested_filename.endswith(
        "-color.zip"
    )
    editor.press("Treat as one picture")
    expect(page.get_by_role("switch", name="One picture")).to_be_checked()
