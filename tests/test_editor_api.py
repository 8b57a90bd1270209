"""The editor's server."""

import errno
import gc
import io
import json
import mimetypes
import random
import shutil
import weakref
import zipfile
from pathlib import Path

import numpy as np
import pytest
from fastapi.testclient import TestClient
from PIL import Image
from psd_tools import PSDImage
from remembering import remembering  # noqa: F401
from seeing import (
    ABOVE_THE_SUIT,
    FACE,
    HAIR,
    SUIT,
    SUIT_ELSEWHERE,
    WALL,
    color_at,
    gap,
    is_skin,
    looks,
)

from photochrom.editor import document, store
from photochrom.editor.app import create_app
from photochrom.photo.photo import Photo
from photochrom.photo.resample import Box
from photochrom.photo.stamp import read_stamp

PURPLE, GREEN, RED = "#9030a0", "#20a040", "#c02020"
SUIT_BOX = [[[30, 270], [200, 270], [200, 400], [30, 400]]]


def png(array):
    file = io.BytesIO()
    Image.fromarray(array).save(file, "PNG", compress_level=1)
    return file.getvalue()


@pytest.fixture
def connect(remembering, tmp_path):  # noqa: F811
    def start(token=None):
        app = create_app(store.Store(remembering, tmp_path / "work"), token)
        return TestClient(app, "http://127.0.0.1:8765")

    return start


class Open:
    def __init__(self, client, data, name="a.png"):
        self.client = client
        self.id = client.post("/api/photos", params={"name": name}, content=data).json()["id"]
        self.path = f"/api/photos/{self.id}"

    @property
    def state(self):
        return self.client.get(self.path).json() | {"read_at": None}

    @property
    def rows(self):
        return self.state["layers"]

    def get(self, part, **query):
        return self.client.get(f"{self.path}/{part}", params=query)

    def send(self, do, revision=None, **command):
        change = {"revision": revision, "command": {"do": do, **command}}
        return self.client.post(f"{self.path}/changes", json=change)

    def do(self, do, **command):
        answer = self.send(do, **command)
        assert answer.status_code == 200, answer.text
        return self.pixels()

    def export(self, ending):
        return self.get(f"export/{ending}").content

    def pixels(self):
        return np.array(Image.open(io.BytesIO(self.export("tif"))))

    def picture(self, **query):
        return np.array(Image.open(io.BytesIO(self.get("picture", **query).content)))


@pytest.fixture
def opened(connect, gray):
    return Open(connect(), png(gray))


@pytest.fixture
def small(connect, gray):
    return Open(connect(), png(gray[::4, ::4].copy()))


def changed(first, second):
    return Box.around((first != second).any(-1))


def test_rows_keep_their_places_when_one_is_switched_off(opened):
    opened.do("words", text="blue eyes")
    opened.do("words", text="a green face")
    before = [row["id"] for row in opened.rows]
    assert len(before) == 2
    for layer in before:
        opened.do("layer", id=layer, on=False)
        assert [row["id"] for row in opened.rows] == before


def test_each_layer_is_switched_weakened_recoloured_and_deleted_alone(opened):
    plain = opened.pixels()
    first = opened.do("click", path=[SUIT], color=PURPLE)
    second = opened.do("click", path=[HAIR], color=GREEN)
    assert looks(first, SUIT_ELSEWHERE, "purple") and looks(second, HAIR, "green")
    assert np.array_equal(first[ABOVE_THE_SUIT], plain[ABOVE_THE_SUIT]) and np.array_equal(
        second[260:], first[260:]
    )
    hair, suit = opened.rows
    assert hair["name"].endswith("hair") and (hair["swatch"], suit["swatch"]) == (GREEN, PURPLE)

    assert gap(opened.do("layer", id=suit["id"], on=False)[260:], plain[260:]) == 0
    tried = opened.picture(layer=hair["id"], strength=0)
    assert gap(color_at(tried, HAIR), color_at(plain, HAIR)) < 2 and opened.rows[0]["strength"] == 1
    half = opened.do("layer", id=suit["id"], on=True, strength=0.5)
    assert gap(half[260:], first[260:] / 2 + plain[260:] / 2) < 0.5
    gray = opened.do("layer", id=suit["id"], strength=1, saturation=0)
    assert np.ptp(color_at(gray, SUIT)) < 1 and looks(gray, HAIR, "green")
    red = opened.do("layer", id=suit["id"], saturation=1, color=RED)
    assert looks(red, SUIT_ELSEWHERE, "red") and np.array_equal(
        red[ABOVE_THE_SUIT], second[ABOVE_THE_SUIT]
    )
    assert looks(opened.do("layer", id=suit["id"], text="yellow"), SUIT_ELSEWHERE, "yellow")
    assert (
        gap(opened.do("layer", id=suit["id"], reroll=True)[ABOVE_THE_SUIT], second[ABOVE_THE_SUIT])
        == 0
    )
    assert np.array_equal(opened.do("delete", id=suit["id"])[260:], plain[260:])


