"""Fixtures that serve the editor, and drive it in Chromium as a user does."""

import base64
import io
import itertools
import re
import shutil
import threading
from contextlib import contextmanager

import numpy as np
import pytest
import uvicorn
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from photochrom.editor.app import create_app
from photochrom.editor.server import listen
from photochrom.editor.store import Store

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
expect.set_options(timeout=60_000)
NUMBERS = itertools.count()


@contextmanager
def hosting(app, port=0):
    """Serves an app in this process, and yields its address."""
    server = uvicorn.Server(uvicorn.Config(app, log_level="error"))
    with listen("127.0.0.1", port) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        server.should_exit = server.force_exit = True
        thread.join()


@pytest.fixture(scope="module")
def address(tmp_path_factory, remembering):
    with hosting(create_app(Store(remembering, tmp_path_factory.mktemp("work")))) as address:
        yield address


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("no Chromium on PATH, so pages are not tested")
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
        expect(self.page.locator("#live .wet")).to_have_count(0)
        expect(self.page.locator("#busy")).to_be_hidden()
        address, _, key = self.page.url.partition("#")
        revision = self.page.request.get(f"{address}api/photos/{key}").json()["revision"]
        for image in self.page.locator("#after img:visible").all():
            expect(image).to_have_attribute("data-path", re.compile(revision))

    def open(self, array, name=None):
        name = name or f"photo-{next(NUMBERS)}.png"  # the same file again would have its old work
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

    def row(self, name):
        return self.page.locator("#layers > li", has=self.page.locator(".name", has_text=name))

    def draw(self, tool, *spots):
        self.press(tool)
        self.page.mouse.move(*self.place(spots[0]))
        self.page.mouse.down()
        for spot in spots[1:]:
            self.page.mouse.move(*self.place(spot), steps=4)
        self.page.mouse.up()

    def screen(self, spot=None):
        self.settle()
        hidden = "#overlay, #tip, .floating, #statuses, #errors, #divider { visibility: hidden }"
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
