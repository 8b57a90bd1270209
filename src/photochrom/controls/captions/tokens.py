"""From text to sentences of tokens: tidy the spelling, find the colours, and class the words."""

import re
import unicodedata
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import groupby

from photochrom.controls.captions.phrase import Phrase
from photochrom.controls.captions.vocabulary import (
    PEOPLE,
    is_inflected_verb,
    is_personal,
    is_plural,
    parts_of_speech,
    word_set,
)
from photochrom.controls.colors import MODIFIERS, Shade, shade_named


class Kind(Enum):
    WORD = auto()  # a noun, an adjective, or a verb that `chunks` has yet to recognize
    COLOR = auto()
    PLACE = auto()  # "on the left"
    ARTICLE = auto()
    NUMBER = auto()
    POSSESSIVE = auto()
    PRONOUN = auto()
    GENITIVE = auto()  # "'s"
    RELATIVE = auto()
    BE = auto()
    HAVE = auto()
    WEAR = auto()
    COMMAND = auto()
    PREPOSITION = auto()
    AND = auto()
    NOT = auto()
    COMPARISON = auto()
    END = auto()
    VERB = auto()  # any other verb; made by `chunks`
    THING = auto()  # a noun phrase; made by `chunks`


@dataclass(frozen=True)
class Token:
    kind: Kind
    text: str
    shades: tuple[Shade, ...] = ()
    """Of a COLOR."""
    place: str | None = None
    """Of a PLACE."""
    phrase: Phrase | None = None
    """Of a THING."""
    determiner: str = ""
    """Of a THING: its article or possessive."""
    parts: tuple[Phrase, ...] = ()
    """Of a THING: the hair of "a red-haired girl"."""


END = Token(Kind.END, "")
NUMBERS = {"both": 2} | {
    word: value
    for value, word in enumerate("one two three four five six seven eight nine ten".split(), 1)
}
PLACES = {
    **dict.fromkeys(("left", "leftmost"), "left"),
    **dict.fromkeys(("right", "rightmost"), "right"),
    **dict.fromkeys(("middle", "centre", "center", "central"), "middle"),
    **dict.fromkeys(("top", "upper"), "top"),
    **dict.fromkeys(("bottom", "lower"), "bottom"),
    **dict.fromkeys(("foreground", "front"), "front"),
    **dict.fromkeys(("background", "back", "distance"), "back"),
}
_CLASSES = {
    Kind.ARTICLE: """a an the this that these those my our your some several many each every all
        another any""",
    Kind.NUMBER: " ".join(NUMBERS),
    Kind.POSSESSIVE: "his her their its hers theirs",
    Kind.PRONOUN: "he she they him them it",
    Kind.GENITIVE: "'s",
    Kind.RELATIVE: "who which whose",
    Kind.BE: "is are was were be been being become becomes seems appears :",
    Kind.HAVE: "has have had having holds hold holding held carries carry carrying carried",
    Kind.WEAR: "wears wear wearing wore dressed clothed",
    Kind.PREPOSITION: """in with of on at by to for from into onto under over above below beneath
        underneath behind beside near next against across along alongside around between among
        inside outside through toward towards past down up off out atop during as like about""",
    Kind.AND: "and , but while whereas then or nor where when because so",
    Kind.NOT: "not no never neither without less remove avoid",
    Kind.COMPARISON: "same than except unless if everything anything",
    Kind.END: ".",
}
_KINDS = {word: kind for kind, words in _CLASSES.items() for word in words.split()}
_COMMANDS = word_set(
    """make paint color colour recolor recolour colorize colourize colorise colourise dye tint turn
    change set give put use add keep let want like replace swap"""
)
"""Only at the start of a clause; most of them are also nouns."""
_FILLERS = word_set(
    """please thanks i we you me should must would could shall will do does did there here also
    too just more very quite really maybe perhaps now still other"""
)
_COLOR_NOUNS = word_set("color colour colors colours colored coloured tint hue tone")
"""They add nothing to "eye colour: blue"."""
_NOT_COLORS = frozenset(
    tuple(compound.split("-"))
    for compound in """ice-cream olive-tree olive-trees rose-bush golden-hour navy-officer
        navy-ship""".split()
)
_LONGEST_COLOR = 5

_DATE = r"(?:(?:1[6-9]|20)\d\d(?:'?s)?|'?\d0s|'\d\d|\d+(?:st|nd|rd|th)[ -]century)\b"
_PICTURE = r"(?:photo|photograph|picture|image|portrait|frame|shot)\b"
_REWRITES = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in {
        # Contractions, and apostrophes that were left out.
        r"\b(?:can'?t|cannot|won't|dont|doesnt)\b|n't\b": " not",
        r"\b(is|are|was)nt\b": r"\1 not",
        r"\b(he|she|it|that|who|there)'s\b": r"\1 is",
        r"'re\b": " are",
        r"'(?:d|ll|ve|m)\b|\blet's\b": "",
        r"\b(man|woman|men|women|child|children)s\b": r"\1's",
        r"(?<=s)'(?=\s)(?! (?:is|are|and)\b)": "'s",
        # Numbers that count nothing: dates, ages, and those of a list.
        rf"(?:\b(?:in|from|of|circa) (?:the )?)?(?<![\w#])(?<!\d\.){_DATE}": "",
        r"\b\w+[ -]years?[ -]old\b": "",
        r"(?:^|(?<=[a-z,;] ))\d\d?[.)] (?=\w)|^ ?[-*•] ": ". ",
        # Words about the picture, or about the wish.
        rf"\b(?:black (?:and|&) white|black-and-white|b&w|sepia) (?={_PICTURE})": "",
        rf"\b(?:of|in) (?:the|this) {_PICTURE}|\b(?:an? )?(?:{_PICTURE}|close[ -]?up) of\b": "",
        r"\b(?:can|could) you\b|\bi (?:think|believe|know|guess|remember)(?: that)?\b": "",
        r"\b(?:needs?|ought|has|have) to\b|\b(?:kind|sort) of\b|\ba (?:bit|touch)(?: of)?\b": "",
        r"\b(?:the )?colou?r of\b|\bin colou?r\b|\b(?:shade|tone|hue)s? of\b": "",
        r"\b(?:instead of|rather than)\b": "not",
        # Punctuation.
        r"-+>|=>?|→| [-\u2013\u2014]+ ": " : ",
        r"[!?;\n]": " . ",
        r"[&+]": " and ",
        r" +": " ",
    }.items()
]
_TOKEN = re.compile(r"(?:rgb|hsl|oklch)\([^()]*\)|#\w+|'s\b|\w+|[.,:/|]")


