"""What the cells of a CSV's row say, as people type them and as spreadsheets save them."""

import re
from pathlib import Path
from typing import Any

from photochrom.controls.hint import Hint
from photochrom.controls.looks import worn
from photochrom.errors import ControlError
from photochrom.result import MOST_VARIANTS, check_adjustment

# A spreadsheet saves a checkbox in its own language.
_YES = "yes y x 1 true skip ✓ ✔ ja wahr oui vrai sí si verdadero vero sim verdadeiro waar".split()
_NO = "no n 0 false - nein falsch non faux falso não nee onwaar".split()


def settings_in(cells: dict[str, str], folder: Path) -> dict[str, Any]:
    """The fields of a recipe, from the filled cells by their columns. Paths start at `folder`."""
    settings: dict[str, Any] = {}
    for column, text in cells.items():
        match column:
            case "text":
                settings["text"] = text
            case "reference":
                names = (name.replace("\\", "/") for name in _items(text))
                settings["references"] = tuple(folder / name for name in names)
            case "look":
                settings["looks"] = tuple(map(worn, _items(text)))
            case "hints":
                settings["hints"] = tuple(map(parse_hint, _items(re.sub("[;\n]", "|", text))))
            case "saturation":
                settings["saturation"] = _number(column, text)
                check_adjustment(settings["saturation"], 0)
            case "variant":
                if (number := _number(column, text)) not in range(1, MOST_VARIANTS + 1):
                    raise ControlError(f"variant must be from 1 to {MOST_VARIANTS}, not {text!r}")
                settings |= {"variant": int(number), "variants": 1}
    return {name: value for name, value in settings.items() if value != ()}


def parse_hint(text: str) -> Hint:
    try:
        x, y, color = text.split(",", 2)
        return Hint(float(x), float(y), color.strip())
    except ValueError:
        raise ControlError(f"the hint {text!r} is not X,Y,COLOR, as in 410,620,navy") from None


def is_yes(text: str) -> bool:
    word = re.sub(r"[.,]0+$", "", text.casefold())  # a column of numbers may have decimals
    if word and word not in _YES + _NO:
        raise ControlError(f"skip must be yes, no or empty, not {text!r}")
    return word in _YES


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split("|") if item.strip()]


def _number(column: str, text: str) -> float:
    """With a decimal point or comma, or as a percentage. None is large enough for thousands."""
    try:
        return float(text.removesuffix("%").replace(",", ".")) / (100 if "%" in text else 1)
    except ValueError:
        raise ControlError(f"{column} must be a number, not {text!r}") from None
