"""The editor in Chromium, as a user drives it. Colours are read from the screen."""

import base64
import io
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from seeing import FACE, HAIR, SUIT, SUIT_ELSEWHERE, WALL, color_at, gap, looks

CHROMIUM = (
    shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
)
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
pytestmark = pytest.mark.skipif(
    not CHROMIUM, reason="no Chromium on PATH, so the editor's page is not tested"
)
expect.set_options(timeout=30_000)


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


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("work"), "--port", 0) as address:
        yield address


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


def upload(array, name="photo.png"):
    file = io.BytesIO()
    Image.fromarray(array).save(file, "PNG", compress_level=1)
    return {"name": name, "mimeType": "image/png", "buffer": file.getvalue()}


class Editor:
    """Spots are given on the 512-pixel astronaut, whatever the photo's size or the zoom."""

    def __init__(self, context, address):
        self.page, self.problems = context.new_page(), []
        self.page.on("pageerror", self.problems.append)
        self.page.on(
            "request",
            lambda r: (
                r.url.startswith(("http://127.0.0.1", "blob:")) or self.problems.append(r.url)
            ),
        )
        self.page.goto(address)

    def settle(self):
        """Until the stage shows the server's latest revision."""
        expect(self.page.locator("#after .whole")).to_be_visible()
        expect(self.page.locator("#busy")).to_be_hidden()
        address, _, key = self.page.url.partition("#")
        revision = self.page.request.get(f"{address}api/photos/{key}").json()["revision"]
        for image in self.page.locator("#after img:visible").all():
            expect(image).to_have_attribute("data-path", re.compile(revision))

    def open(self, array, name="photo.png"):
        self.page.set_input_files("#file", upload(array, name))
        expect(self.page.locator("#name")).to_have_text(name)
        self.settle()
        return self

    def photo_box(self):
        """Read in one step, since a new preview may replace the image at any moment."""
        return self.page.evaluate(
            "() => document.querySelector('#after .whole').getBoundingClientRect().toJSON()"
        )

    def place(self, spot):
        box = self.photo_box()
        return box["x"] + (spot[0] + 0.5) * box["width"] / 512, box["y"] + (spot[1] + 0.5) * box[
            "height"
        ] / 512

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).locator("visible=true").first.click()

    def color(self, code):
        self.page.get_by_label("Hex colour").fill(code)
        self.page.get_by_label("Hex colour").press("Enter")

    def draw(self, tool, *spots):
        self.press(tool)
        self.page.mouse.move(*self.place(spots[0]))
        self.page.mouse.down()
        for spot in spots[1:]:
            self.page.mouse.move(*self.place(spot), steps=4)
        self.page.mouse.up()

    def screen(self, spot=None):
        self.settle()
        hidden = "#overlay, #flags, #tip, .floating, #busy, #divider { visibility: hidden }"
        box = self.photo_box()
        if spot:
            x, y = self.place(spot)
            box = {"x": x - 1, "y": y - 1, "width": 3, "height": 3}
        self.page.evaluate(
            "css => { const s = new CSSStyleSheet(); s.replaceSync(css);"
            "document.adoptedStyleSheets = [s] }",
            hidden,
        )
        image = Image.open(
            io.BytesIO(
                self.page.screenshot(clip={key: box[key] for key in ("x", "y", "width", "height")})
            )
        ).convert("RGB")
        self.page.evaluate("() => { document.adoptedStyleSheets = [] }")
        return np.array(image if spot else image.resize((512, 512), Image.Resampling.BOX))

    def download(self, *buttons):
        with self.page.expect_download() as caught:
            for button in buttons:
                self.page.locator(button).click()
        return caught.value

    def send_file(self, event, array, target="body"):
        script = """([event, data, target]) => {
          const files = new DataTransfer();
          const bytes = Uint8Array.from(atob(data), (c) => c.charCodeAt(0));
          files.items.add(new File([bytes], event + ".png"));
          const options = { bubbles: true, dataTransfer: files, clipboardData: files };
          const Kind = event === "drop" ? DragEvent : ClipboardEvent;
          document.querySelector(target).dispatchEvent(new Kind(event, options));
        }"""
        self.page.evaluate(
            script, [event, base64.b64encode(upload(array)["buffer"]).decode(), target]
        )


@pytest.fixture
def tab(browser, address):
    context, editors = (
        browser.new_context(viewport={"width": 1280, "height": 860}, has_touch=True),
        [],
    )

    def new(at=address):
        editors.append(Editor(context, at))
        return editors[-1]

    yield new
    context.close()
    assert not [problem for editor in editors for problem in editor.problems]


