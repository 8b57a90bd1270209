"""Downloading pretrained models, from a hub that the test serves."""

import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import hf_hub_download

from photochrom.errors import ModelError
from photochrom.model.pretrained import Pretrained, downloads

REVISION = "a" * 40
MODEL = Pretrained("some/model", REVISION, 1, {"file": hashlib.sha256(b"right").hexdigest()})


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(200 if self.server.content else 403)
        self.send_header("X-Repo-Commit", REVISION)
        self.send_header("ETag", '"tag"')
        self.send_header("Content-Length", str(len(self.server.content)))
        self.end_headers()

    def do_GET(self):
        self.server.progress.append(downloads())
        self.do_HEAD()
        self.wfile.write(self.server.content)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.content, server.progress = b"right", []
    threading.Thread(target=server.serve_forever, daemon=True).start()
    endpoint = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setenv("PHOTOCHROM_CACHE", str(tmp_path))
    monkeypatch.setattr(
        "huggingface_hub.hf_hub_download",
        lambda *a, **k: hf_hub_download(*a, **k, endpoint=endpoint),
    )
    yield server
    server.shutdown()
    server.server_close()


def test_a_model_is_downloaded_once_and_listed_meanwhile(hub, tmp_path):
    assert MODEL.folder() == MODEL.folder() and MODEL.folder().is_relative_to(MODEL.home)
    assert MODEL.home.parent == tmp_path
    assert hub.progress == [{"some/model": 0}] and downloads() == {}


@pytest.mark.parametrize(("content", "message"), [(b"", "download`"), (b"wrong", "not the file")])
def test_a_failed_download_is_explained_and_leaves_nothing_to_load(hub, content, message):
    hub.content = content
    with pytest.raises(ModelError, match=message):
        MODEL.folder()
    hub.content = b"right"
    assert (MODEL.folder() / "file").read_text() == "right"


def test_verifying_mends_a_damaged_file(hub):
    (MODEL.folder() / "file").write_text("rotten")
    assert (MODEL.folder(verify=True) / "file").read_text() == "right"


def test_a_model_in_the_hubs_own_cache_is_found_offline(hub, tmp_path):
    folder = MODEL.folder()
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    del offline["PHOTOCHROM_CACHE"]
    program = f"from photochrom.model.pretrained import Pretrained; print({MODEL!r}.folder())"
    answer = subprocess.check_output([sys.executable, "-c", program], env=offline, text=True)
    assert answer.strip() == str(folder)
