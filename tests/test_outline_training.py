"""`python -m photochrom.training.outlines`, on tiny sets in the layouts of the public ones."""

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file
from scipy.io import savemat

from photochrom.outline.heads import HEADS, ClickHead
from photochrom.outline.parsing import KINDS
from photochrom.training.outlines.__main__ import main
from photochrom.training.outlines.click_examples import clicks
from photochrom.training.outlines.fitting import fit, mean_iou
from photochrom.training.outlines.parsing_examples import parsed
from photochrom.training.outlines.scenes import dressed, people


@pytest.fixture(scope="module")
def scene(truth, tmp_path_factory):
    folder, labels = tmp_path_factory.mktemp("garments"), np.zeros((512, 512), np.uint8)
    labels[270:500, 40:260], labels[20:70, 170:280] = 1, 2
    for part in ("photos", "annotations/pixel-level"):
        (folder / part).mkdir(parents=True)
    Image.fromarray(truth).save(folder / "photos/0001.jpg")
    savemat(folder / "annotations/pixel-level/0001.mat", {"groundtruth": labels})
    savemat(folder / "label_list.mat", {"label_list": np.array(["null", "suit", "hair"], object)})
    (only,) = dressed(folder, np.random.default_rng(0))
    return only


def test_the_click_network_learns_from_labelled_garments(colorizer, scene):
    examples = list(clicks(colorizer.model, scene, np.random.default_rng(0)))
    torch.manual_seed(0)
    fit(head := ClickHead(), examples, epochs=30)
    assert len(examples) == 4 and mean_iou(head, examples)[0] > 0.6


def test_each_cell_is_labelled_with_a_kind_of_garment(colorizer, scene):
    target = parsed(colorizer.model, scene).target[0]
    assert [KINDS[kind] for kind in target.argmax(0).unique()] == ["none", "body", "coat"]
    assert torch.allclose(target.sum(0), torch.ones(1), atol=1e-4)


def test_only_the_people_of_coco_are_read(truth, tmp_path):
    for part in ("images/train", "labels/train"):
        (tmp_path / part).mkdir(parents=True)
    Image.fromarray(truth).save(tmp_path / "images/train/1.jpg")
    (tmp_path / "labels/train/1.txt").write_text("0 0 0 .5 0 .5 1 0 1\n2 .6 .6 1 .6 1 1\n")
    ((person,),) = (scene.things for scene in people(tmp_path))
    assert person.mask.mean() == pytest.approx(0.5, abs=0.01)


def test_the_command_writes_a_head_that_loads(truth, tmp_path, capsys):
    turns = np.linspace(0, 20, 49)
    marks = np.stack([np.cos(turns), np.sin(turns)], 1) * 35 + (225, 120)
    for part in ("images_data_crop", "images_tracker"):
        (tmp_path / part).mkdir()
    for number in range(5):
        Image.fromarray(truth).save(tmp_path / f"images_data_crop/{number}.jpg")
        savemat(tmp_path / f"images_tracker/{number}.mat", {"tracker": marks})
    arguments = ["face", str(tmp_path / "face.safetensors"), "--portraits", str(tmp_path)]
    main([*arguments, "--epochs", "3"])
    HEADS["face"]().load_state_dict(load_file(arguments[1]))
    assert "held-out IoU" in capsys.readouterr().out
    with pytest.raises(SystemExit):
        main(arguments)
    assert "exists" in capsys.readouterr().err
