"""Reading a caption as people type one: into objects, their colours and their places."""

import re
import unicodedata
from dataclasses import dataclass, field

from photochrom.controls.colors import Shade, shade_named
from photochrom.errors import ControlError

LONGEST_TEXT = 1000
MOST_PHRASES = 24
_LONGEST_COLOR = 5


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_TOKEN = re.compile(r"(?:rgb|hsl|oklch)\([^()]*\)|#\w+|'s\b|n't\b|(?:(?!n't)\w)+|[.,;:=!?\n&]")
_SAME_AS = {"&": "and", "=": ":", "n't": "not", "!": ".", "?": ".", "\n": ".", ";": "."}
_DETERMINERS = _words(
    "a an the this that these those his her their its my our your some each every"
)
_COUNTS = {"one": 1, "two": 2, "both": 2, "three": 3, "four": 4, "five": 5, "six": 6}
_COPULAS = _words(
    "is are was were be being looks look should must painted colored coloured dyed to :"
)
_OWNING = _words("in with wearing wears wear wore has have had holding holds carrying dressed 's")
_LINKS = _words(
    """on at by under over above below beneath behind beside near next against across along around
    between inside outside from into onto through down up for of while but or as where which who
    there here it they he she i we you make paint turn give want please like parked seated
    sits stands lies"""
)
_PLACES = {
    **dict.fromkeys(("left", "leftmost"), "left"),
    **dict.fromkeys(("right", "rightmost"), "right"),
    **dict.fromkeys(("middle", "centre", "center", "central"), "middle"),
    **dict.fromkeys(("top", "upper"), "top"),
    **dict.fromkeys(("bottom", "lower"), "bottom"),
    **dict.fromkeys(("foreground", "front"), "front"),
    **dict.fromkeys(("background", "back", "distance"), "back"),
}
_SIDES = _words("left leftmost right rightmost middle upper lower")
_PICTURES = _words("photo photograph picture image scene side")
_NOUNS_IN_ING = _words(
    """building ceiling clothing painting railing awning earring stocking ring wing swing string
    icing frosting topping siding bedding lining lighting flooring evening morning dumpling"""
)
_PLURALS = _words("men women people children sheep cattle geese feet teeth")
PEOPLE = _words(
    """man woman boy girl lady person child baby soldier bride groom mother father gentleman men
    women people children boys girls ladies soldiers"""
)


@dataclass
class Phrase:
    """One thing that a caption names."""

    words: list[str] = field(default_factory=list)
    shade: Shade | None = None
    place: str | None = None
    number: int | None = None
    definite: bool = False
    """Whether an article or a possessive singles it out: "a car" is one, "car" is any."""
    owner: "Phrase | None" = None
    """Who wears or has it: "the woman on the left", for her yellow hat."""
    ignored: list[Shade] = field(default_factory=list)
    """Further colours, as in "a red and white shirt"."""

    @property
    def thing(self) -> str:
        return " ".join(self.words)

    @property
    def text(self) -> str:
        return " ".join([self.shade.name, *self.words] if self.shade else self.words)

    @property
    def wording(self) -> str:
        """With all of its colours."""
        shades = [shade.name for shade in (self.shade, *self.ignored) if shade]
        return " ".join(filter(None, (" and ".join(shades), self.thing)))

    @property
    def is_plural(self) -> bool:
        if self.number is not None:
            return self.number > 1
        last = self.words[-1]
        return last in _PLURALS or bool(re.search(r"[^su]s$", last))


def parse(text: str) -> list[Phrase]:
    """The phrases of `text`, in order. One that only says whose a thing is comes as `owner`."""
    if not isinstance(text, str):
        raise ControlError(f"the text must be a string, not {type(text).__name__}")
    if len(text) > LONGEST_TEXT:
        raise ControlError(f"the text has {len(text)} characters; the limit is {LONGEST_TEXT}")
    plain = unicodedata.normalize("NFKC", text).lower().replace("\u2019", "'")
    phrases = _Reader([_SAME_AS.get(token, token) for token in _TOKEN.findall(plain)]).read()
    owners = {id(phrase.owner) for phrase in phrases}
    phrases = [p for p in phrases if (p.shade or id(p) not in owners) and p.thing not in _PICTURES]
    if sum(phrase.shade is not None for phrase in phrases) > MOST_PHRASES:
        raise ControlError(f"the text colours more than {MOST_PHRASES} things; split it into edits")
    return phrases


