"""The review's page in Chromium, as an archivist drives it."""

from pathlib import Path

import numpy as np
import pytest
from batches import contents, run_quickly, scan
from browsing import browser, hosting  # noqa: F401
from playwright.sync_api import expect
from test_review import RUN, app_for, outputs

from photochrom.photo.reading import read_photo

NAME = "<img src=x onerror=alert(1)>"


@pytest.fixture
def run(monkeypatch, tmp_path, capsys):
    return run_quickly(monkeypatch, tmp_path, capsys)


@pytest.fixture
def opened(browser, colorizer, tmp_path, request):  # noqa: F811
    def start():
        serving = hosting(app_for("out", colorizer, tmp_path / "data"))
        address, page, problems = serving.__enter__(), browser.new_page(), []
        page.on("pageerror", problems.append)
        request.addfinalizer(lambda: (page.close(), serving.__exit__(None, None, None)))
        page.goto(f"{address}#order=name")
        return page, problems

    return start


def count(page, name):
    return expect(page.locator(f"#filters [value={name}] small"))


def test_deciding_by_keys_in_a_long_grid(run, opened):
    scan(*(f"in/{number}.png" for number in range(1, 80)), f"in/z{NAME}.png")
    run(*RUN, "--variants", 2)
    before = outputs()
    page, problems = opened()
    expect(page.locator("#title")).to_have_text("1")
    for key in ("a", "s", "2", "a"):
        page.keyboard.press(key)
    count(page, "undecided").to_have_text("77")
    assert before.keys() - outputs().keys() == {"1-2.png", "2-1.png", "2-2.png", "3-1.png"}
    page.keyboard.press("End")
    expect(page.locator("#title")).to_have_text(f"z{NAME}")
    assert page.locator(".tile").count() < 50
    page.keyboard.press("Control+z")
    expect(page.locator("#title")).to_have_text("3")
    count(page, "approved").to_have_text("1")

    page.get_by_label("Search names and notes").fill("7")
    expect(page.locator("#place")).to_have_text("1 of 17")
    page.get_by_text("Approve the rest of these").click()
    page.locator("#ask .primary").click()
    count(page, "approved").to_have_text("18")
    page.get_by_label("Search names and notes").fill("")
    page.get_by_role("button", name="Skipped").click()
    expect(page.locator("#place")).to_have_text("1 of 1")
    expect(page.locator("#title")).to_have_text("2")
    page.keyboard.press("r")
    count(page, "skipped").to_have_text("0")
    assert outputs()["2-2.png"] == before["2-2.png"] and not problems


def test_a_drawn_variant_and_a_fix_in_the_editor(run, opened):
    scan("in/a.png", "in/b.png", "in/c.png")
    run(*RUN)
    before = contents("out")
    page, problems = opened()
    expect(page.locator("#title")).to_have_text("a")
    page.keyboard.press("2")
    expect(page.get_by_label("Variant 2")).to_have_attribute("aria-pressed", "true")
    page.keyboard.press("a")
    count(page, "fixed").to_have_text("1")

    page.route("**/api/photos/*/prepare/*", lambda route: route.abort())  # no outlines are needed
    page.keyboard.press("f")
    expect(page.locator("#after .whole")).to_be_visible()
    page.get_by_role("tab", name="Finish").click()
    page.locator("#saturation").fill("0")
    page.get_by_text("Save to the batch").click()
    count(page, "fixed").to_have_text("2")
    expect(page.locator("#title")).to_have_text("c")
    assert Path("out/a.png").read_bytes() != before["a.png"] and not problems
    assert np.ptp(read_photo("out/b.png").pixels, axis=2).max() <= 1
