"""Starting the editor."""

import os
import secrets
import socket
import sys
import threading
import webbrowser
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import uvicorn
from fastapi import APIRouter

from photochrom.controls.hint import parse_color
from photochrom.editor.app import create_app
from photochrom.editor.guard import LOOPBACK
from photochrom.editor.pictures import encoded
from photochrom.editor.store import Store
from photochrom.errors import PhotochromError
from photochrom.model.pretrained import DETR, SAM_2
from photochrom.outline.models import load_detr, load_segmenter
from photochrom.session import Colorizer

_USUAL_PORT = 8765
"""Tried first, since the browser keeps palettes by address."""
_SWITCH_SECONDS = 0.0005
"""While one thread imports PyTorch, a request waits this long for the interpreter after each call
into NumPy or OpenCV. Python's default is ten times as long."""


def listen(host: str, port: int | None) -> socket.socket:
    if port is None:
        with suppress(PhotochromError):
            return listen(host, _USUAL_PORT)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port or 0), family=family)
    except (OSError, OverflowError) as error:
        raise PhotochromError(f"cannot listen on {host}, port {port}: {error}") from error
    # Else a small answer can wait 40 ms for the client to acknowledge its header.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(
    store: Store,
    host: str,
    port: int | None,
    browse: bool,
    key: str | None = None,
    routers: Sequence[APIRouter] = (),
) -> None:
    """Runs until Ctrl+C. The page starts on the photo whose id is `key`."""
    listener = listen(host, port)
    sys.setswitchinterval(_SWITCH_SECONDS)
    threading.Thread(target=_warm_up, args=(store.colorizer,), daemon=True).start()

    token = None if host in LOOPBACK else secrets.token_urlsafe(24)
    name = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    query, fragment = f"?token={token}" if token else "", f"#{key}" if key else ""
    address = f"http://{name}:{listener.getsockname()[1]}/{query}{fragment}"
    print(
        f"The editor is at {address}\nYour work is kept in {store.root}. Ctrl+C stops it.",
        flush=True,
    )
    if browse:
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
    config = uvicorn.Config(
        create_app(store, token, routers), log_level="warning", ws="none", lifespan="off"
    )
    uvicorn.Server(config).run([listener])


def _yield_the_processor() -> None:
    """Lets requests go before this thread, on Linux, where each thread has its own priority."""
    if sys.platform == "linux":
        os.nice(19)


def _warm_up(colorizer: Colorizer) -> None:
    """Loads the models while the user picks a photo. The page reports a failure when it recurs."""
    with suppress(PhotochromError):
        session = colorizer.open(np.zeros((48, 64), np.uint8))
        encoded(session.colorize()[0], 1000, None)
        _yield_the_processor()  # only now, since ONNX Runtime's threads would inherit it
        parse_color("red")
        _ = colorizer.model.torch
        for model, load in ((SAM_2, load_segmenter), (DETR, load_detr)):
            if model.home.is_dir():  # a download waits for the page, which shows its progress
                load(colorizer.model.device)