def test_a_second_click_on_a_thing_changes_its_row(opened, session, tmp_path):
    opened.do("click", path=[SUIT], color=PURPLE)
    assert looks(opened.do("click", path=[SUIT_ELSEWHERE], color=GREEN), SUIT, "green")
    assert [row["swatch"] for row in opened.rows] == [GREEN]
    key = opened.rows[0]["id"]
    opened.send("mask", id=key, path=[WALL], radius=12, adds=True)
    opened.send("mask", id=key, path=[SUIT], radius=40, adds=False)
    opened.send("layer", id=key, reroll=True)
    opened.send("erase", path=[SUIT_ELSEWHERE], radius=30)
    assert remade_exactly(opened, session, tmp_path)


def test_a_click_that_is_moved_to_another_thing_gives_back_the_row_that_it_took(opened):
    purple = opened.do("click", path=[SUIT], color=PURPLE)
    opened.do("click", path=[SUIT_ELSEWHERE], color=GREEN)
    moved = opened.do("layer", id=opened.rows[0]["id"], path=[HAIR])
    assert looks(moved, HAIR, "green") and np.array_equal(moved[260:], purple[260:])
    assert [row["swatch"] for row in opened.rows] == [GREEN, PURPLE]


def test_a_click_that_was_got_ready_is_the_same_and_changes_nothing_until_it_comes(opened):
    opened.get("object", x=SUIT[0], y=SUIT[1], color=PURPLE)
    assert not opened.rows
    ready = opened.do("click", path=[SUIT], color=PURPLE)
    opened.do("undo")
    opened.get("object", x=SUIT[0], y=SUIT[1], color=RED)
    assert np.array_equal(opened.do("click", path=[SUIT], color=PURPLE), ready)


def test_an_outline_is_stepped_and_brushed(opened):
    plain = opened.pixels()
    opened.do("click", path=[SUIT], color=PURPLE)
    key = opened.rows[0]["id"]
    hovered = opened.get("object", x=SUIT[0], y=SUIT[1], color=RED).json()
    assert np.allclose(
        *(np.vstack(s["polygons"]).min(0) for s in (hovered, opened.get(f"layers/{key}").json()))
    )
    while opened.send("layer", id=key, grow=1).status_code == 200:
        pass
    assert looks(opened.pixels(), HAIR, "purple")
    assert looks(opened.do("mask", id=key, path=[WALL], radius=12, adds=True), WALL, "purple")
    taken = opened.do("mask", id=key, path=[SUIT], radius=12, adds=False)
    assert gap(color_at(taken, SUIT), color_at(plain, SUIT)) == 0
    again = opened.do("layer", id=key, color=GREEN)
    assert looks(again, WALL, "green") and gap(color_at(again, SUIT), color_at(plain, SUIT)) == 0
    assert opened.get("layer", x=WALL[0], y=WALL[1]).json() == key