class _Reader:
    """Closed classes of words cut the text into phrases; all else in one is its noun."""

    def __init__(self, tokens: list[str]) -> None:
        self.tokens, self.at = tokens, 0
        self.phrases: list[Phrase] = []
        self.current = Phrase()
        self.subjects: list[Phrase] = []  # joined by "and", so that one colour can serve them all
        self.owner: Phrase | None = None
        self.link = ""

    def read(self) -> list[Phrase]:
        while self.at < len(self.tokens):
            if not (self._take_place() or self._take_color()):
                self._take_word()
        self._close()
        return self.phrases

    def _peek(self, ahead: int = 0) -> str:
        index = self.at + ahead
        return self.tokens[index] if 0 <= index < len(self.tokens) else "."

    def _is_noun(self, word: str) -> bool:
        closed = _DETERMINERS, _COPULAS, _OWNING, _LINKS, _COUNTS, ("and", "not", "no", ".", ",")
        return not any(word in words for words in closed)

    def _close(self) -> None:
        phrase, self.current = self.current, Phrase()
        if phrase.words or phrase.shade:
            phrase.owner = self.owner
            self.phrases.append(phrase)
            if self.link not in _OWNING and self.link not in ("on", "at", "by", "of", "behind"):
                self.subjects = [*self.subjects, phrase] if self.link == "and" else [phrase]

    def _take_place(self) -> bool:
        """ "On the left", "in the far background"."""
        if self._peek() not in ("on", "in", "at", "to"):
            return False
        length = 1
        while self._peek(length) in ("the", "far", "very"):
            length += 1
        place = _PLACES.get(self._peek(length))
        while self._peek(length + 1) in ("side", "hand", "corner", *_PLACES):
            length += 1
        after = self._peek(length + 1)
        if (
            place is None
            or after == "of"
            or (
                self._is_noun(after)
                and not self._names_at(length + 1)
                and not after.endswith("ing")
            )
        ):
            return False
        self.at += length + 1
        if self.current.words or not self.subjects:
            self.current.place = place
        else:
            self.subjects[-1].place = place
        return True

    def _names_at(self, ahead: int, most: int = _LONGEST_COLOR) -> tuple[Shade, int] | None:
        for length in range(most, 0, -1):
            words = self.tokens[self.at + ahead : self.at + ahead + length]
            if len(words) == length and (shade := shade_named(words)):
                return shade, length
        return None

    def _take_color(self) -> bool:
        if not (found := self._names_at(0)):
            return False
        following = self._peek(found[1])
        is_last = not self._is_noun(following) and following not in ("and", ",")
        if is_last and self._peek(-1) in _DETERMINERS:  # "a green orange" needs its noun
            found = self._names_at(0, found[1] - 1) or found
        shade, length = found
        before, after = self._peek(-1), self._peek(length)
        leads = self._is_noun(after) or (after in ("and", ",") and self._leads_list(length))
        current = self.current
        # A colour with nothing to colour is a thing: "a red rose", "an orange".
        if not leads and not current.words and (current.shade or before in _DETERMINERS):
            return False
        self.at += length
        if "not" in (before, self._peek(-length - 2)) or before == "no":
            return True
        if (
            before in _COPULAS
            and self.subjects
            and not current.words
            and not (leads and self._is_noun(after) and before == ":")
        ):
            leads = False
        if leads:
            if current.words and (current.shade or len(current.words) > 1 or self._has_subject()):
                self._close()
                self.link = ""
            if self.current.shade:
                self.current.ignored.append(shade)
            else:
                self.current.shade = shade
            if after in ("and", ","):
                self.at += 1
        else:
            self._predicate(shade, before)
        return True

    def _has_subject(self) -> bool:
        return self.current.words[-1] in PEOPLE

    def _leads_list(self, length: int) -> bool:
        """Whether this is "red" in "a red and white shirt"."""
        if self.current.words or self._peek(-1) in _COPULAS:
            return False
        while self._peek(length) in ("and", ","):
            if not (following := self._names_at(length + 1)):
                return False
            length += 1 + following[1]
        return self._is_noun(self._peek(length))

    def _predicate(self, shade: Shade, before: str) -> None:
        """A colour after its thing: "her dress is navy", "make the car red", "a man in black"."""
        self._close()
        last = self.phrases[-1] if self.phrases else None
        if last and before == "in" and last.words and last.words[-1] in PEOPLE:
            self.phrases.append(Phrase(["clothes"], shade, owner=last))
            return
        group = (
            self.subjects
            if self._peek(-1 - len(shade.name.split())) in ("are", "were", "be")
            else []
        )
        candidates = group or [*self.subjects[-1:], *self.phrases[-1:]]
        if last and last.owner and self.link == "'s":
            candidates = [last]
        waiting = [phrase for phrase in candidates if phrase.shade is None]
        for phrase in waiting if group else waiting[:1]:
            phrase.shade = shade
        if not waiting and last and before == "and":
            last.ignored.append(shade)
        elif not waiting:
            self.phrases.append(Phrase(shade=shade))

    def _take_word(self) -> None:
        word, current = self._peek(), self.current
        self.at += 1
        is_verb = (
            word.endswith("ing")
            and word not in _NOUNS_IN_ING
            and not (
                self._is_noun(self._peek())
                and not current.words
                and (current.shade or self._peek(-2) in _DETERMINERS)
            )
        )
        if word in _COUNTS or word in _DETERMINERS or word.isdecimal() or word == "all":
            if current.words:
                self._close()
                self.link = ""
            self.current.definite = word not in ("all", "each", "every")
            self.current.number = (
                int(word[:2]) if word.isdecimal() else _COUNTS.get(word, self.current.number)
            )
        elif word in _SIDES and not current.words and self._is_noun(self._peek()):
            current.place = _PLACES[word]
        elif (
            word == "of"
            and current.words
            and current.words[-1] in ("pair", "bunch", "row", "field")
        ):
            current.words.clear()
        elif self._is_noun(word) and not is_verb:
            current.words.append(word)
        else:
            self._close()
            self._link(word)

    def _link(self, word: str) -> None:
        last = self.phrases[-1] if self.phrases else None
        if word in _OWNING:
            owner = last if word == "'s" else next(reversed(self.subjects), None)
            self.owner = owner if owner and owner.words else None
        elif word == ".":
            self.owner, self.subjects = None, []
        elif word not in ("and", "not") and word not in _COPULAS:
            self.owner = None
        if word not in _COPULAS:
            self.link = word
