"""`--ray`, on a cluster of this machine's own."""

import os
import select
import socket
import subprocess
import sys

import psutil
import pytest
from batches import make_film, tree
from skimage import data
from test_command import wait_for

from photochrom.photo.overwriting import examine

START = """
import sys, ray, ray._private.node
# Ray's dashboard process asks cloud metadata servers who it is, even with usage reports off.
ray._private.node.Node.start_api_server = lambda *arguments, **options: None
context = ray.init(num_cpus=2, num_gpus=1, include_dashboard=False, _node_ip_address="127.0.0.1",
                   object_store_memory=100_000_000)
print(context.address_info["gcs_address"], flush=True)
for _ in sys.stdin:
    print(ray.available_resources().get("GPU", 0), flush=True)
"""
# Ray's own switch for a cluster that stays on loopback, and no usage reports.
LOCAL = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}


@pytest.fixture
def no_way_out(monkeypatch):
    """Sends any web request to a socket of ours, and fails the test if one comes."""
    with socket.create_server(("127.0.0.1", 0)) as sink:
        for name in ("http_proxy", "https_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{sink.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
        yield
        assert not select.select([sink], [], [], 0)[0]


@pytest.fixture
def cluster(no_way_out):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", START], env=os.environ | LOCAL, **pipes) as head:
        address = head.stdout.readline().strip()
        assert address.startswith("127.0.0.1:")

        def free_gpus():
            print(file=head.stdin, flush=True)
            return float(head.stdout.readline())

        yield address, psutil.Process(head.pid), free_gpus


def test_photos_and_shots_survive_the_death_of_a_worker(cluster, photo, gray, tmp_path):
    address, head, free_gpus = cluster
    names = sorted(f"{number}.png" for number in range(8))
    (tmp_path / "in").mkdir()
    for name in names:
        (tmp_path / "in" / name).write_bytes(photo.read_bytes())
    make_film(tmp_path / "in/reel.mp4", gray, data.camera())
    command = [sys.executable, "-m", "photochrom", "colorize", "in", "-o", "out", "--ray", address]
    process = subprocess.Popen(
        command, cwd=tmp_path, env=os.environ | LOCAL, stdout=subprocess.PIPE, text=True
    )

    def busy():
        return [child for child in head.children(True) if "ray::_run" in " ".join(child.cmdline())]

    wait_for(lambda: any((tmp_path / "out").glob("*.png")) and len(busy()) == 2)
    wait_for(lambda: free_gpus() == 0.5)  # a GPU in name only; the tasks fall back to the CPU
    busy()[0].kill()
    summary = process.communicate(timeout=240)[0].splitlines()[-1]
    assert "colorized" in summary and process.returncode == 0
    assert tree(tmp_path / "out") == [*names, "reel.mp4"]
    assert examine(tmp_path / "out/reel.mp4").stamp["Frames"] == "24"