def test_the_eraser_takes_just_what_it_touches_and_keeps_the_order(opened):
    plain = opened.pixels()
    assert changed(plain, opened.do("paint", path=[[400, 30]], radius=2, color=RED)).size == (4, 4)
    assert gap(opened.do("erase", path=[[400, 30]], radius=9), plain) == 0 and not opened.rows
    opened.do("paint", path=[[300, 60], [360, 60]], radius=24, color=RED)
    before = opened.do("paint", path=[[330, 20], [330, 100]], radius=8, color=PURPLE)
    assert changed(before, after := opened.do("erase", path=[[279, 60]], radius=2)).size == (4, 4)
    assert looks(after, WALL, "purple")
    opened.do("click", path=[SUIT], color=GREEN)
    erased = opened.do("erase", path=[SUIT_ELSEWHERE], radius=10)
    assert gap(color_at(erased, SUIT_ELSEWHERE), color_at(plain, SUIT_ELSEWHERE)) == 0


def test_words_are_rows_that_yield_to_clicks_and_fills(opened):
    opened.do("words", text="a green suit, her hair is red, and a blue giraffe")
    assert [row["name"] for row in opened.rows] == ["woman's hair", "suit"]
    (note,) = opened.state["notes"]
    assert note["kind"] == "not-found"
    hair, suit = opened.rows
    assert looks(opened.do("layer", id=hair["id"], text="the woman's purple hair"), HAIR, "purple")

    opened.do("layer", id=suit["id"], on=False)
    opened.do("click", path=[SUIT, SUIT_ELSEWHERE], color=PURPLE)
    assert looks(opened.do("layer", id=suit["id"], on=True), SUIT_ELSEWHERE, "purple")
    assert [note["kind"] for row in opened.rows for note in row["notes"]] == ["conflict"]
    click = next(row for row in opened.rows if row["kind"] == "click")
    assert looks(opened.do("delete", id=click["id"]), SUIT_ELSEWHERE, "green")
    opened.do("region", area=SUIT_BOX, color=PURPLE)
    assert looks(opened.do("words", text="a red suit"), SUIT, "purple")


def remade_exactly(editor, session, folder):
    (folder / "out.png").write_bytes(editor.export("png"))
    return np.array_equal(session.remake(folder / "out.png").to_array(), editor.pixels())


def warmth(picture):
    return np.mean(picture[..., 0].astype(float) - picture[..., 2])


def test_words_without_one_plain_colour_go_through_mmc(opened, session, tmp_path):
    plain = opened.pixels()
    asked = (
        opened.client.get("/api/needs-detector", params={"text": t}) for t in ("dusk", "a car")
    )
    assert [answer.json() for answer in asked] == [False, True]
    assert warmth(opened.do("words", text="at sunset")) > warmth(plain) + 2
    (scene,) = opened.rows
    assert (scene["name"], scene["kind"]) == ("sunset", "scene")
    bolder = opened.do("adjust", boldness=0)
    assert gap(bolder, opened.do("undo")) > 1  # it follows the colours under it
    assert gap(opened.do("layer", id=scene["id"], on=False), plain) == 0
    opened.do("words", text="by lamplight")
    assert [row["name"] for row in opened.rows] == ["lamplight"]

    before = opened.do("click", path=[SUIT], color=PURPLE)
    after = opened.do("layer", id=opened.rows[0]["id"], text="a green and black suit")
    assert looks(after, SUIT_ELSEWHERE, "green")
    assert np.array_equal(after[ABOVE_THE_SUIT], before[ABOVE_THE_SUIT])
    assert opened.rows[0]["words"] == "green and black suit"
    assert remade_exactly(opened, session, tmp_path)


def test_a_click_is_moved_but_not_past_the_edge(opened):
    plain = opened.pixels()
    opened.do("click", path=[SUIT], color=GREEN)
    key = opened.rows[0]["id"]
    moved = opened.do("layer", id=key, path=[HAIR])
    assert looks(moved, HAIR, "green") and np.array_equal(moved[260:], plain[260:])
    assert [(row["id"], row["name"][-4:]) for row in opened.rows] == [(key, "hair")]
    before = opened.do("undo")
    assert gap(opened.do("layer", id=key, path=[[-30, 40]]), before) == 0
    assert opened.state["can_redo"]


