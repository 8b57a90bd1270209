"""The editor's server, and project files."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from fastapi.testclient import TestClient
from PIL import Image
from seeing import HAIR, SUIT, SUIT_ELSEWHERE, WALL, color_at, looks

from photochrom import PhotochromError, Project
from photochrom.editor import store
from photochrom.editor.app import create_app


def png(array):
    file = io.BytesIO()
    Image.fromarray(array).save(file, "PNG")
    return file.getvalue()


def mark(name, spot, color, kind="hint", radius=0):
    return {"id": name, "kind": kind, "paths": [[spot]], "color": color, "radius": radius}


@pytest.fixture
def connect(colorizer, tmp_path):
    def start(token=None):
        app = create_app(store.Store(colorizer, tmp_path / "work"), token)
        return TestClient(app, "http://127.0.0.1:8765")

    return start


class Open:
    def __init__(self, client, data, name="a.png"):
        self.client = client
        self.state = client.post("/api/photos", params={"name": name}, content=data).json()
        self.path = f"/api/photos/{self.state['id']}"

    def do(self, do, **command):
        answer = self.client.post(f"{self.path}/changes", json={"command": {"do": do, **command}})
        assert answer.status_code == 200, answer.text
        self.state = answer.json()
        return self.pixels()

    def export(self, ending):
        return self.client.get(f"{self.path}/export/{ending}").content

    def pixels(self):
        return np.array(Image.open(io.BytesIO(self.export("png"))))


@pytest.fixture
def opened(connect, gray):
    return Open(connect(), png(gray))


def test_a_new_hint_leaves_other_objects_exactly_as_they_were(opened):
    plain = opened.pixels()
    first = opened.do("marks", put=[mark("a", SUIT, "#2040c0")])
    second = opened.do("marks", put=[mark("b", HAIR, "#20a040")])
    assert looks(first, SUIT_ELSEWHERE, "blue") and looks(second, HAIR, "green")
    assert np.array_equal(first[:120], plain[:120]) and np.array_equal(second[260:], first[260:])
    assert np.array_equal(opened.do("marks", delete=["b"]), first)
    assert np.array_equal(opened.do("switch", control="strokes", on=False), plain)


def test_instances_are_listed_and_outlined(opened):
    listed = opened.client.get(f"{opened.path}/instances").json()
    index = [one["name"] for one in listed].index("face")
    left, top, right, bottom = listed[index]["box"]
    points = np.vstack(opened.client.get(f"{opened.path}/instances/{index}").json())
    assert (points > (left - 9, top - 9)).all() and (points < (right + 9, bottom + 9)).all()
    assert opened.client.get(f"{opened.path}/instances/99").status_code == 400


def test_words_get_their_object_back_when_the_stroke_goes(opened):
    opened.do("text", text="a green suit")
    assert looks(opened.do("marks", put=[mark("a", SUIT, "#2040c0")]), SUIT_ELSEWHERE, "blue")
    assert [note["kind"] for note in opened.state["notes"]] == ["conflict"]
    assert (
        looks(opened.do("marks", delete=["a"]), SUIT_ELSEWHERE, "green")
        and not opened.state["notes"]
    )


@pytest.fixture
def worked(opened, truth):
    opened.client.post(f"{opened.path}/references", content=png(truth))
    opened.do("text", text="green hair")
    opened.do(
        "marks",
        put=[
            mark("a", SUIT, "#2040c0"),
            mark("b", WALL, "#ff0000", "exact", 9),
            mark("c", (400, 400), "#000000", "protect", 30),
        ],
    )
    opened.do("recolor", region=[[380, 20], [500, 20], [500, 200]], text="purple")
    opened.do("adjust", saturation=1.2, warmth=0.1)
    return opened


def test_a_project_reopens_with_the_same_pixels_and_controls(worked, run, tmp_path):
    (tmp_path / "a.photochrom").write_bytes(saved := worked.export("photochrom"))
    again = Open(worked.client, saved)
    for name in ("name", "marks", "text", "references", "saturation", "hints", "notes"):
        assert again.state[name] == worked.state[name]
    assert np.array_equal(again.pixels(), worked.pixels())
    assert run("export", tmp_path / "a.photochrom")[0] == 0
    assert np.array_equal(Image.open(tmp_path / "a-color.png"), worked.pixels())
    assert "--overwrite" in run("export", tmp_path / "a.photochrom")[2]


def test_a_new_server_has_all_the_work(worked, connect):
    before = worked.pixels()
    worked.client = connect()
    assert [entry["name"] for entry in worked.client.get("/api/photos").json()] == ["a.png"]
    assert np.array_equal(worked.pixels(), before)


def test_format_1_opens_as_it_was_saved():
    """The file is from release 0.1.0. Never make it again: later releases must open this one."""
    folder = Path(__file__).parent / "stored"
    project = Project.open(folder / "format-1.photochrom")
    assert {step.kind for step in project.work.steps} == {
        "reference",
        "text",
        "hint",
        "exact",
        "protect",
        "region",
    }
    assert (
        np.abs(project.result().to_array().astype(int) - Image.open(folder / "format-1.png")).max()
        <= 1
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: m.update(format=2), "newer Photochrom"),
        (lambda m: m.update(base=[]), "damaged"),
        (lambda m: m["base"][0].update(box=[0, 0, 9999, 9999]), "damaged"),
        (lambda m: m["base"][0]["chroma"].update(shape=[99999, 99999, 2]), "damaged"),
        (lambda m: m["base"][0]["chroma"].update(file="../elsewhere"), "damaged"),
    ],
)
def test_a_bad_project_is_refused(opened, change, message):
    saved, file = zipfile.ZipFile(io.BytesIO(opened.export("photochrom"))), io.BytesIO()
    change(manifest := json.loads(saved.read("project.json")))
    with zipfile.ZipFile(file, "w") as archive:
        for name in saved.namelist():
            archive.writestr(
                name, json.dumps(manifest) if name == "project.json" else saved.read(name)
            )
    with pytest.raises(PhotochromError, match=message):
        Project.open(file)


def test_limits(opened, monkeypatch, gray):
    client, saved = opened.client, opened.export("photochrom")
    monkeypatch.setattr("photochrom.project.MOST_UNPACKED_BYTES", 1000)
    assert "unpacks to more" in client.post("/api/photos", content=saved).json()["error"]
    before = opened.do("marks", put=[mark("a", SUIT, "#2040c0")])
    monkeypatch.setattr(store, "MOST_OPEN", 1)
    Open(client, png(gray[:40, :40]))
    assert (
        np.array_equal(opened.pixels(), before) and not client.get(opened.path).json()["can_undo"]
    )
    monkeypatch.setattr("photochrom.editor.guard.MOST_UPLOAD_BYTES", 1000)
    assert client.post("/api/photos", content=bytes(1001)).status_code == 413
    assert client.post("/api/photos", content=iter([b"of no stated length"])).status_code == 411


def test_a_change_to_an_old_revision_is_refused(opened):
    old = opened.state["revision"]
    opened.do("adjust", saturation=0, warmth=0)
    assert (
        opened.client.post(
            f"{opened.path}/changes", json={"revision": old, "command": {"do": "undo"}}
        ).status_code
        == 409
    )
    assert np.ptp(color_at(opened.pixels(), SUIT)) == 0


def test_foreign_hosts_and_origins_are_refused(connect):
    client = connect()
    assert client.get("/api/photos", headers={"Origin": "http://127.0.0.1:8765"}).status_code == 200
    for headers in (
        {"Host": "other.example"},
        {"Host": "127.0.0.1.other.example:8765"},
        {"Origin": "http://127.0.0.1:9"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ):
        assert client.get("/api/photos", headers=headers).status_code == 403


def test_a_token_is_needed_when_there_is_one(connect):
    client = connect("sesame")
    assert client.get("/api/photos").status_code == client.get("/?token=wrong").status_code == 401
    assert client.get("/api/photos", headers={"Authorization": "Bearer sesame"}).status_code == 200
    assert client.get("/?token=sesame").status_code == client.get("/api/photos").status_code == 200


def test_a_clients_name_is_never_a_path(connect, gray, tmp_path):
    opened = Open(connect(), png(gray[:40, :40]), '../é"\r\nX: y.png')
    answer = opened.client.get(f"{opened.path}/export/tif")
    assert "x" not in answer.headers and "%0D%0A" in answer.headers["content-disposition"]
    assert {path.name for path in tmp_path.iterdir()} == {"work"}
    assert opened.client.delete("/api/photos/%2E%2E").status_code == 404


def test_errors_are_plain_words(opened):
    client = opened.client
    assert "not a picture" in client.post("/api/photos", content=b"hello").json()["error"]
    answer = client.post(
        f"{opened.path}/changes",
        json={"command": {"do": "marks", "put": [mark("a", SUIT, "red!")]}},
    )
    assert answer.status_code == 422 and "color" in answer.json()["error"]
    assert "/api/photos/{key}/changes" in client.get("/api/openapi.json").json()["paths"]
