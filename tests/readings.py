"""The tables in tests/sentences, and their notation."""

from pathlib import Path


def table(name):
    """Readings by sentence."""
    lines = (Path(__file__).parent / "sentences" / f"{name}.txt").read_text("utf-8").splitlines()
    rows = (line.rpartition(" =>") for line in lines if line and not line.startswith("# "))
    return {text.replace("\\n", "\n"): reading.strip() for text, _, reading in rows}


def _thing(phrase):
    place = f"@{phrase.place}" if phrase.place else ""
    number = f"*{phrase.number}" if (phrase.number or 0) > 1 else ""
    return "".join(phrase.words[-1:]) + place + number


def notation(phrases, notes=()):
    painted = [
        "+".join(shade.name for shade in (phrase.shade, *phrase.ignored))
        + f"|{_thing(phrase)}"
        + (f"~{phrase.current.name}" if phrase.current else "")
        + (f"<{_thing(phrase.owner)}" if phrase.owner else "")
        for phrase in phrases
        if phrase.shade
    ]
    return "; ".join(painted or sorted({f"!{note.kind}" for note in notes}))