def test_things_are_listed_with_parts_and_their_looks_are_worn_elsewhere(opened):
    assert opened.client.post(f"{opened.path}/prepare/detector").status_code == 204
    person = [one["is_person"] for one in opened.get("things").json()].index(True)
    assert {"hair", "skin"} <= {
        part["name"] for part in opened.get(f"things/{person}").json()["parts"]
    }
    assert opened.get("things/99").status_code == 400
    assert looks(opened.do("thing", thing=person, part="hair", color=GREEN), HAIR, "green")
    look = {"name": "<b>Anna", "thing": person}
    assert opened.client.post(f"{opened.path}/looks", json=look).status_code == 200
    assert "already" in opened.client.post(f"{opened.path}/looks", json=look).json()["error"]

    other = Open(
        opened.client,
        (opened.client.app.state.store.root / opened.id / "photo").read_bytes(),
        "b.png",
    )
    worn = other.do("look", thing=person, name="<b>Anna")
    assert looks(worn, HAIR, "green") and is_skin(worn, FACE)
    opened.client.delete("/api/looks", params={"name": "<b>anna"})
    assert opened.client.get("/api/looks").json() == []


@pytest.fixture
def worked(opened, truth):
    opened.client.post(f"{opened.path}/references", content=png(truth))
    opened.send("words", text="green hair")
    opened.send("click", path=[SUIT], color=PURPLE)
    opened.send("paint", path=[WALL], radius=9, color=RED)
    opened.send("paint", path=[[400, 400]], radius=30)
    opened.send("erase", path=[[100, 300], [120, 340]], radius=6)
    opened.send("adjust", saturation=1.2, warmth=0.1, boldness=0.7)
    opened.client.post(f"{opened.path}/variants")
    opened.send("variant", number=6)
    opened.send("region", area=[[[380, 20], [500, 20], [500, 200]]])
    assert len(opened.rows) == 6
    return opened


def test_the_work_is_whole_in_a_project_a_psd_and_the_metadata(
    worked, connect, run, session, tmp_path
):
    pixels, state = worked.pixels(), worked.state
    (tmp_path / "a.photochrom").write_bytes(saved := worked.export("photochrom"))
    (tmp_path / "a.png").write_bytes(worked.export("png"))
    names = [layer.name for layer in PSDImage.open(io.BytesIO(worked.export("psd")))]
    assert names == [
        "Original",
        "Automatic colour",
        *(row["name"] for row in state["layers"][::-1]),
    ]
    settings = json.loads(read_stamp(io.BytesIO(worked.export("jpg")))["Settings"])
    assert (settings["variant"], settings["strokes"], settings["boldness"]) == (6, True, 0.7)
    reference = worked.get(f"references/{state['layers'][-1]['references'][0]}").content
    again = session.remake(tmp_path / "a.png", Image.open(io.BytesIO(reference)))
    assert gap(again.to_array(), pixels) == 0

    assert Open(worked.client, saved).id == worked.id
    worked.client.delete(worked.path)
    reopened = Open(connect(), saved)
    assert reopened.state == state | {"id": reopened.id, "can_undo": False}
    assert np.array_equal(reopened.pixels(), pixels)
    assert run("export", tmp_path / "a.photochrom")[0] == 0
    assert np.array_equal(Image.open(tmp_path / "a-color.png"), pixels)


def test_a_format_1_project_is_edited_further(connect):
    stored = Path(__file__).parent / "stored"
    old = Open(connect(), (stored / "format-1.photochrom").read_bytes())
    assert gap(before := old.pixels(), Image.open(stored / "format-1.png")) < 0.1
    click = next(row for row in old.rows if row["name"] == "Click")
    after = old.do("layer", id=click["id"], color=GREEN)
    assert looks(after, (37, 82), "green", 1) and np.array_equal(after[:50], before[:50])


