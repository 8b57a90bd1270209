"""SAM 2.1, a promptable segmenter: from points or a box to masks, in NumPy."""

import json
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from photochrom.model.pretrained import SAM_2
from photochrom.photo.color import Floats

_MEAN = torch.tensor((0.485, 0.456, 0.406))[:, None, None]
_DEVIATION = torch.tensor((0.229, 0.224, 0.225))[:, None, None]


@dataclass(frozen=True)
class Embedding:
    """A picture's features, at a quarter, an eighth and a sixteenth of its size."""

    fine: list[Tensor]
    coarse: Tensor
    positions: Tensor


class Segmenter:
    def __init__(self, device: str) -> None:
        # Imported here, because that takes longer than colorizing several photos.
        from transformers import Sam2Config, Sam2Model

        # The file describes a model for video, of which we use the part for single pictures.
        about = json.loads((SAM_2.folder() / "config.json").read_text())
        parts = ("vision_config", "prompt_encoder_config", "mask_decoder_config")
        with torch.device("meta"):
            self.network = Sam2Model(Sam2Config(**{part: about[part] for part in parts}))
        state = SAM_2.tensors()
        self.network.load_state_dict({k: state[k] for k in self.network.state_dict()}, assign=True)
        self.network.to(device).eval().requires_grad_(False)
        self.device = device

    @torch.inference_mode()
    def embed(self, gray: Floats) -> Embedding:
        """`gray` is (h, w) in 0..1, and its sides are multiples of 32."""
        pixels = ((torch.from_numpy(gray) - _MEAN) / _DEVIATION)[None].to(self.device)
        decoder = self.network.mask_decoder
        quarter, eighth, sixteenth = self.network.vision_encoder(pixels).fpn_hidden_states
        y, x = ((torch.arange(n, device=self.device) + 0.5) / n for n in sixteenth.shape[2:])
        centres = torch.stack(torch.meshgrid(x, y, indexing="xy"), -1)
        return Embedding(
            [decoder.conv_s0(quarter), decoder.conv_s1(eighth)],
            sixteenth + self.network.no_memory_embedding.view(1, -1, 1, 1),
            self.network.shared_image_embedding(centres).permute(2, 0, 1)[None],
        )

    @torch.inference_mode()
    def segment(
        self, embedding: Embedding, xy: Floats, labels: list[int], several: bool
    ) -> tuple[Floats, Floats]:
        """Mask logits (M, h / 4, w / 4), and the IoU (M) that the network expects of each.

        `xy` (K, 2) runs from 0 to 1 across the picture. A label is 1 for a point on the thing,
        0 for one off it, and 2 and 3 for the corners of its box. M is 3 if `several`, else 1.
        """
        encoder = self.network.prompt_encoder
        points = torch.tensor(xy * encoder.input_image_size - 0.5, dtype=torch.float32)
        prompt = points[None, None].to(self.device), torch.tensor([[labels]], device=self.device)
        logits, scores, *_ = self.network.mask_decoder(
            image_embeddings=embedding.coarse,
            image_positional_embeddings=embedding.positions,
            sparse_prompt_embeddings=encoder(*prompt, None, None)[0],
            dense_prompt_embeddings=encoder.no_mask_embed.weight.view(1, -1, 1, 1),
            multimask_output=several,
            high_resolution_features=embedding.fine,
        )
        return np.asarray(logits[0, 0].cpu()), np.asarray(scores[0, 0].cpu())
