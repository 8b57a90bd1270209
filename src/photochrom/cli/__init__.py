"""The `photochrom` command. Each subcommand imports the library only when it runs."""

import argparse
import io
import logging
import os
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from photochrom import __version__
from photochrom.cli import (
    benchmark,
    colorize,
    download,
    edit,
    evaluate,
    export,
    film,
    review,
    train,
)
from photochrom.cli.options import UsageError
from photochrom.errors import PhotochromError, lacks_memory

_EXTRAS = {
    **dict.fromkeys(("fastapi", "uvicorn", "pydantic", "starlette"), "editor"),
    **dict.fromkeys(("accelerate", "skimage", "transformers"), "train"),
    "av": "film",
    "ray": "ray",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _Parser(prog="photochrom", description="Colorize black-and-white photographs.")
    parser.add_argument("--version", action="version", version=f"photochrom {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (colorize, edit, review, export, film, download, train, evaluate, benchmark):
        module.add_to(commands)
    options = parser.parse_args(arguments)

    if isinstance(sys.stdout, io.TextIOWrapper):  # a file's name need not fit the terminal's code
        sys.stdout.reconfigure(errors="backslashreplace")
    # These log every oddity of a file; what matters reaches the user as our own error.
    for name in ("tifffile", "imagecodecs", "psd_tools", "huggingface_hub"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", module="PIL")
    try:
        status = int(options.run(options))
        sys.stdout.flush()
        return status
    except UsageError as error:
        print(f"photochrom: {error}", file=sys.stderr)
        return 2
    except PhotochromError as error:
        problem = str(error)
    except ModuleNotFoundError as error:
        if (extra := _EXTRAS.get((error.name or "").partition(".")[0])) is None:
            raise
        problem = f'this needs an extra; in Photochrom\'s folder, run: pip install ".[{extra}]"'
    except KeyboardInterrupt:
        print("\nphotochrom: stopped", file=sys.stderr)
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes it on exit
        return 141
    except OSError as error:
        problem = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except Exception as error:
        if not lacks_memory(error):
            raise
        problem = "there is not enough memory; close other programs, or use a smaller photo"
    print(f"photochrom: {problem}", file=sys.stderr)
    return 1