@pytest.mark.parametrize("seed", [0, 1])
def test_after_any_edits_undos_failures_and_restarts_the_state_is_what_is_on_disk(
    small, connect, monkeypatch, seed, gray, tmp_path
):
    chance, may_treat = random.Random(seed), seed == 0

    def spots(count):
        return [[chance.uniform(-9, 137), chance.uniform(-9, 137)] for _ in range(count)]

    def command():
        color = chance.choice([RED, PURPLE])
        stroke = {"path": spots(chance.randint(1, 3)), "radius": chance.uniform(0, 20)}
        layer = {"id": chance.choice([row["id"] for row in small.rows] or ["none"])}
        return chance.choice(
            [
                {"do": "click", "path": stroke["path"], "color": color},
                {"do": "paint", **stroke, "color": chance.choice([color, None])},
                {"do": "region", "area": [spots(4)], "color": color},
                {"do": "erase", **stroke},
                {"do": "mask", **layer, **stroke, "adds": chance.random() < 0.5},
                {"do": "layer", **layer, "on": chance.random() < 0.5, "strength": chance.random()},
                {"do": "layer", **layer, "path": spots(1)},
                {"do": "layer", **layer, "color": GREEN, "saturation": chance.uniform(0, 2)},
                {"do": "delete", **layer},
                {"do": "treat", "levels": may_treat and chance.random() < 0.7},
                {"do": "adjust", "saturation": chance.uniform(0, 2)},
                {"do": "variant", "number": chance.randint(0, 2)},
                {"do": "undo"},
                {"do": "undo"},
                {"do": "redo"},
            ]
        )

    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    def seen(editor):
        state = editor.state | {"can_undo": None, "can_redo": None}
        return state, editor.get("picture", box="0,0,128,128").content

    for spot, color in ((SUIT, PURPLE), (HAIR, RED), (WALL, GREEN)):
        small.send("click", path=[[spot[0] // 4, spot[1] // 4]], color=color)
    small.client = connect()
    past = [seen(small)]
    for _ in range(30):
        before, order, fails = seen(small), command(), chance.random() < 0.15
        with monkeypatch.context() as patch:
            if fails:
                patch.setattr("os.fsync", full)
            status = small.send(**order).status_code
        past.append(now := seen(small))
        assert status in (200, 400) and (now == before or (status == 200 and not fails))
        assert order["do"] not in ("undo", "redo") or now in past[:-1]
        running, small.client = small.client, connect()
        assert seen(small) == now
        small.client = running if chance.random() < 0.8 else small.client
    if not may_treat:  # a layer remembers nothing of the treatment that it was made under
        session = small.client.app.state.store.colorizer.open(Photo(gray[::4, ::4].copy()))
        assert small.rows and remade_exactly(small, session, tmp_path)


def test_a_photo_that_is_closed_leaves_memory_at_once(colorizer, gray, tmp_path):
    editor = store.Store(colorizer, tmp_path)
    key = editor.open("a.png", png(gray[:60, :80]))
    photo = weakref.ref(editor.get(key).source.photo)
    gc.disable()
    try:
        editor.delete(key)
        assert photo() is None
    finally:
        gc.enable()


def test_two_editors_on_one_folder_keep_each_others_work(small, connect):
    first, second = small.client, connect()
    for turn in range(4):
        small.client = (first, second)[turn % 2]
        small.do("paint", path=[[20 + 25 * turn, 20]], radius=8, color=PURPLE)
    small.client = first
    assert not small.state["can_undo"]  # it would take back the other's last stroke
    assert all(looks(small.do("undo"), (20 + 25 * turn, 20), "purple", 2) for turn in range(4))
    second.delete(small.path)
    assert small.send("adjust", warmth=1).status_code == 404 and not first.get("/api/photos").json()


def test_a_revision_outlasts_a_restart_and_an_old_one_is_refused(small, connect):
    old, small.client = small.state["revision"], connect()
    assert small.send("adjust", old, saturation=0).status_code == 200
    assert small.send("undo", old).status_code == 409 and np.ptp(small.pixels(), axis=2).max() == 0


def test_what_misses_the_photo_leaves_redo(small):
    small.do("adjust", warmth=1)
    small.do("undo")
    small.do("click", path=[[-20, 5]], color=RED)
    small.do("paint", path=[[-20, 5]], radius=3, color=RED)
    small.do("erase", path=[[50, 50]], radius=3)
    assert small.state["can_redo"]


def test_variants_are_the_same_after_a_restart_and_stop_at_32(small, connect):
    for _ in range(2):
        small.client.post(f"{small.path}/variants")
    chosen, ninth = small.do("variant", number=7), small.picture(variant=9)
    small.client = connect()
    assert (small.state["variants"], small.state["chosen"]) == (10, 7)
    assert gap(small.picture(variant=9), ninth) == 0 and gap(ninth, chosen) > 1
    while small.client.post(f"{small.path}/variants").status_code == 200:
        pass
    assert small.state["variants"] == 32


def test_a_colour_photo_takes_the_sliders_and_gets_its_own_colours_back(connect, truth):
    photo = Open(connect(), png(own := truth[::4, ::4].copy()))
    assert photo.state["chosen"] == 0 and np.array_equal(photo.pixels(), own)
    assert np.ptp(photo.do("adjust", saturation=0), axis=2).max() == 0
    assert gap(photo.do("adjust", saturation=1.01), own) < 1.5
    photo.do("adjust", saturation=1)
    assert gap(photo.do("variant", number=1), own) > 1
    photo.client = connect()
    assert np.array_equal(photo.do("variant", number=0), own)


@pytest.mark.parametrize(
    ("name", "chosen"),
    [
        ("validation/000000248112.jpg", 0),
        ("validation/000000109992.jpg", 0),
        ("old/SenecaNative1908.jpg", 1),
    ],
)
def test_a_dull_colour_photo_opens_as_it_is_and_a_toned_one_in_colour(
    connect, shared_photos, name, chosen
):
    assert Open(connect(), (shared_photos / name).read_bytes()).state["chosen"] == chosen


def test_a_colour_that_is_taken_and_painted_back_is_the_same(small):
    before = small.do("adjust", saturation=0.5, warmth=0.3)
    color = small.get("color", x=37.5, y=82.5).json()
    after = small.do("paint", path=[[37.5, 82.5]], radius=3, color=color)
    assert gap(after[82, 37], before[82, 37]) <= 1


def test_a_photo_or_a_page_that_is_opened_again_is_as_it_was_left(connect, gray):
    pages, file = [Image.fromarray(gray[n : n + 64, :64]) for n in (0, 300)], io.BytesIO()
    pages[0].save(file, "TIFF", save_all=True, append_images=pages[1:])
    first = Open(client := connect(), file.getvalue(), "Mr. Smith 1920")
    blank = first.get("thumbnail").content
    first.do("paint", path=[[30, 30]], radius=20, color=PURPLE)
    second = client.post(f"{first.path}/pages/1").json()
    assert client.post(f"/api/photos/{second['id']}/pages/0").json()["id"] == first.id
    assert Open(client, file.getvalue(), "Mr. Smith 1920").id == first.id
    assert sorted(entry["page"] for entry in client.get("/api/photos").json()) == [0, 1]
    assert second["stem"] == "Mr. Smith 1920-page2" and first.get("thumbnail").content != blank


def test_hidden_pixels_stay_hidden_in_the_preview(connect, truth):
    cutout = np.dstack([truth[::4, ::4], np.zeros((128, 128), np.uint8)])
    cutout[:20, :, 3] = 255
    picture = Open(connect(), png(cutout)).picture(box="0,0,128,128")
    assert np.array_equal(picture[:20], cutout[:20, :, :3]) and len(np.unique(picture[20:])) == 2


def test_a_damaged_entry_is_reported_and_the_others_open(small, connect, tmp_path):
    shutil.copytree(tmp_path / "work" / small.id, broken := tmp_path / "work" / ("0" * 16))
    (broken / "project.json").write_bytes(b"")
    client = connect()
    problems = {entry["id"]: entry["problem"] for entry in client.get("/api/photos").json()}
    assert problems[small.id] is None and "damaged" in problems[broken.name]
    assert "damaged" in client.get(f"/api/photos/{broken.name}").json()["error"]
    assert client.delete(f"/api/photos/{broken.name}").status_code == 204


def test_limits(small, monkeypatch, gray):
    client, saved = small.client, small.export("photochrom")
    monkeypatch.setattr("photochrom.project.project.MOST_UNPACKED_BYTES", 1000)
    assert "unpacks to more" in client.post("/api/photos", content=saved).json()["error"]
    monkeypatch.setattr(document, "MOST_LAYERS", 3)
    monkeypatch.setattr(document, "MOST_UNDOS", 2)
    answers = [small.send("paint", path=[[9 * n, 9]], radius=3, color=RED) for n in range(4)]
    assert "at most 3 layers" in answers[3].json()["error"] and len(small.rows) == 3
    for _ in range(3):
        before = small.do("undo")
    assert len(small.rows) == 1

    monkeypatch.setattr(store, "MOST_OPEN", 1)
    monkeypatch.setattr(store, "MOST_KEPT", 2)
    Open(client, png(gray[:40, :40]))
    assert np.array_equal(small.pixels(), before) and not small.state["can_redo"]
    assert "keeps 2 photos" in client.post("/api/photos", content=png(gray[:9])).json()["error"]
    monkeypatch.setattr("photochrom.editor.guard.MOST_UPLOAD_BYTES", 1000)
    assert client.post("/api/photos", content=bytes(1001)).status_code == 413
    assert client.post("/api/photos", content=iter([b"of no stated length"])).status_code == 411


def test_exact_paint_on_a_scan_of_100_megapixels(connect):
    scan = Open(connect(), png(np.full((10_000, 10_000), 128, np.uint8)))
    box = "7000,7000,7040,7040"
    scan.send("paint", path=[[100, 100], [9900, 9900]], radius=300, color=PURPLE)
    before = scan.picture(box=box)
    scan.send("paint", path=[[7020, 7020]], radius=2, color=RED)
    assert changed(before, scan.picture(box=box)) == (18, 18, 22, 22)
    assert looks(scan.picture(pixels=250_000), (250, 250), "purple")


def test_foreign_hosts_and_origins_are_refused(connect):
    client = connect()
    for headers in (
        {"Origin": "http://127.0.0.1:8765"},
        {"Origin": "https://127.0.0.1:8765"},
        {"Origin": "https://proxy.example", "Sec-Fetch-Site": "same-origin"},
    ):
        assert client.get("/main.js", headers=headers).status_code == 200
    for headers in (
        {"Host": "other.example", "Sec-Fetch-Site": "same-origin"},
        {"Host": "127.0.0.1.other.example:8765"},
        {"Origin": "http://127.0.0.1:9"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ):
        assert client.get("/api/photos", headers=headers).status_code == 403


def test_scripts_have_their_type_whatever_the_system_says(connect):
    mimetypes.add_type("text/plain", ".js")
    assert connect().get("/main.js").headers["content-type"].startswith("text/javascript")


def test_a_token_is_needed_when_there_is_one(connect):
    client = connect("sesame")
    assert client.get("/api/photos").status_code == client.get("/?token=wrong").status_code == 401
    assert client.get("/api/photos", headers={"Authorization": "Bearer sesame"}).status_code == 200
    assert client.get("/?token=sesame").status_code == client.get("/api/photos").status_code == 200


def test_a_clients_name_is_never_a_path(connect, gray, tmp_path):
    opened = Open(connect(), png(gray[:40, :40]), '../é"\r\nX: y.png')
    answer = opened.get("export/tif")
    assert "x" not in answer.headers and "%0D%0A" in answer.headers["content-disposition"]
    assert {path.name for path in tmp_path.iterdir()} == {"work"}
    assert opened.client.delete("/api/photos/%2E%2E").status_code == 404


def test_errors_are_plain_words_that_name_the_file(small):
    def refusal(data, name):
        return small.client.post("/api/photos", params={"name": name}, content=data).json()["error"]

    assert refusal(b"hello", "a.jpg").startswith("a.jpg: not a picture")
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("a.jpg", b"")
    assert "unpack it" in refusal(file.getvalue(), "photos.zip")
    answer = small.send("click", path=[[5, 5]], color="red!")
    assert answer.status_code == 422 and "color" in answer.json()["error"]
    assert "/api/photos/{key}/changes" in small.client.get("/api/openapi.json").json()["paths"]
