"""`photochrom train` and `photochrom evaluate`."""

import json
import os
import socket
import subprocess
import sys

import numpy as np
import pytest
import torch
from accelerate import Accelerator
from PIL import Image
from safetensors.torch import load_file
from skimage import data

from photochrom import Colorizer
from photochrom.evaluation import measures
from photochrom.evaluation.realism import frechet_distance
from photochrom.model.config import SHIPPED, SIZES
from photochrom.model.network import Network
from photochrom.training import loop, losses
from photochrom.training.cache import Cache, write_shard
from photochrom.training.objective import FrameObjective
from photochrom.training.optimizer import Optimizer
from photochrom.training.phrases import nearest_word


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    for name in ("astronaut", "coffee", "rocket", "camera"):
        Image.fromarray(getattr(data, name)()).save(folder / f"{name}.jpg")
    return folder


@pytest.fixture(scope="module")
def cache(photos, colorizer, tmp_path_factory):
    shard = tmp_path_factory.mktemp("cache") / "0.safetensors"
    write_shard(shard, sorted(photos.iterdir()), colorizer.engine.backbone)
    return Cache([shard])


def test_gray_photos_are_left_out(cache):
    assert len(cache) == 3


def test_the_papers_size_takes_a_step(cache):
    objective = FrameObjective(Network(SIZES["paper"]))
    optimizer, last = (
        Optimizer(objective, 1e-3),
        objective.network.transformer.revision.odds.terms.weight,
    )
    assert (
        len(objective.network.transformer.revision.layers) == 24
        and len(objective.network.codebook.codes) == 4096
    )
    loss = objective.total(objective(cache.batch([0]), torch.float32))
    loss.backward()
    optimizer.step(0, 10)
    assert loss.isfinite() and last.abs().max() > 0


def test_a_resumed_run_equals_an_unbroken_one(cache, tmp_path, monkeypatch):
    def fit(name):
        torch.manual_seed(0)
        loop.fit(
            FrameObjective(Network(SIZES["tiny"])),
            cache,
            tmp_path / name,
            loop.Schedule(5, 2, 1e-2, save_seconds=0),
            Accelerator(cpu=True),
        )
        return load_file(tmp_path / name / loop.CHECKPOINT_NAME)

    def dying(self, step, steps, original=Optimizer.step):
        if step == 3:
            raise KeyboardInterrupt
        original(self, step, steps)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Optimizer, "step", dying)
        fit("broken")
    resumed, whole = fit("broken"), fit("whole")
    assert all(torch.allclose(resumed[name], whole[name], atol=1e-5) for name in whole)


def test_fine_tuning_learns_the_users_colours(run, tmp_path, truth, gray, best):
    (tmp_path / "in").mkdir()
    Image.fromarray(swapped := truth[..., ::-1]).save(tmp_path / "in" / "blue.png")
    status, *_ = run(
        "train",
        tmp_path / "in",
        "-o",
        tmp_path / "run",
        "--steps",
        20,
        "--batch",
        2,
        "--rate",
        0.004,
    )
    tuned = Colorizer(tmp_path / "run" / "weights.safetensors").open(gray).colorize()[0]
    assert status == 0 and tuned.settings.weights != best.settings.weights
    assert measures.psnr(tuned.to_array(), swapped) > measures.psnr(best.to_array(), swapped) + 1


