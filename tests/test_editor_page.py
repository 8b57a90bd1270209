"""The editor in Chromium, as a user drives it. Colours are read from the screen."""

# ruff: noqa: F401, F811 (pytest finds imported fixtures by name)

import os
import re
import subprocess
import sys
import threading
from contextlib import contextmanager

import numpy as np
import pytest
from browsing import address, browser, hosting, tab, upload
from PIL import Image
from playwright.sync_api import expect
from remembering import remembering
from seeing import FACE, HAIR, SUIT, SUIT_ELSEWHERE, WALL, color_at, gap, is_skin, looks

from photochrom.editor.app import create_app
from photochrom.editor.store import Store
from photochrom.model.pretrained import Pretrained
from photochrom.outline import Outliner


@contextmanager
def serving(data, *arguments):
    command = [sys.executable, "-m", "photochrom", "edit", "--no-browser", *map(str, arguments)]
    with subprocess.Popen(
        command, env=os.environ | {"PHOTOCHROM_DATA": str(data)}, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield re.search(r"http\S+", process.stdout.readline())[0]
        finally:
            process.kill()


@pytest.fixture
def editor(tab, gray):
    return tab().open(gray)


def test_the_sample_opens_in_colour_with_variants_and_more(tab):
    editor = tab()
    editor.press("Try this sample")
    best = editor.screen()
    assert is_skin(best, FACE)
    for _ in range(4):
        editor.press("More")
    expect(editor.page.get_by_label("Variant 16")).to_be_in_viewport()
    editor.press("Variant 7")
    assert gap(editor.screen(), best) > 1


def test_dropping_pasting_and_bad_files(tab, gray, truth):
    editor = tab()
    editor.send_file("drop", gray)
    expect(editor.page.locator("#name")).to_have_text("drop.png")
    editor.send_file("paste", truth)
    expect(editor.page.locator("#name")).to_have_text("paste.png")
    assert gap(editor.screen(), truth) < 4  # a colour photo opens as it is, and says so
    editor.press("Colorize it anyway")
    assert gap(editor.screen(), truth) > 4
    files = [{"name": n, "mimeType": "image/jpeg", "buffer": b"words"} for n in ("a.jpg", "b.jpg")]
    editor.page.set_input_files("#file", files)
    expect(editor.page.get_by_role("alert")).to_contain_text(["a.jpg: not a", "b.jpg: not a"])
    editor.page.get_by_label("Photochrom: start page").click()
    expect(editor.page.get_by_role("alert")).to_have_count(0)
    editor.press("Remove drop.png")
    expect(editor.page.get_by_role("button", name="Cancel")).to_be_focused()
    editor.press("Cancel")
    editor.open(gray, "<img src=x>.png")


def test_a_click_is_shown_first_and_becomes_a_row_that_can_be_changed(editor):
    page, plain = editor.page, editor.screen()
    page.mouse.move(*editor.place(SUIT))
    hovered = page.locator("#overlay .hovered")
    expect(hovered).to_have_attribute("d", re.compile("M"))
    garment = hovered.get_attribute("d")
    page.keyboard.press(".")
    expect(hovered).not_to_have_attribute("d", garment)
    page.keyboard.press(",")
    expect(hovered).to_have_attribute("d", garment)

    editor.color("#9030a0")  # without Enter
    editor.draw("Colour", SUIT)
    purple = editor.screen()
    assert looks(purple, SUIT_ELSEWHERE, "purple") and gap(purple[:150], plain[:150]) == 0
    expect(page.locator("#overlay .outline")).to_have_attribute("d", re.compile("M"))
    page.keyboard.press("Control+z")
    assert gap(editor.screen(), plain) == 0
    page.keyboard.press("Control+Shift+z")
    assert gap(editor.screen(), purple) == 0

    row = page.locator("#layers > li")
    row.get_by_role("switch").uncheck()
    assert gap(editor.screen(), plain) == 0
    row.get_by_role("switch").check()
    editor.draw("Move", SUIT)
    expect(row).to_have_class("picked")
    editor.draw("Add", WALL)
    editor.draw("Take", SUIT)
    editor.color("#20a040")
    editor.press("Use")
    green = editor.screen()
    assert looks(green, WALL, "green", 1) and looks(green, SUIT_ELSEWHERE, "green")
    assert gap(color_at(green, SUIT, 1), color_at(plain, SUIT, 1)) < 3
    page.keyboard.press("Delete")
    assert gap(editor.screen(), plain) == 0


def test_a_click_is_dragged_by_its_dot_and_tuned_in_its_row(editor):
    page, plain = editor.page, editor.screen()
    editor.color("#20a040")
    editor.draw("Colour", SUIT)
    editor.settle()
    editor.draw("Move", SUIT, (-30, 330))
    assert looks(editor.screen(), SUIT_ELSEWHERE, "green")
    editor.draw("Move", SUIT, HAIR)
    moved = editor.screen()
    assert looks(moved, HAIR, "green") and gap(moved[280:], plain[280:]) == 0

    swatch = page.locator("#layers .swatch")
    swatch.evaluate("e => { e.value = '#9030a0'; e.dispatchEvent(new Event('input')) }")
    expect(page.locator("#after .whole")).to_have_attribute("data-path", re.compile("9030a0"))
    assert looks(editor.screen(), HAIR, "purple")
    expect(page.locator("#layers .words")).to_have_value("#20a040")
    swatch.dispatch_event("change")
    expect(page.locator("#layers .words")).to_have_value("#9030a0")
    page.locator("#layers .saturation").fill("0")
    assert np.ptp(color_at(editor.screen(), HAIR)) < 3


def test_sliders_show_their_effect_while_they_are_held(editor):
    page = editor.page
    page.get_by_role("tab", name="Finish").click()
    box = page.locator("#saturation").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"], box["y"] + box["height"] / 2, steps=3)
    expect(page.locator("#after .whole")).to_have_attribute(
        "data-path", re.compile("saturation=0&")
    )
    expect(page.locator("#undo")).to_be_disabled()
    page.mouse.up()
    expect(page.locator("#undo")).to_be_enabled()
    assert np.ptp(editor.screen()[9:-9, 9:-9], axis=2).max() == 0


def test_the_exact_and_protect_brushes_and_two_quick_rubs(editor):
    plain = editor.screen()
    editor.color("#00a000")
    editor.draw("Exact", (330, 30), (330, 130))
    editor.draw("Protect", FACE)
    editor.draw("Eraser", (330, 40))
    editor.draw("Eraser", (330, 120))
    picture = editor.screen()
    assert looks(picture, (330, 80), "green", 2) and gap(picture[:, 365:], plain[:, 365:]) == 0
    assert not any(looks(picture, (330, y), "green", 1) for y in (40, 120))
    assert np.ptp(color_at(picture, FACE, 1)) < 5 < np.ptp(color_at(plain, FACE, 1))
    editor.draw("Exact", FACE)
    expect(editor.page.get_by_role("alert")).to_contain_text("protected")
    before, left = editor.screen(), editor.photo_box()["x"]
    editor.draw("Move", (330, 80), (360, 80))
    assert editor.photo_box()["x"] > left + 20 and gap(editor.screen(), before) < 3


def test_words_and_a_reference_are_rows_with_their_notes(editor, truth):
    page, plain = editor.page, editor.screen()
    editor.send_file("drop", truth, "aside")
    expect(page.get_by_alt_text("Reference")).to_be_visible()
    assert gap(editor.screen(), truth) < gap(plain, truth)
    page.get_by_label("Words", exact=True).fill("a green suit and purple giraffes")
    editor.press("Apply")
    expect(page.locator("#notes")).to_contain_text("found no giraffes")
    assert looks(editor.screen(), SUIT, "green")
    expect(editor.row("Reference")).to_contain_text("overrides the reference")
    editor.press("suit")
    editor.row("suit").get_by_label("colour or words").fill("purple")
    page.keyboard.press("Enter")
    assert looks(editor.screen(), SUIT, "purple")
    page.get_by_label("Show suit").uncheck()
    page.get_by_label("Show Reference").uncheck()
    assert gap(editor.screen(), plain) == 0


def test_droppers_suggestions_and_palettes(editor, tab, gray):
    page, code = editor.page, editor.page.get_by_label("Hex colour")
    editor.draw("Dropper", FACE)
    expect(code).not_to_have_value("#8a2f2a")
    assert looks(Image.new("RGB", (1, 1), code.input_value()), (0, 0), "orange", 0)
    page.mouse.move(*editor.place(SUIT))
    suggestion = page.locator("#suggestions button").nth(1)
    suggestion.click()
    expect(code).to_have_value(suggestion.get_attribute("title"))
    page.set_input_files("#reference-file", upload(np.full((80, 80, 3), (0, 128, 128), np.uint8)))
    page.get_by_alt_text("Reference").click()
    expect(code).to_have_value(re.compile("#0.(7f|8.)(7f|8.)"))

    editor.color("123456")
    menu, name = page.get_by_label("Palette", exact=True), page.get_by_label("Name the new palette")
    menu.select_option("New palette…")
    for refused in (" ", "Cloth"):
        name.fill(refused)
        editor.press("Create")
        assert name.evaluate("field => field.validationMessage")
    name.fill("<i>Uniforms")
    editor.press("Create")
    expect(page.locator("#palette button").first).to_have_attribute("title", "#123456")
    later = tab().open(gray).page
    expect(later.locator("#palette button").first).to_have_attribute("title", "#123456")
    menu.select_option("Cloth")
    menu.select_option("Delete this palette…")
    editor.press("Delete")
    expect(menu).not_to_contain_text("Cloth")
    menu.select_option("Restore the starters")
    expect(menu).to_contain_text("Cloth")
    page.get_by_label("Words", exact=True).fill("for this photo alone")
    editor.open(gray)
    expect(page.locator("#suggestions button")).to_have_count(0)
    expect(page.get_by_label("Words", exact=True)).to_be_empty()


@pytest.mark.parametrize(
    ("tool", "spots"),
    [("Box", [(30, 270), (200, 400)]), ("Lasso", [(30, 270), (200, 270), (200, 400), (30, 400)])],
)
def test_a_selection_is_trimmed_recoloured_and_rolled_again(editor, tool, spots):
    plain, field = editor.screen(), editor.page.get_by_label("Words for the selection")
    editor.color("#20a040")
    editor.draw(tool, *spots)
    editor.draw("Take", SUIT_ELSEWHERE)
    editor.settle()
    editor.press("Use this colour")
    green = editor.screen()
    assert looks(green, SUIT, "green") and gap(green[:150], plain[:150]) == 0
    assert not looks(green, SUIT_ELSEWHERE, "green", 1)
    editor.page.locator("#region-roll").click()
    rolled = editor.screen()
    assert gap(rolled, green) > 0.1 and gap(rolled[:150], plain[:150]) == 0
    field.fill("a purple suit")
    editor.press("Apply to the selection")
    expect(editor.row("suit")).to_be_visible()
    assert looks(editor.screen(), SUIT, "purple")
    field.press("Escape")
    expect(field).to_be_hidden()


def test_a_persons_hair_is_one_click_and_her_look_can_be_saved(editor):
    page, plain = editor.page, editor.screen()
    editor.color("#20a040")
    page.get_by_role("tab", name="Things").click()
    editor.press("hair")
    green = editor.screen()
    assert looks(green, HAIR, "green") and gap(green[280:], plain[280:]) == 0
    menu = page.locator("#things select").first
    menu.select_option("save person")
    page.get_by_label("Name this look").fill("Eileen")
    editor.press("Save")
    editor.press("Undo")
    menu.select_option("apply Eileen")
    assert looks(editor.screen(), HAIR, "green")


def test_a_slow_download_and_its_failure_lose_no_click(tab, gray, monkeypatch, tmp_path):
    gate, model = threading.Event(), Pretrained("test/segmenter", "0" * 40, 1, {"weights": ""})

    def broken_download(*arguments, **options):
        (model.home / "blobs").mkdir(parents=True)
        (model.home / "blobs" / "weights.incomplete").write_bytes(bytes(400_000))
        gate.wait(120)
        raise ConnectionError("the line went dead")

    monkeypatch.setattr(Pretrained, "home", tmp_path)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", broken_download)
    monkeypatch.setattr(Outliner, "prepare", lambda outliner: model.folder())
    editor = tab().open(gray)
    status = editor.page.locator("#loading")
    editor.color("#9030a0")
    editor.draw("Colour", SUIT)
    expect(status).to_contain_text("Downloading a model")
    expect(status.locator("progress")).to_have_js_property("value", 0.4)
    editor.draw("Exact", WALL)
    expect(editor.row("Exact paint")).to_be_visible()
    gate.set()
    expect(status).to_contain_text(re.compile("could not download.*went dead.*1 edit is waiting"))
    monkeypatch.undo()
    editor.press("Try again")
    assert looks(editor.screen(), SUIT_ELSEWHERE, "purple")


def test_an_iris_in_a_large_portrait(tab, gray):
    editor, iris = tab().open(np.array(Image.fromarray(gray).resize((4000, 4000)))), (203, 101)
    editor.page.mouse.move(*editor.place(iris))
    editor.page.mouse.wheel(0, -1800)
    expect(editor.page.locator("#stage")).to_have_class("pixels")
    editor.page.get_by_label("Brush size").fill("100")
    editor.color("#1050ff")
    editor.draw("Exact", iris)
    expect(editor.page.locator("#after .detail")).to_be_visible()
    assert looks(editor.screen(iris), (1, 1), "blue", 1)
    exported = np.array(Image.open(editor.download("#export", "[data-format=tif]").path()))
    assert exported.shape == (4000, 4000, 3) and looks(exported, (1590, 793), "blue", 1)
    assert not looks(exported, (1590, 812), "blue", 1)


def test_compare_adjust_and_export(tab, gray):
    editor = tab().open(gray, "Mr. Smith 1920")
    page = editor.page
    page.get_by_role("tab", name="Finish").click()
    for slider, value in (("Saturation", "1.5"), ("Warmth", "0.3"), ("Boldness", "1")):
        page.get_by_label(slider).fill(value)
    preview = editor.screen()
    download = editor.download("#export", "[data-format=png]")
    assert download.suggested_filename == "Mr. Smith 1920-color.png"
    assert gap(color_at(Image.open(download.path()), SUIT, 20), color_at(preview, SUIT, 20)) < 1
    assert editor.download("#export", "[data-format=psd]").path().read_bytes().startswith(b"8BPS")
    editor.press("Compare")
    expect(page.locator("#before .whole")).to_have_attribute("data-path", re.compile("original"))
    halves = editor.screen()
    assert (
        np.ptp(halves[:, :240], axis=2).max() == 0 and gap(halves[:, 270:], preview[:, 270:]) == 0
    )
    editor.draw("Exact", (256, 30), (100, 30))  # the line, far from its knob
    assert gap(editor.screen()[:, 110:], preview[:, 110:]) == 0
    expect(page.locator("#layers > li")).to_have_count(0)


def test_keyboard_touch_and_narrow_screens(editor):
    page = editor.page
    page.set_viewport_size({"width": 380, "height": 800})
    expect(page.locator("#export")).to_be_in_viewport(ratio=1)
    page.set_viewport_size({"width": 768, "height": 1024})
    page.wait_for_timeout(300)
    assert page.evaluate("() => document.documentElement.scrollWidth") == 768
    page.locator("#stage").focus()
    page.keyboard.press("8")
    page.touchscreen.tap(*editor.place(SUIT))
    assert looks(editor.screen(), SUIT, "purple")
    page.mouse.move(*editor.place((330, 30)))
    page.keyboard.press("h")
    page.keyboard.type("20a040\n")
    expect(page.locator("#cursor")).not_to_have_attribute("r", "0")
    left = editor.photo_box()["x"]
    page.keyboard.down(" ")
    page.mouse.down()
    page.mouse.move(*editor.place((350, 30)))
    page.mouse.up()
    page.keyboard.up(" ")
    assert editor.photo_box()["x"] > left + 10
    page.mouse.move(*editor.place((330, 30)))
    for key in ("x", "Shift+Enter", "ArrowDown", "ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    assert looks(editor.screen(), WALL, "green", 1)
    for _ in range(12):
        page.keyboard.press("ArrowUp")
    expect(page.locator("#cursor")).to_have_attribute("cy", "4")
    cyrillic = {"key": "\u044f", "code": "KeyZ", "ctrlKey": True, "bubbles": True}
    page.get_by_label("Words", exact=True).dispatch_event("keydown", cyrillic)
    assert not looks(editor.screen(), WALL, "green", 1)


def test_a_resting_palm_does_not_disturb_a_pen(editor):
    device, left = editor.page.context.new_cdp_session(editor.page), editor.photo_box()["x"]

    def pen(kind, spot):
        place = dict(zip("xy", editor.place(spot), strict=True))
        button = {"button": "left", "clickCount": 1, "pointerType": "pen"}
        device.send("Input.dispatchMouseEvent", {"type": f"mouse{kind}", **place, **button})

    def palm(kind, *spots):
        points = [dict(zip("xy", editor.place(spot), strict=True)) for spot in spots]
        device.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})

    editor.color("#20a040")
    editor.press("Exact")
    palm("Start", (420, 300))
    pen("Pressed", (330, 30))
    palm("Move", (440, 330))
    pen("Moved", (330, 120))
    pen("Released", (330, 120))
    palm("End")
    assert looks(editor.screen(), WALL, "green", 1) and editor.photo_box()["x"] == left
    expect(editor.page.locator("#layers > li")).to_have_count(1)