@pytest.fixture
def editor(tab, gray):
    return tab().open(gray)


def test_the_sample_opens_in_colour_with_variants_and_more(tab):
    editor = tab()
    editor.press("Try this sample")
    best = editor.screen()
    assert looks(best, FACE, "orange")
    expect(editor.page.locator("#variants button")).to_have_count(4)
    editor.press("More")
    editor.press("Variant 7")
    assert gap(editor.screen(), best) > 1


def test_dropping_pasting_and_bad_files(tab, gray, truth):
    editor = tab()
    editor.send_file("drop", gray)
    expect(editor.page.locator("#name")).to_have_text("drop.png")
    editor.send_file("paste", truth)
    expect(editor.page.locator("#name")).to_have_text("paste.png")
    assert gap(editor.screen(), truth) < 4  # a colour photo opens as it is
    editor.page.set_input_files(
        "#file", {"name": "a.jpg", "mimeType": "image/jpeg", "buffer": b"words"}
    )
    expect(editor.page.get_by_role("alert")).to_contain_text("Not a picture")
    editor.open(gray, "<img src=x>.png")


def test_hints_are_painted_moved_erased_deleted_and_undone(editor):
    page, plain = editor.page, editor.screen()
    editor.color("#2040c0")
    editor.draw("Colour", SUIT, (120, 340))
    blue = editor.screen()
    assert looks(blue, SUIT_ELSEWHERE, "blue") and gap(blue[:150, 100:], plain[:150, 100:]) == 0
    page.keyboard.press("Control+z")
    assert gap(editor.screen(), plain) == 0
    page.keyboard.press("Control+Shift+z")
    assert gap(editor.screen(), blue) == 0
    editor.draw("Eraser", (160, 327), (110, 343))
    assert gap(editor.screen(), plain) == 0

    editor.draw("Colour", SUIT)
    editor.settle()
    editor.draw("Move", SUIT, HAIR)
    moved = editor.screen()
    assert looks(moved, HAIR, "blue") and gap(moved[300:], plain[300:]) == 0
    page.keyboard.press("Delete")
    assert gap(editor.screen(), plain) == 0


def test_the_exact_and_protect_brushes(editor):
    plain = editor.screen()
    editor.color("#00a000")
    editor.draw("Exact", WALL, (330, 120))
    editor.draw("Protect", FACE)
    picture = editor.screen()
    assert looks(picture, WALL, "green", 2) and gap(picture[:, 355:], plain[:, 355:]) == 0
    assert np.ptp(color_at(picture, FACE, 1)) < 3 < np.ptp(color_at(plain, FACE, 1))


def test_words_and_a_reference_show_their_points_notes_and_switches(editor, truth):
    page, plain = editor.page, editor.screen()
    editor.send_file("drop", truth, "#reference-zone")
    expect(page.locator(".point.reference").first).to_be_attached()
    assert gap(editor.screen(), truth) < gap(plain, truth)
    page.get_by_label("Words", exact=True).fill("a green suit and a purple giraffe")
    editor.press("Apply")
    assert looks(editor.screen(), SUIT, "green") and page.locator(".point.text").count() > 5
    expect(page.locator("#flags")).to_contain_text("no giraffe was found")
    expect(page.locator(".flag:not(.loose)")).to_contain_text("overrides the reference")
    page.get_by_label("Use the words").uncheck()
    assert looks(editor.screen(), SUIT, "orange")
    page.get_by_label("Use the reference").uncheck()
    assert gap(editor.screen(), plain) == 0


def test_droppers_suggestions_and_palettes(editor, tab, gray):
    page, code = editor.page, editor.page.get_by_label("Hex colour")
    editor.draw("Dropper", FACE)
    assert looks(Image.new("RGB", (1, 1), code.input_value()), (0, 0), "orange", 0)
    page.mouse.move(*editor.place(SUIT))
    suggestion = page.locator("#suggestions button").nth(1)
    suggestion.click()
    expect(code).to_have_value(suggestion.get_attribute("title"))
    page.set_input_files("#reference-file", upload(np.full((80, 80, 3), (0, 128, 128), np.uint8)))
    page.get_by_alt_text("Reference").click()
    expect(code).to_have_value(re.compile("#0.(7f|8.)(7f|8.)"))

    editor.color("123456")
    editor.press("New palette")
    page.get_by_label("Name the new palette").fill("<i>Uniforms")
    editor.press("Create")
    expect(page.locator("#palette button").first).to_have_attribute("title", "#123456")
    later = tab().open(gray[:99, :99]).page
    later.get_by_label("Palette", exact=True).select_option("<i>Uniforms")
    expect(later.locator("#palette button").first).to_have_attribute("title", "#123456")


