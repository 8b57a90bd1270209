"""The networks, their weights files, and the pretrained models."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from seeing import gap, lightness
from skimage import data

from photochrom import Colorizer, ControlError, ModelError, Sampling
from photochrom.evaluation.measures import delta_e, lab, psnr
from photochrom.model import backbone, detector, hardware
from photochrom.model.classes import COCO_CLASSES
from photochrom.model.config import SHIPPED, SIZES
from photochrom.model.engine import Model
from photochrom.model.pretrained import DINOV2, MINILM, OWL_VIT, Pretrained
from photochrom.model.text_encoder import TextEncoder
from photochrom.model.weights import load_weights, save_weights, untrained
from photochrom.outline.models import load_detr
from photochrom.photo import color
from photochrom.photo.digest import sha256
from photochrom.photo.painting import Layer, paint
from photochrom.photo.photo import Photo

FORMAT_1 = Path(__file__).parent / "stored" / "format-1.safetensors"


@pytest.fixture(scope="module")
def in_floats():
    return Model(SHIPPED, "cpu", int8=False)


def rendered(scene, chroma):
    return paint(scene.photo, scene.box, [Layer(scene.box, chroma)], None)


def normalized(gray, mean, deviation):
    return ((gray - torch.tensor(mean)[:, None, None]) / torch.tensor(deviation)[:, None, None])[
        None
    ]


def test_tokens_carry_the_colour_and_nothing_else(colorizer, gray, truth):
    scene = colorizer.model.encode(Photo(gray))
    own, other = (
        rendered(scene, scene.reconstruct(color.split(color.to_unit(source))[1]))
        for source in (truth, data.coffee())
    )
    assert psnr(own, truth) > 27 > psnr(other, truth)
    assert gap(lightness(other), lightness(gray)) < 0.3


def test_raster_order_is_a_setting_of_the_same_sampler(colorizer, gray):
    scene = colorizer.model.encode(Photo(gray), cells=36)
    best, first, second = scene.colorize(count=3, sampling=Sampling(order="raster", top_k=100))
    assert np.array_equal(best, scene.colorize()[0])
    assert gap(first, second) > 0.005


@pytest.mark.parametrize(
    "setting", [{"steps": 0}, {"objects": 1.5}, {"top_k": 0}, {"spare": -1}, {"order": "spiral"}]
)
def test_impossible_sampling_is_refused(setting):
    with pytest.raises(ControlError, match=next(iter(setting))):
        Sampling(**setting)


def test_variants_keep_the_colours_that_are_known(colorizer, gray):
    scene = colorizer.model.encode(Photo(gray), cells=144)
    known, free = np.full((9, 9, 2), 0.1, np.float32), np.zeros((8, 8), np.float32)
    free[:, :2] = 1
    for chroma in scene.colorize(known=known, free=free, count=2):
        assert gap(chroma[:, 300:].mean((0, 1)), known[0, 0]) < 0.03


def test_automatic_colour_needs_no_download(monkeypatch, gray):
    monkeypatch.setattr(Pretrained, "folder", lambda *_, **__: pytest.fail("a model was sought"))
    assert Colorizer().open(gray[::8, ::8]).colorize()[0].to_array().std(-1).mean() > 3


def test_our_backbone_is_dinov2(gray):
    from transformers import Dinov2Config, Dinov2Model

    config = Dinov2Config(hidden_size=384, num_attention_heads=6, image_size=518)
    theirs = Dinov2Model.from_pretrained(None, config=config, state_dict=DINOV2.tensors()).eval()
    picture = torch.from_numpy(color.to_unit(gray[:224, :224]))
    with torch.no_grad():
        pixels = normalized(picture, backbone.IMAGENET_MEAN, backbone.IMAGENET_DEVIATION)
        expected = theirs(pixels, output_hidden_states=True).hidden_states[9][0, 1:]
        ours = untrained(SIZES["tiny"]).backbone(picture[None, None]).flatten(0, 2)[:, 384:768]
    assert torch.allclose(ours, torch.nn.functional.layer_norm(expected, (384,)), atol=2e-3)


def test_our_detector_is_owl_vit(gray):
    from transformers import CLIPTokenizer, OwlViTConfig, OwlViTForObjectDetection

    theirs = OwlViTForObjectDetection.from_pretrained(
        None, config=OwlViTConfig(), state_dict=OWL_VIT.tensors()
    )
    names = ["a face", "space-suit no. 2", "café"]
    words = CLIPTokenizer.from_pretrained(OWL_VIT.folder())(
        names, padding="max_length", max_length=16, return_tensors="pt"
    )
    words["input_ids"] *= words["attention_mask"]
    picture = torch.from_numpy(color.to_unit(np.pad(gray, 128)))
    with torch.no_grad():
        expected = theirs.eval()(
            pixel_values=normalized(picture, detector._MEAN, detector._DEVIATION), **words
        )
    ours = detector.Detector(torch.device("cpu"), torch.float32)
    proposals = ours.propose(picture)
    assert torch.allclose(proposals.scores(ours.embed_texts(names)), expected.logits[0], atol=0.02)
    face = expected.logits[0, :, 0].argmax()
    assert torch.allclose(
        proposals.boxes[face].view(2, 2).mean(0), expected.pred_boxes[0, face, :2], atol=1e-3
    )


def test_detr_finds_a_cup_and_its_spoon():
    boxes, probabilities = load_detr("cpu").predict(color.to_unit(Photo(data.coffee()).gray))
    sure = probabilities.max(1) > 0.9
    names = np.take(COCO_CLASSES, probabilities[sure].argmax(1))
    found = dict(zip(names, boxes[sure], strict=True))
    assert found.keys() == {"cup", "spoon", "table"}
    assert found["spoon"] * (600, 400, 600, 400) == pytest.approx((322, 67, 425, 328), abs=12)


def test_our_text_encoder_is_minilm():
    from transformers import BertConfig, BertModel

    config = BertConfig(hidden_size=384, num_hidden_layers=6, intermediate_size=1536)
    theirs = BertModel.from_pretrained(None, config=config, state_dict=MINILM.tensors()).eval()
    ours, text = TextEncoder(), "a rusty Citroën, at sunset"
    with torch.no_grad():
        states = theirs(torch.tensor([ours.tokenizer.encode(text).ids])).last_hidden_state
    assert torch.cosine_similarity(ours(text), states[0].mean(0), dim=0) > 0.9999


@pytest.mark.parametrize(
    ("name", "crop"),
    [
        ("astronaut", np.s_[:]),
        ("coffee", np.s_[:]),
        ("rocket", np.s_[100:220]),
        ("chelsea", np.s_[:, 150:260]),
    ],
)
def test_int8_graphs_agree_with_pytorch(colorizer, in_floats, name, crop):
    """If this fails after a change to the networks, run `python -m photochrom.training.export`."""
    photo = Photo(Photo(getattr(data, name)()[crop]).gray)
    fast, exact = (model.encode(photo) for model in (colorizer.model, in_floats))
    pictures = [lab(rendered(scene, scene.colorize()[0])) for scene in (fast, exact)]
    assert delta_e(*pictures) < 0.7
    truth = color.split(color.to_unit(getattr(data, name)()[crop]))[1]
    assert gap(fast.reconstruct(truth), exact.reconstruct(truth)) < 0.005
    assert gap(*(scene.enlarge(scene.materials["thing"]) for scene in (fast, exact))) < 0.02


@pytest.mark.parametrize("size", [(1, 1), (2, 900), (900, 3), (31, 17)])
@pytest.mark.parametrize("cells", [4, 50])
def test_the_graphs_take_any_shape(colorizer, size, cells):
    scene = colorizer.model.encode(Photo(np.full(size, 120, np.uint8)), cells=cells)
    for chroma in scene.colorize(
        known=np.zeros((2, 2, 2), "f"), free=np.eye(2, dtype="f"), count=2
    ):
        assert chroma.shape == (*size, 2) and np.isfinite(chroma).all()


def test_trained_weights_fill_the_graphs(tmp_path, colorizer, gray):
    network = load_weights(SHIPPED)
    network.decoder.finish.bias.data[0] += 1  # which adds 0.1 to the first axis of chroma
    save_weights(network, tmp_path / "w")
    theirs, ours = (
        model.encode(Photo(gray), cells=36).colorize()[0]
        for model in (Model(tmp_path / "w", "cpu"), colorizer.model)
    )
    assert 0.07 < (theirs - ours)[..., 0].mean() < 0.15


def test_a_variant_does_not_depend_on_how_many_are_drawn(colorizer, gray):
    scene = colorizer.model.encode(Photo(gray), cells=64)
    assert np.array_equal(scene.colorize(count=3, seed=5), scene.colorize(count=6, seed=5)[:3])


def test_automatic_colour_loads_no_pytorch_and_reports_to_nobody(photo):
    script = f"""
