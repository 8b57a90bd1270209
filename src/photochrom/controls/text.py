"""Words as instructions: what to look for, what to call it, and what cannot be followed."""

from dataclasses import dataclass

from photochrom.controls.captions import PEOPLE, Phrase, read
from photochrom.controls.colors import Shade, shade_named
from photochrom.controls.hint import chroma_of
from photochrom.controls.notes import Note
from photochrom.errors import ControlError
from photochrom.model.classes import CLASSES
from photochrom.outline import Query
from photochrom.outline.vocabulary import GARMENTS, PATTERNS

_OBJECTS = {*PEOPLE, *GARMENTS, *(name.split()[-1] for name in CLASSES)}
_PLACES = {"middle": "in the middle", "front": "in the foreground", "back": "in the background"}


@dataclass(frozen=True)
class Instructions:
    phrases: dict[int, Phrase]
    """Those that colour something, by their place among the text's phrases."""
    setting: str
    """What the text says of the whole scene, such as "sunset"."""
    notes: list[Note]


def instructions_in(text: str, has_region: bool, objects: bool) -> Instructions:
    """A bare colour fills a region. With `objects`, words need no colour."""
    reading = read(text)
    phrases, setting, notes = {}, [], list(reading.notes)
    for index, phrase in enumerate(reading.phrases):
        said = phrase.text
        if phrase.shade is None and not objects:
            message = f'"{said}" names no colour, so it paints nothing'
            notes.append(Note("no-color", f"{message}; --objects reads such words", said))
        elif phrase.shade is None and not _is_object(phrase):
            setting.append(phrase.thing)
        elif not phrase.words and not has_region:
            notes.append(Note("no-object", f'"{said}" names nothing to colour', said))
        else:
            phrases[index] = phrase
    return Instructions(phrases, ", ".join(setting), notes)


def query_of(phrase: Phrase) -> Query:
    if phrase.owner and phrase.words[-1] in PATTERNS:
        return query_of(phrase.owner)
    a, b = chroma_of([phrase.current.rgb])[0].tolist() if phrase.current else (0, 0)
    return Query(
        phrase.visible_thing,
        place=phrase.place,
        number=phrase.number,
        plural=phrase.is_plural,
        definite=phrase.definite,
        owner=query_of(phrase.owner) if phrase.owner and phrase.owner.words else None,
        color=(a, b) if phrase.current else None,
        implied=phrase.implied,
    )


def person_in(words: str) -> Query:
    """Who is meant by words such as "the woman on the left"."""
    phrases = [phrase for phrase in read(words).phrases if phrase.words]
    if len(phrases) != 1:
        raise ControlError(f'"{words}" must name who gets the look, as "the man on the left" does')
    return query_of(phrases[0])


def shade_of(color: str) -> Shade:
    """Of a step's colour: a hex code, or colour words."""
    if (shade := shade_named(color.split())) is None:
        raise ControlError(f"unknown colour {color[:40]!r}")
    return shade


def layer_name(phrase: Phrase) -> str:
    """Such as "man's coat (left)"."""
    owner = phrase.owner
    name = f"{owner.thing}'s {phrase.thing}" if owner and owner.words else phrase.thing
    place = phrase.place or (owner and owner.place)
    return f"{name} ({place})" if place else name


def wording_of(phrase: Phrase) -> str:
    """Words that mean this one phrase, without the rest of its sentence."""
    place = f" {_PLACES.get(phrase.place, f'on the {phrase.place}')}" if phrase.place else ""
    if phrase.owner and phrase.owner.words:
        owner = wording_of(phrase.owner).removeprefix("the ")
        if phrase.owner.place:
            return f"the {owner} with {phrase.text}{place}"
        return f"the {owner}'s {phrase.text}{place}"
    return f"the {phrase.text}{place}" if place else phrase.text


def not_found(phrase: Phrase, has_region: bool) -> Note:
    thing = f"such {phrase.thing}" if phrase.owner or phrase.place else phrase.thing
    where = "in the region" if has_region else "in the photo"
    message = f'"{wording_of(phrase)}": found no {thing} {where}'
    return Note("not-found", message, phrase.text)


def caveats(phrase: Phrase, lightness: float, x: float, y: float, objects: bool) -> list[Note]:
    """On colours that a thing of that lightness, at that place, does not get as they were named."""
    problems = [
        f"words give a thing one colour; add {other.name} with a stroke"
        for other in phrase.ignored
        if not objects
    ]
    if (shade := phrase.shade) and not shade.is_reachable(lightness, phrase.surface):
        tone = "light" if lightness > shade.lightness else "dark"
        problems.append(f"it is too {tone} to look {shade.name}, and its lightness never changes")
    return [Note("unreachable", f'"{phrase.text}": {text}', phrase.text, x, y) for text in problems]


def _is_object(phrase: Phrase) -> bool:
    """Whether colourless words name an object, as "an old truck" does and "dusk" does not."""
    last = phrase.thing.rpartition(" ")[2]
    return not _OBJECTS.isdisjoint((last, last.removesuffix("s"), last.removesuffix("es")))