def test_two_processes_train_together(photos, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [
        sys.executable,
        "-m",
        "photochrom",
        "train",
        photos,
        "-o",
        tmp_path,
        "--scratch=tiny",
        "--steps=4",
        "--batch=4",
        "--views=2",
    ]
    shared = os.environ | {
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": str(port),
        "WORLD_SIZE": "2",
        "OMP_NUM_THREADS": "1",
        "CUDA_VISIBLE_DEVICES": "",
    }
    processes = [
        subprocess.Popen(
            command,
            env=shared | {"RANK": rank, "LOCAL_RANK": rank},
            stdout=subprocess.PIPE,
            text=True,
        )
        for rank in "01"
    ]
    first, second = (process.communicate(timeout=300)[0] for process in processes)
    assert [process.returncode for process in processes] == [0, 0]
    assert "on 2 process" in first and "crops" not in second
    assert Network.load(tmp_path / "weights.safetensors").config == SIZES["tiny"]


def test_training_the_object_modules_leaves_the_rest_alone(run, photos, tmp_path):
    captions = tmp_path / "captions.jsonl"
    captions.write_text(json.dumps({"file": "coffee.jpg", "captions": ["A red cup at dawn."]}))
    options = "--objects", "--captions", captions, "--steps=3", "--batch=3", "--views=1"
    status, *_ = run("train", photos, "-o", tmp_path / "run", *options)
    before, after = load_file(SHIPPED), load_file(tmp_path / "run" / "weights.safetensors")
    changed = {name.split(".")[0] for name in before if not torch.equal(before[name], after[name])}
    assert status == 0 and changed == {"instance", "fusion"}


def test_the_colourfulness_loss_minds_dullness_but_not_place():
    random = torch.Generator().manual_seed(0)
    truth = 0.2 * torch.randn(1, 2, 32, 32, generator=random)
    lightness, dull = torch.full((1, 1, 32, 32), 0.5), (0.3 * truth).requires_grad_()
    assert losses.histogram(truth.flip(3), truth, lightness) < 1e-4
    losses.histogram(dull, truth, lightness).backward()
    assert (dull.grad * truth).sum() < 0


@pytest.mark.parametrize(
    ("rgb", "word"), [((0.7, 0.1, 0.1), "red"), ((0.4, 0.28, 0.15), "brown"), ((0.5,) * 3, "gray")]
)
def test_colours_get_their_nearest_word(rgb, word):
    assert nearest_word(np.array(rgb)) == word


def test_a_folder_without_colour_is_refused(run, photo, tmp_path):
    status, _, errors = run("train", tmp_path, "-o", tmp_path / "run")
    assert status == 1 and "no colour photos" in errors


def test_evaluate(run, photos, tmp_path):
    suit = {
        "name": "suit",
        "box": [30, 270, 200, 450],
        "polygons": [[30, 270, 200, 270, 200, 450, 30, 450]],
    }
    lines = [
        {"file": "astronaut.jpg", "objects": [suit]},
        {"file": "coffee.jpg", "objects": [{"name": "zebra"}]},
    ]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, lines)))
    status, output, _ = run(
        "evaluate", photos, "-o", tmp_path, "--annotations", tmp_path / "a.jsonl", "--limit", 3
    )
    rows = json.loads((tmp_path / "measures.json").read_text())
    assert status == 0 and "best guess" in output
    assert rows["100 hint(s)"]["psnr"] > rows["10 hint(s)"]["psnr"] > rows["best guess"]["psnr"]
    assert rows["gray"]["colorfulness"] == 0 < rows["gray"]["frechet"]
    assert rows["text"]["obedience"] > 0.5 and rows["text, absent object"]["painted"] == 0
    assert rows["described, objects"]["count"] == rows["whole frame"]["count"] == 2
    assert Image.open(tmp_path / "contact-sheet.png").height > 3 * 150


def test_measures_mean_what_they_say(truth):
    true = measures.lab(truth)
    tint = np.dstack([true[..., 0], true[..., 0] / 9, true[..., 0] / 4])
    assert measures.detail(true * np.float32([1, 0.3, 0.3]), true) == pytest.approx(1, abs=1e-3)
    assert measures.variety(tint) < 0.01 < 3 < measures.variety(true)
    assert measures.blotchiness(true * 0, true) == 0 < measures.blotchiness(true[::-1], true)
    assert measures.drifts(tint)["brown"] > 0.5 and measures.drifts(tint)["purple"] == 0
    assert measures.distance_apart(true + np.float32([0, 9, 9]), true) < 1e-2
    assert measures.colorfulness(np.uint8([[[255, 0, 0]]])) == pytest.approx(
        0.3 * np.hypot(255, 127.5)
    )
    features = torch.randn(50, 8, generator=torch.Generator().manual_seed(0))
    assert frechet_distance(features + 2, features) == pytest.approx(8 * 4, abs=1e-3)