@pytest.mark.parametrize(
    ("tool", "spots"),
    [
        ("Box", [(30, 270), (200, 400)]),
        ("Lasso", [(30, 270), (200, 270), (200, 400), (30, 400)]),
        ("Object", [SUIT]),
    ],
)
def test_a_selection_is_recoloured_and_rolled_again(editor, tool, spots):
    plain = editor.screen()
    editor.color("#20a040")
    editor.draw(tool, *spots)
    editor.press("Use this colour")
    green = editor.screen()
    assert looks(green, SUIT, "green") and gap(green[:120], plain[:120]) == 0
    editor.press("Re-roll")
    rolled = editor.screen()
    assert gap(rolled, green) > 0.1 and gap(rolled[:120], plain[:120]) == 0
    editor.page.get_by_label("Words for the selection").fill("a blue suit")
    editor.page.keyboard.press("Enter")
    assert looks(editor.screen(), SUIT, "blue")


def test_a_found_thing_is_described(editor):
    plain = editor.screen()
    editor.press("Things")
    expect(editor.page.locator("#overlay text", has_text="face").first).to_be_visible()
    editor.draw("Things", FACE)
    editor.page.get_by_label("Words for the selection").fill("green")
    editor.page.keyboard.press("Enter")
    green = editor.screen()
    assert looks(green, FACE, "green") and gap(green[280:], plain[280:]) == 0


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


def test_compare_adjust_and_export(editor, gray):
    page = editor.page
    page.get_by_label("Saturation").fill("1.5")
    page.get_by_label("Warmth").fill("0.3")
    preview = editor.screen()
    download = editor.download("#export", "[data-format=png]")
    assert download.suggested_filename == "photo-color.png"
    assert gap(color_at(Image.open(download.path()), SUIT, 20), color_at(preview, SUIT, 20)) < 1
    assert editor.download("#export", "[data-format=psd]").path().read_bytes().startswith(b"8BPS")
    editor.press("Compare")
    expect(page.locator("#before .whole")).to_have_attribute("data-path", re.compile("original"))
    halves = editor.screen()
    assert (
        np.ptp(halves[:, :240], axis=2).max() == 0 and gap(halves[:, 270:], preview[:, 270:]) == 0
    )
    page.get_by_label("Before and after").fill("0")
    assert gap(editor.screen(), preview) == 0


def test_keyboard_and_touch_on_a_tablet(editor):
    page = editor.page
    page.set_viewport_size({"width": 768, "height": 1024})
    page.wait_for_timeout(300)
    assert page.evaluate("() => document.documentElement.scrollWidth") == 768
    editor.color("#2040c0")
    page.touchscreen.tap(*editor.place(SUIT))
    assert looks(editor.screen(), SUIT, "blue")
    page.mouse.move(*editor.place((330, 30)))
    page.locator("#stage").focus()
    for key in ("x", "Shift+Enter", "ArrowDown", "ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    assert looks(editor.screen(), WALL, "blue", 1)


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


def test_two_tabs_keep_their_own_work(editor, tab, gray):
    other = tab().open(gray)
    plain = other.screen()
    editor.color("#20a040")
    editor.draw("Colour", SUIT)
    assert looks(editor.screen(), SUIT, "green") and gap(other.screen(), plain) == 0


def test_work_survives_a_reload_a_project_file_and_a_killed_server(tab, gray, tmp_path):
    Image.fromarray(gray).save(tmp_path / "mine.png")
    with serving(tmp_path / "work", tmp_path / "mine.png", "--port", 0) as address:
        editor = tab(address)
        editor.color("#20a040")
        editor.settle()
        editor.draw("Colour", SUIT)
        green = editor.screen()
        editor.page.reload()
        assert looks(green, SUIT, "green") and gap(editor.screen(), green) == 0
        editor.download("#save").save_as(tmp_path / "saved.photochrom")
        editor.page.close()
    with serving(tmp_path / "work", "--port", 0) as address:
        editor = tab(address)
        editor.page.get_by_role("link", name="mine.png").click()
        assert gap(editor.screen(), green) == 0
        fresh = tab(address)
        fresh.page.set_input_files("#file", tmp_path / "saved.photochrom")
        assert gap(fresh.screen(), green) == 0
