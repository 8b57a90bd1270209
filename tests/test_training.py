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
from photochrom.evaluation.protocols import PROTOCOLS
from photochrom.evaluation.realism import frechet_distance
from photochrom.model.config import SHIPPED, SIZES
from photochrom.model.weights import load_weights, untrained
from photochrom.photo import color
from photochrom.training import loop, losses, tensors
from photochrom.training.examples import make_examples
from photochrom.training.frame_objective import FrameObjective
from photochrom.training.optimizer import Optimizer
from photochrom.training.photos import load, read_shard, write_shard
from photochrom.training.phrases import nearest_word
from photochrom.training.sources import LiveExamples


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    for name in ("astronaut", "coffee", "rocket", "camera"):
        Image.fromarray(getattr(data, name)()).save(folder / f"{name}.jpg")
    return folder


@pytest.fixture(scope="module")
def stored(photos, tmp_path_factory):
    shard = tmp_path_factory.mktemp("cache") / "0.photos"
    write_shard(shard, sorted(photos.iterdir()))
    return read_shard(shard)


@pytest.fixture(scope="module")
def source(stored):
    """Examples as a GPU gets them, but small."""

    def draw(count, progress):
        return make_examples(*load(stored[:count], torch.device("cpu")), (5, 6), teacher)

    teacher = load_weights(SHIPPED)
    return draw


def test_gray_photos_are_left_out(stored):
    assert [photo.name for photo in stored] == ["astronaut.jpg", "coffee.jpg", "rocket.jpg"]


def test_tensors_have_the_products_colour_space(truth):
    rgb = color.to_unit(truth[200:400:4, 100:400:4]).clip(0.3, 1)
    ours = tensors.split(tensors.linear_of(torch.from_numpy(rgb).movedim(-1, 0)[None]))
    assert (
        np.abs(torch.cat(ours, 1)[0].movedim(0, -1).numpy() - np.dstack(color.split(rgb))).max()
        < 0.01
    )


def test_a_trimmed_example_lines_up_with_its_whole(source):
    torch.manual_seed(0)
    examples = source(3, 0)
    whole, trimmed = examples.seen.fine, examples.trimmed.fine
    aligned = tensors.warped(whole, examples.trim, whole.shape[2:])
    assert (aligned - trimmed).abs().mean() < 0.6 * (whole - trimmed).abs().mean()


def test_with_live_examples_every_shipped_part_learns_but_mmc(stored):
    network, teacher = load_weights(SHIPPED), load_weights(SHIPPED)
    objective = FrameObjective(network, backbone_learns=True)
    optimizer = Optimizer(objective, 1e-4)
    torch.manual_seed(0)
    objective.total(objective(LiveExamples(stored, teacher, torch.device("cpu"))(2, 0))).backward()
    optimizer.step(0, 10)
    before = teacher.state_dict()
    changed = {n.split(".")[0] for n, v in network.state_dict().items() if not v.equal(before[n])}
    assert {name for name, _ in network.named_children()} - changed == {"instance", "fusion"}


def test_the_papers_size_takes_a_step(source):
    objective = FrameObjective(untrained(SIZES["paper"]), backbone_learns=False)
    revision = objective.network.transformer.revision
    assert len(revision.layers) == 24 and len(objective.network.codebook.codes) == 4096
    loss = objective.total(objective(source(1, 0)))
    loss.backward()
    assert loss.isfinite() and revision.odds.terms.weight.grad.abs().max() > 0


def test_a_resumed_run_equals_an_unbroken_one(source, tmp_path, monkeypatch):
    def fit(name):
        torch.manual_seed(0)
        loop.fit(
            FrameObjective(untrained(SIZES["tiny"]), backbone_learns=False),
            source,
            tmp_path / name,
            loop.Schedule(3, 2, 1e-2, save_seconds=0),
            Accelerator(cpu=True),
        )
        return load_file(loop.last_checkpoint(tmp_path / name) / "model.safetensors")

    def dying(self, step, steps, original=Optimizer.step):
        if step == 2:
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
        8,
        "--batch",
        2,
        "--views",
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
        "--steps=2",
        "--batch=2",
        "--views=1",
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
    assert "on 2 process" in first and "Training" not in second
    assert load_weights(tmp_path / "weights.safetensors").config == SIZES["tiny"]


def test_training_the_object_modules_leaves_the_rest_alone(run, photos, tmp_path):
    captions = tmp_path / "captions.jsonl"
    captions.write_text(json.dumps({"file": "coffee.jpg", "captions": ["A red cup at dawn."]}))
    options = "--objects", "--captions", captions, "--steps=2", "--batch=2", "--views=1"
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


def test_one_thing_may_have_any_one_colour_but_not_two():
    truth = torch.linspace(0.1, 0.3, 16).expand(1, 2, 16, 16)
    other, mask = truth * torch.tensor([-1, 0.5])[:, None, None], torch.ones(1, 1, 16, 16)
    both = torch.cat([truth[:, :, :8], other[:, :, 8:]], 2)
    assert losses.one_color(other, truth, mask) < 0.01 < 0.1 < losses.one_color(both, truth, mask)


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
    protocols = ",".join(name for name in PROTOCOLS if name != "pages")
    options = "--annotations", tmp_path / "a.jsonl", "--limit", 3, "--protocols", protocols
    status, output, _ = run("evaluate", photos, "-o", tmp_path, *options)
    rows = json.loads((tmp_path / "measures.json").read_text())
    assert status == 0 and "best guess" in output
    assert rows["100 hints"]["psnr"] > rows["10 hints"]["psnr"] > rows["best guess"]["psnr"]
    assert rows["gray"]["colorfulness"] == 0 < rows["gray"]["frechet"]
    assert rows["text"]["obedience"] > 0.5 and rows["text, absent object"]["painted"] == 0
    assert rows["described, objects"]["count"] == rows["whole frame"]["count"] == 2
    assert rows["negative"]["noticed"] == 1 and rows["ordinary photo"]["cut_in_pieces"] == 0
    assert rows["faded in the dark"]["delta_e"] < rows["faded in the dark"]["colorized"]
    assert Image.open(tmp_path / "contact-sheet.png").height > 3 * 150


def test_evaluate_a_made_page(run, photos, tmp_path):
    status, *_ = run("evaluate", photos, "-o", tmp_path, "--protocols", "pages", "--limit", 1)
    rows = json.loads((tmp_path / "measures.json").read_text())
    assert status == 0 and rows["prints"]["found"] == 1 and rows["page"]["delta_e"] < 1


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
