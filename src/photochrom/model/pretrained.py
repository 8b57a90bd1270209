"""Files of other people's models: fetched on first need, pinned by revision and by hash.

The Hub's client and PyTorch are imported where they are used: both are slow to import.
"""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from safetensors import SafetensorError

from photochrom.errors import ModelError
from photochrom.photo.digest import sha256

if TYPE_CHECKING:
    from torch import Tensor


def cache_folder() -> Path:
    """Where models are kept: the Hugging Face cache, unless PHOTOCHROM_CACHE names another."""
    from huggingface_hub import constants

    return Path(os.environ.get("PHOTOCHROM_CACHE") or constants.HF_HUB_CACHE).expanduser()


@dataclass(frozen=True)
class Pretrained:
    """One revision of a Hugging Face repository, with the SHA-256 of each file that we use."""

    repository: str
    revision: str
    megabytes: int
    hashes: dict[str, str]

    @property
    def home(self) -> Path:
        """The repository's folder in the cache, which is what to copy to another machine."""
        return cache_folder() / f"models--{self.repository.replace('/', '--')}"

    def folder(self, verify: bool = False) -> Path:
        """The local folder that holds the files, downloading and checking any that it lacks.

        `verify` checks again those that it has, and replaces any that were damaged since.
        """
        from huggingface_hub import try_to_load_from_cache

        for name in self.hashes:
            cached = try_to_load_from_cache(self.repository, name, cache_folder(), self.revision)
            if not isinstance(cached, str):
                path = self._download(name, again=False)
            elif verify and sha256(Path(cached)) != self.hashes[name]:
                path = self._download(name, again=True)
            else:
                path = Path(cached)
        return path.parent

    def tensors(self) -> dict[str, "Tensor"]:
        from safetensors.torch import load_file

        path = self.folder() / "model.safetensors"
        try:
            return load_file(path)
        except (OSError, SafetensorError) as error:
            raise ModelError(f"{path} is damaged; run `photochrom download` to mend it") from error

    def _download(self, name: str, again: bool) -> Path:
        from huggingface_hub import hf_hub_download

        _DOWNLOADING[self.repository] = self
        try:
            path = Path(
                hf_hub_download(
                    self.repository,
                    name,
                    revision=self.revision,
                    cache_dir=cache_folder(),
                    force_download=again,
                )
            )
            if sha256(path) != self.hashes[name]:
                path.resolve().unlink()  # the cache's entry is a link to the file
                path.unlink(missing_ok=True)
                raise ValueError("it is not the file that Photochrom was made with")
        except Exception as error:  # the hub's client raises its HTTP library's errors too
            cause = str(error).partition("\n")[0][:120]
            raise ModelError(
                f"could not download {name} of {self.repository} ({cause}). Check the connection "
                f"and run `photochrom download`, or copy {self.home} from a machine that has it"
            ) from error
        finally:
            _DOWNLOADING.pop(self.repository, None)
        return path


_DOWNLOADING: dict[str, Pretrained] = {}


def downloads() -> dict[str, float]:
    """The models that this process is downloading, each with the share that has arrived."""
    shares = {}
    for repository, model in _DOWNLOADING.copy().items():
        with suppress(OSError):  # a file may be moved while it is counted
            arrived = sum(path.stat().st_size for path in model.home.glob("blobs/*"))
            shares[repository] = min(arrived / model.megabytes / 1e6, 1)
    return shares


DINOV2 = Pretrained(
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    88,
    {"model.safetensors": "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"},
)
OWL_VIT = Pretrained(
    "google/owlvit-base-patch32",
    "cbc355fb364588351c5d51c7f74465e8e7ec6f72",
    613,
    {
        "model.safetensors": "4dbe0399f0b7d7c8dddf1535a98769cc30743bebc877aea681998c8d984ce52b",
        "vocab.json": "e089ad92ba36837a0d31433e555c8f45fe601ab5c221d4f607ded32d9f7a4349",
        "merges.txt": "9fd691f7c8039210e0fced15865466c65820d09b63988b0174bfe25de299051a",
    },
)
DETR = Pretrained(
    "facebook/detr-resnet-50",
    "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    167,
    {"model.safetensors": "830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81"},
)
SAM_2 = Pretrained(
    "facebook/sam2.1-hiera-tiny",
    "de431c4043854a71d8101e17995dfe596bf101a5",
    156,
    {
        "model.safetensors": "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7",
        "config.json": "860aff9751b139d83a4ad7df1e5535416fded533e0ead02625edbefcb9953cce",
    },
)
MINILM = Pretrained(
    "sentence-transformers/all-MiniLM-L6-v2",
    "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    91,
    {
        "model.safetensors": "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
        "tokenizer.json": "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
    },
)
RESNET_50 = Pretrained(
    "microsoft/resnet-50",
    "34c2154c194f829b11125337b98c8f5f9965ff19",
    102,
    {
        "model.safetensors": "9c6061af1f450bb0847e529fd742aa5066017be379c71bbf5546b198e5b13a1e",
        "config.json": "a1be0f56d516d0b55f9844ce0fbfe5fb359195cba6c6c102d41ae6c202c84d5e",
    },
)
VGG_16 = Pretrained(
    "timm/vgg16.tv_in1k",
    "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
    553,
    {"model.safetensors": "57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8"},
)
