"""The editor in Firefox, which Playwright drives only in a build of its own."""

import io
import shutil
import subprocess

import numpy as np
import pytest
from browsing import address  # noqa: F401
from PIL import Image
from remembering import remembering  # noqa: F401
from seeing import FACE, SUIT, WALL, is_skin, looks

from photochrom.editor.server import listen

marionette_driver = pytest.importorskip("marionette_driver")
FIREFOX = shutil.which("firefox") or shutil.which("firefox-esr")


@pytest.fixture
def firefox(tmp_path):
    if not FIREFOX:
        pytest.skip("no Firefox on PATH")
    with listen("127.0.0.1", 0) as free:
        port = free.getsockname()[1]
    (tmp_path / "user.js").write_text(f'user_pref("marionette.port", {port});')
    with subprocess.Popen(
        [FIREFOX, "--headless", "--marionette", "--profile", tmp_path]
    ) as process:
        try:
            browser = marionette_driver.marionette.Marionette("127.0.0.1", port=port)
            browser.raise_for_port(120)
            browser.start_session()
            browser.set_window_rect(width=1280, height=900)
            yield browser
        finally:
            process.terminate()


def test_a_click_and_a_stroke(firefox, address):  # noqa: F811
    def wait_until(condition):
        marionette_driver.Wait(firefox, 120).until(
            lambda _: firefox.execute_script(f"return {condition}")
        )

    def draw(keys, *spots):
        firefox.actions.sequence("key", "keys").send_keys(keys).perform()
        mouse = firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        for number, spot in enumerate(spots):
            x, y = np.multiply(spot, box["width"] / 512) + (box["x"], box["y"])  # noqa: RUF005
            mouse.pointer_move(int(x), int(y))
            if number == 0:
                mouse.pointer_down()
        mouse.pointer_up().perform()

    firefox.navigate(address)
    firefox.find_element("id", "sample").click()
    wait_until("document.querySelector('#after .whole').dataset.path")
    box = firefox.find_element("css selector", "#after .whole").rect
    draw("8", SUIT)
    draw("x1", (330, 30), (330, 120))
    wait_until(
        "document.querySelectorAll('#layers > li').length == 2 && !document.querySelector('.wet')"
    )
    shot = firefox.screenshot(
        firefox.find_element("css selector", "#after .whole"), format="binary"
    )
    picture = np.array(Image.open(io.BytesIO(shot)).resize((512, 512)))
    assert looks(picture, (120, 300), "purple") and looks(picture, WALL, "red", 1)
    assert is_skin(picture, FACE)
