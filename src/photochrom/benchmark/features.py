"""Each feature as a function of the turn, for each interface that offers it."""

import json
import subprocess
import sys
import threading
from collections.abc import Callable
from urllib.request import ProxyHandler, Request, build_opener

from photochrom.benchmark.inputs import TEXTS, Inputs
from photochrom.controls.hint import Hint
from photochrom.model.config import SHIPPED
from photochrom.photo.reading import read_photo
from photochrom.result import Result
from photochrom.session import Colorizer

Features = dict[str, Callable[[int], object]]


def library(inputs: Inputs, colorizer: Colorizer) -> Features:
    """In memory, to full-size pixels. All but the first four work on an open photo."""
    pixels = read_photo(inputs.photo).rgb()
    session = colorizer.open(pixels)
    (start,) = session.colorize()
    strokes, region = read_photo(inputs.strokes), read_photo(inputs.region)

    def shown(results: list[Result]) -> object:
        return [result.to_array().shape for result in results]

    return {
        "automatic": lambda turn: shown(colorizer.open(pixels).colorize()),
        "4 variants": lambda turn: shown(colorizer.open(pixels).colorize(variants=4, seed=turn)),
        "first text": lambda turn: shown(
            colorizer.open(pixels).colorize(text=TEXTS[turn % len(TEXTS)])
        ),
        "objects": lambda turn: shown(colorizer.open(pixels).colorize(objects=True)),
        "hint": lambda turn: shown(session.colorize(hints=[Hint(*inputs.spot(), "navy")])),
        "strokes": lambda turn: shown(session.colorize(strokes=strokes)),
        "text": lambda turn: shown(session.colorize(text=TEXTS[turn % len(TEXTS)])),
        "reference": lambda turn: shown(session.colorize(reference=inputs.reference(turn))),
        "recolour": lambda turn: shown(session.recolor(start, region, text="red")),
    }


def command(inputs: Inputs, model_options: list[str]) -> Features:
    """From the start of a process to saved files."""

    def run(*arguments: object) -> Callable[[int], object]:
        def once(turn: int) -> object:
            output = inputs.folder / f"out-{id(arguments)}-{turn}"
            words = [*map(str, arguments), "-o", str(output), *model_options]
            return subprocess.run(
                [sys.executable, "-m", "photochrom", *words], check=True, capture_output=True
            )

        return once

    colorize = "colorize", inputs.photo
    return {
        "--help": run("--help"),
        "automatic": run(*colorize),
        "4 variants": run(*colorize, "--variants", 4),
        "hint": run(*colorize, "--hint", "{},{},navy".format(*inputs.spot())),
        "strokes": run(*colorize, "--strokes", inputs.strokes),
        "text": run(*colorize, "--text", TEXTS[0]),
        "reference": run(*colorize, "--reference", inputs.reference(0)),
        "recolour": run("recolor", inputs.photo, "--region", inputs.region, "--text", "red"),
        "objects": run(*colorize, "--objects"),
        "folder of 12": run("colorize", inputs.folder / "album"),
    }


def editor(inputs: Inputs, colorizer: Colorizer) -> Features:
    """Over loopback, from a request to the bytes of the new preview."""
    import uvicorn

    from photochrom.editor.app import create_app
    from photochrom.editor.server import listen
    from photochrom.editor.store import Store

    listener = listen("127.0.0.1", 0)
    app = create_app(Store(colorizer, inputs.folder / "work"))
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
    threading.Thread(target=server.run, args=([listener],), daemon=True).start()
    address, opener = (
        f"http://127.0.0.1:{listener.getsockname()[1]}/api/photos",
        build_opener(ProxyHandler({})),
    )

    def call(path: str, body: bytes | None = None) -> bytes:
        with opener.open(
            Request(address + path, body, {"Content-Type": "application/json"})
        ) as answer:
            return bytes(answer.read())

    def shown(path: str, body: bytes) -> str:
        key: str = json.loads(call(path, body))["id"]
        call(f"/{key}/picture?pixels=1200000")
        return key

    def change(**command: object) -> str:
        return shown(f"/{keys[-1]}/changes", json.dumps({"command": command}).encode())

    def stroke(*path: tuple[int, int]) -> Callable[[int], object]:
        return lambda turn: change(do="click", path=path, color=("#203080", "#803020")[turn % 2])

    def variants(turn: int) -> None:
        state = json.loads(call(f"/{keys[-1]}/variants", b""))
        call(f"/{keys[-1]}/picture?pixels=20000&variant={state['variants']}")

    keys: list[str] = []
    corners = [inputs.spot(0.1, 0.5), inputs.spot(0.6, 0.5), inputs.spot(0.3, 1)]
    return {
        "automatic": lambda turn: keys.append(
            shown(f"?name={len(keys)}", inputs.photo.read_bytes())
        ),
        "3 more variants": variants,
        "hint": stroke(inputs.spot()),
        "strokes": stroke(inputs.spot(), inputs.spot(0.4, 0.8)),
        "recolour": lambda turn: change(do="region", area=[corners], color="#a02020"),
        "export": lambda turn: call(f"/{keys[-1]}/export/jpg"),
        "text": lambda turn: change(do="words", text=TEXTS[turn % len(TEXTS)]),
        "reference": lambda turn: shown(
            f"/{keys[-1]}/references", inputs.reference(turn).read_bytes()
        ),
        "objects": lambda turn: change(do="thing", thing=0, color="#a8481a"),
    }


def training(inputs: Inputs, colorizer: Colorizer) -> Features:
    """A step in which the backbone learns too, as it does on a GPU."""
    from photochrom.model.weights import load_weights
    from photochrom.training.frame_objective import FrameObjective
    from photochrom.training.optimizer import Optimizer
    from photochrom.training.photos import read_shard, write_shard
    from photochrom.training.sources import LiveExamples

    device, shard = colorizer.model.torch.device, inputs.folder / "0.photos"
    write_shard(shard, [inputs.reference(turn) for turn in range(8)])
    teacher, network = (load_weights(SHIPPED).to(device) for _ in range(2))
    source = LiveExamples(read_shard(shard), teacher, device)
    objective = FrameObjective(network, backbone_learns=True).to(device)
    optimizer = Optimizer(objective, 1e-4)

    def step(turn: int) -> None:
        objective.total(objective(source(8, 0))).backward()
        optimizer.step(turn, 100)

    return {"a step of 8 photos": step}