def test_a_slow_old_picture_never_replaces_a_newer_one(editor):
    held = []
    editor.page.route(
        "**/picture?revision=*", lambda route: held.append((route, route.fetch())), times=1
    )
    editor.color("#20a040")
    editor.draw("Colour", SUIT)
    while not held:
        editor.page.wait_for_timeout(50)
    editor.press("Undo")
    newer = editor.screen()
    held[0][0].fulfill(response=held[0][1])
    editor.page.wait_for_timeout(300)
    assert gap(editor.screen(), newer) == 0 and not looks(newer, SUIT, "green")


def test_work_survives_a_reload_and_a_killed_server_and_the_tab_goes_on(
    tab, gray, tmp_path, remembering
):
    Image.fromarray(gray).save(tmp_path / "mine.png")
    with serving(tmp_path / "work", tmp_path / "mine.png", "--port", 0) as address:
        editor = tab(address)
        editor.color("#20a040")
        editor.settle()
        editor.draw("Exact", SUIT)
        green = editor.screen()
        editor.page.reload()
        assert looks(green, SUIT, "green", 1) and gap(editor.screen(), green) == 0
        editor.download("#save").save_as(tmp_path / "saved.photochrom")
    port = int(re.search(r":(\d+)/", address)[1])
    with hosting(create_app(Store(remembering, tmp_path / "work")), port):
        editor.draw("Exact", WALL)
        assert looks(editor.screen(), WALL, "red", 1)
        editor.page.get_by_label("Photochrom: start page").click()
        editor.page.get_by_role("link", name="mine.png").click()
        assert looks(editor.screen(), WALL, "red", 1)
        editor.page.set_input_files("#file", tmp_path / "saved.photochrom")
        expect(editor.page.locator("#layers > li")).to_have_count(1)
        assert gap(editor.screen(), green) == 0