import os, sys
from photochrom.cli import main
assert main(["colorize", {str(photo)!r}, "--variants", "2"]) == 0
assert not {{"torch", "transformers", "scipy", "matplotlib"}} & set(sys.modules)
assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
"""
    environment = {k: v for k, v in os.environ.items() if k != "ORT_DISABLE_TELEMETRY"}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)


def test_bfloat16_is_not_used_where_it_would_be_emulated(monkeypatch):
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "AVX2")
    assert hardware.fast_dtype(torch.device("cpu")) == torch.float32


def test_weights_round_trip_and_are_small(tmp_path):
    save_weights(load_weights(SHIPPED), tmp_path / "again.safetensors")
    assert sha256(tmp_path / "again.safetensors") == sha256(SHIPPED)
    assert SHIPPED.stat().st_size < 70e6


def test_format_1_weights_open_whole_and_give_the_colours_that_they_gave(monkeypatch):
    monkeypatch.setattr("photochrom.model.torch_runner.fast_dtype", lambda device: torch.float32)
    colorizer = Colorizer(FORMAT_1)
    state = colorizer.model.torch.network.state_dict()
    assert all(torch.equal(state[name], v.float()) for name, v in load_file(FORMAT_1).items())
    (chroma,) = colorizer.model.encode(Photo(data.camera()[::12, ::12].copy()), cells=64).colorize()
    # From version 0.1.0: the mean of the transformer's codes, decoded. That version did not blur
    # the backbone's view, and nor do we when a photo is this small.
    expected = [[0.0041, 0.0533], [-0.0154, 0.0012], [0.0353, 0.0284]]
    assert chroma[[5, 20, 38], [5, 14, 34]] == pytest.approx(np.array(expected), abs=1e-3)
    assert len(colorizer.open(data.camera()[::8, ::8]).colorize(variants=2)) == 2


def test_format_1_weights_still_tell_materials_apart():
    materials = Colorizer(FORMAT_1).model.encode(Photo(data.camera()), cells=256).materials
    assert materials["sky"][1, 13] > 0.5 and materials["clothes"][7, 3] > 0.5


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format": 99}, "newer"), ({"backbone": "x"}, "another gray"), ({"format": 2}, "damaged")],
)
def test_foreign_weights_are_refused(tmp_path, change, message):
    with safe_open(FORMAT_1, "pt") as file:
        about = json.loads(file.metadata()["photochrom"]) | change
    save_file(load_file(FORMAT_1), tmp_path / "w", {"photochrom": json.dumps(about)})
    with pytest.raises(ModelError, match=message):
        Colorizer(tmp_path / "w")