def sentences(text: str) -> list[list[Token]]:
    plain = unicodedata.normalize("NFKC", text).lower().replace("\u2019", "'")
    plain = re.sub(r"[^\S\n]+", " ", plain)
    for pattern, replacement in _REWRITES:
        plain = pattern.sub(replacement, plain)
    words = ["," if word in "/|" else word for word in _TOKEN.findall(plain)]
    tokens = _with_places(_classify(words))
    parts = groupby(tokens, lambda token: token.kind is Kind.END)
    return [list(sentence) for is_end, sentence in parts if not is_end]


def spelled(tokens: list[Token]) -> str:
    """The tokens as text again, for a note."""
    return re.sub(r" (?=[,:]|'s)", "", " ".join(token.text for token in tokens))


def token_at(tokens: list[Token], index: int) -> Token:
    """`END` beyond either end."""
    return tokens[index] if 0 <= index < len(tokens) else END


def _classify(words: list[str]) -> list[Token]:
    tokens: list[Token] = []
    index = 0
    while index < len(words):
        word, previous = words[index], token_at(tokens, len(tokens) - 1)
        color = _color_at(words, index)
        index += len(color.text.split(" ")) if color and "(" not in word else 1
        if color:
            tokens.append(color)
        elif word in ("left", "right") and previous.text in PEOPLE:  # "woman (left): red hat"
            tokens.append(Token(Kind.PLACE, word, place=word))
        elif kind := _kind_of(word, previous):
            if previous.text in PEOPLE and is_plural(previous.text) and is_personal(word):
                tokens.append(Token(Kind.GENITIVE, "'s"))  # "the girls dresses"
            tokens.append(Token(kind, word))
    return tokens


def _color_at(words: list[str], index: int) -> Token | None:
    """The longest colour name that starts there."""
    if not _NOT_COLORS.isdisjoint(
        (tuple(words[index - 1 : index + 1]), tuple(words[index : index + 2]))
    ):
        return None
    for end in range(min(index + _LONGEST_COLOR, len(words)), index, -1):
        if shade := shade_named(words[index:end]):
            return Token(Kind.COLOR, " ".join(words[index:end]), (shade,))
    return None


def _kind_of(word: str, previous: Token) -> Kind | None:
    """None for a word that can be dropped."""
    if word in _COMMANDS and previous.kind in (Kind.END, Kind.AND, Kind.NOT):
        return Kind.COMMAND
    if word == "that" and previous.kind in (Kind.WORD, Kind.NUMBER):
        return Kind.RELATIVE
    if word in ("all", "both") and previous.kind in (Kind.BE, Kind.PRONOUN):
        return None
    if word in ("painted", "dyed", "tinted") and previous.kind in (Kind.WORD, Kind.BE):
        return Kind.BE
    if word in _KINDS:
        return _KINDS[word]
    if word.isdecimal():
        return Kind.NUMBER if len(word) <= 2 and int(word) else None
    is_adverb = set(parts_of_speech(word)) == {"ADV"} and word not in (*PLACES, *MODIFIERS)
    return None if is_adverb or word in _FILLERS or word in _COLOR_NOUNS else Kind.WORD


def _with_places(tokens: list[Token]) -> list[Token]:
    """Joins the words of "on the far left" into one token."""
    joined, index = [], 0
    while index < len(tokens):
        token, index = _place_at(tokens, index) or (tokens[index], index + 1)
        joined.append(token)
    return joined


def _place_at(tokens: list[Token], start: int) -> tuple[Token, int] | None:
    """A place that starts there, and the index after it."""
    if tokens[start].text not in ("on", "in", "at", "to"):
        return None
    end = start + 1
    while token_at(tokens, end).text in ("the", "far"):
        end += 1
    if not (place := PLACES.get(token_at(tokens, end).text)):
        return None
    while token_at(tokens, end).text in ("side", "hand", "corner", *PLACES):
        end += 1
    following = token_at(tokens, end)
    if following.text == "of" and place not in ("left", "right"):  # "in front of the house"
        return replace(tokens[start], text=spelled(tokens[start : end + 1])), end + 1
    if following.text == "of":  # "to the left of the man": the man is no owner
        tokens[end] = replace(following, text="beside")
    if following.kind is Kind.WORD and not is_inflected_verb(following.text):
        return None  # "on the front door"
    return Token(Kind.PLACE, spelled(tokens[start:end]), place=place), end
