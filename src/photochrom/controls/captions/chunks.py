"""Noun phrase chunking: "her long red coat" becomes one THING token, and verbs are told apart."""

from dataclasses import replace
from itertools import groupby

from photochrom.controls.captions.phrase import Phrase
from photochrom.controls.captions.tokens import NUMBERS, PLACES, Kind, Token, spelled, token_at
from photochrom.controls.captions.vocabulary import (
    ACTIONS,
    NOUNS_IN_ING,
    PART_ADJECTIVES,
    PEOPLE,
    is_adjective,
    is_inflected_verb,
    is_personal,
    is_plural,
    parts_of_speech,
)
from photochrom.controls.colors import MODIFIERS, shade_named

_DETERMINERS = (Kind.ARTICLE, Kind.NUMBER, Kind.POSSESSIVE)
_CONTENT = (Kind.WORD, Kind.COLOR)
_SIDES = ("left", "leftmost", "right", "rightmost", "middle", "upper", "lower")
_BEFORE_LONE_COLORS = ("in", "to", "into", "add", "use")
_SINGULAR = ("a", "an", "one", "this", "each", "every", "another")


def chunk(tokens: list[Token]) -> list[Token]:
    """A sentence in which THING, COLOR and VERB tokens replace determiners and other words."""
    chunks: list[Token] = []
    index = 0
    while index < len(tokens):
        if tokens[index].kind in (*_DETERMINERS, *_CONTENT):
            run = _Run(tokens, index, token_at(chunks, len(chunks) - 1))
            chunks += run.chunks()
            index = run.end
        else:
            chunks.append(tokens[index])
            index += 1
    return chunks


def _is_noun(token: Token) -> bool:
    return token.kind is Kind.WORD and not is_adjective(token.text)


def _starts_with_thing(color: Token) -> bool:
    """Whether a colour's name could be a thing and its colour, as "sky blue" could."""
    first, _, rest = color.text.partition(" ")
    return bool(rest) and first not in MODIFIERS and not shade_named([first])


class _Run:
    """Determiners, then colours and words up to the next verb or grammatical word.

    Most runs are one noun phrase. "The car red" and "red car blue door" hold more.
    """

    def __init__(self, tokens: list[Token], start: int, before: Token) -> None:
        self.tokens, self.before, self.end = tokens, before, start
        self.determiners: list[Token] = []
        self.body: list[Token] = []
        self.verb: Token | None = None
        wearer = token_at(tokens, start - 2)
        is_in = before.text == "in" and (wearer.text in PEOPLE or wearer.kind is Kind.WEAR)
        self._is_clothing = is_in or before.kind is Kind.WEAR
        self._take_determiners()
        self._take_body()

    def _peek(self, ahead: int = 0) -> Token:
        return token_at(self.tokens, self.end + ahead)

    @property
    def _is_predicate(self) -> bool:
        """Whether it stands where a colour can stand alone: "is a deep blue", "paint it red"."""
        if any(token.text not in ("a", "an") for token in self.determiners):
            return False
        after_thing = self.before.kind in (Kind.BE, Kind.PRONOUN, Kind.THING, Kind.PLACE)
        return after_thing or self._is_clothing or self.before.text in _BEFORE_LONE_COLORS

    @property
    def _awaits_noun(self) -> bool:
        is_open = bool(self.body) and not any(map(_is_noun, self.body))
        return is_open and (bool(self.determiners) or self._peek().text == "one")

    # Where the run ends

    def _take_determiners(self) -> None:
        while self._peek().kind in _DETERMINERS:
            if self.determiners and self.determiners[-1].text in ("her", "one"):
                break  # "give her a hat"
            self.determiners.append(self._peek())
            self.end += 1

    def _take_body(self) -> None:
        while True:
            token = self._peek()
            if token.kind is Kind.WORD and self._is_verb(token.text):
                self.verb = replace(token, kind=Kind.VERB)
                self.end += 1
                return
            if token.kind in _CONTENT:
                self.body.append(token)
            elif token.kind is Kind.NUMBER and self._awaits_noun:
                self.body.append(replace(token, kind=Kind.WORD))  # "a blue one", "a red 2 door car"
            elif not (token.text in ("and", ",") and self._joins_modifiers()):
                return
            self.end += 1

    def _joins_modifiers(self) -> bool:
        """Whether the next "and" or comma lies within the run: "a long, red and white scarf"."""
        if not self.body or _is_noun(self.body[-1]):
            return False
        ahead = 2 if self._peek(1).text == "and" else 1
        following = self._peek(ahead)
        if following.kind not in _CONTENT or _is_noun(following):
            return False
        if not self._is_predicate and not any(map(_is_noun, self.body)):
            # "Sky blue, grass green" is a list of two things.
            return bool(self.determiners) or not _starts_with_thing(self.body[-1])
        while self._peek(ahead).kind in _CONTENT and not _is_noun(self._peek(ahead)):
            ahead += 1
        # "The flag is red and white", but not "the flag is red and white clouds pass".
        if self._peek(ahead).kind is Kind.WORD:
            is_worn = self._is_clothing or self.before.text == "in"
            return is_worn and not any(map(_is_noun, self.body))
        return following.kind is Kind.COLOR or self._is_predicate

    def _is_verb(self, word: str) -> bool:
        """Many English words are noun and verb alike, so this goes by the neighbours."""
        forms = parts_of_speech(word)
        if "VERB" not in forms or word in NOUNS_IN_ING or word in PART_ADJECTIVES:
            return False
        if word in PEOPLE or word in PLACES or (is_personal(word) and not self._follows_person()):
            return False
        following = self._peek(1)
        is_action = not ACTIONS.isdisjoint(forms["VERB"])
        is_participle = is_inflected_verb(word) and not word.endswith("s")
        if not self.body and not self.determiners:
            if self.before.kind in (Kind.PLACE, Kind.RELATIVE, Kind.PRONOUN, Kind.VERB):
                return self.before.text != "whose" and (is_action or is_inflected_verb(word))
            return is_participle and (self.before.kind is Kind.BE or following.kind not in _CONTENT)
        if not any(map(_is_noun, self.body)):
            # The colour has no noun in "a woman in white swings a racket", and is the noun in
            # "an orange sits on a plate".
            if self.body and self.determiners and self.determiners[-1].text in _SINGULAR:
                return is_action and word.endswith("s") and not _is_noun(following)
            if self.determiners or not self._is_predicate or not is_inflected_verb(word):
                return False
            if self._is_clothing and word.endswith("s"):
                return following.kind not in (Kind.END, Kind.AND)
            return (is_action or following.kind is Kind.ARTICLE) and not _is_noun(following)
        if following.kind is Kind.BE:
            return is_participle
        return is_participle or "NOUN" not in forms or self._agrees(word, is_action)

    def _follows_person(self) -> bool:
        return (
            bool(self.body) and self.body[-1].text in PEOPLE and self._peek(1).kind in _DETERMINERS
        )

    def _agrees(self, word: str, is_action: bool) -> bool:
        """Whether `word` is the verb of the noun before it, and not the end of a compound."""
        subject = self.body[-1].text
        is_one = any(token.text in _SINGULAR for token in self.determiners)
        if is_inflected_verb(word):  # "a bus stops", against "two bus stops"
            follows_belonging = is_personal(subject) and self.before.text in (
                "in",
                "with",
                "wearing",
            )
            return is_one or is_action or subject in PEOPLE or follows_belonging
        return is_plural(subject) and not is_one and self._peek(1).kind is not Kind.COLOR

    # What the run holds

    def chunks(self) -> list[Token]:
        return [*self._things(), *([self.verb] if self.verb else [])]

    def _things(self) -> list[Token]:
        if not self.body:
            return self._lone_determiner()
        body = self._with_noun(self.body)
        if self._is_predicate and self.before.kind is Kind.BE and not any(map(_is_noun, body)):
            body = [token for token in body if token.kind is Kind.COLOR]  # "is long and red"
        groups = [list(group) for _, group in groupby(body, lambda token: token.kind)]
        # In "car red door blue" each colour follows its thing.
        colors_follow = bool(body) and _is_noun(body[0]) and body[-1].kind is Kind.COLOR
        chunks: list[Token] = []
        words: list[Token] = []
        for group in groups:
            is_color = group[0].kind is Kind.COLOR
            if is_color and (colors_follow or group is groups[-1]):
                chunks += [*self._thing(words, not chunks), _merged(group)]
                words = []
            elif is_color and self._is_complete(words):
                chunks += self._thing(words, not chunks)
                words = group
            else:
                words = [*words, *group]
        return chunks + self._thing(words, not chunks)

    def _lone_determiner(self) -> list[Token]:
        """ "Hers" and "the one" stand for an earlier noun; "her" is also a pronoun."""
        last = self.determiners[-1].text if self.determiners else ""
        if last == "her":
            return [Token(Kind.PRONOUN, last)]
        if last in ("one", "his", "hers", "theirs"):
            return self._thing([Token(Kind.WORD, "one")], True)
        return []

    def _is_complete(self, words: list[Token]) -> bool:
        """Whether a colour after `words` starts another phrase, unlike in "a silk red dress"."""
        if not words or not _is_noun(words[-1]):
            return False
        has_color = any(token.kind is Kind.COLOR for token in words)
        return has_color or words[-1].text in PEOPLE or not self.determiners

    def _with_noun(self, body: list[Token]) -> list[Token]:
        """Finds the noun among colour names: "an orange", "a red rose", "make the sky blue"."""
        if any(token.kind is Kind.WORD for token in body):
            return body
        if spelled(self.determiners) == "one" and self.before.kind is Kind.AND:
            return [*body, Token(Kind.WORD, "one")]  # "two dogs, one tan and one black"
        first, _, rest = body[0].text.partition(" ")
        is_listed = self.before.kind is Kind.AND or self._peek().kind is Kind.AND
        if len(body) > 1 and self.determiners and self._peek(-2).kind is Kind.COLOR:
            if self.before.kind is Kind.COMMAND:  # "make the rose red"
                return [Token(Kind.WORD, body[0].text), *body[1:]]
            return [*body[:-1], Token(Kind.WORD, body[-1].text)]
        if len(body) > 1 or self._is_predicate or not (self.determiners or is_listed):
            return body
        leading, trailing = shade_named([first]), shade_named(rest.split()) if rest else None
        if trailing and leading and self.determiners and self.before.kind is not Kind.COMMAND:
            return [Token(Kind.COLOR, first, (leading,)), Token(Kind.WORD, rest)]
        if trailing and (_starts_with_thing(body[0]) or (leading and self.determiners)):
            return [Token(Kind.WORD, first), Token(Kind.COLOR, rest, (trailing,))]
        if self.determiners and self.determiners[-1].text != "her":
            return [Token(Kind.WORD, body[0].text)]
        return body

    def _thing(self, words: list[Token], is_first: bool) -> list[Token]:
        """One THING token, or none without words. Only the first gets the determiners."""
        determiners = self.determiners if is_first else []
        if not words:  # "make her blonde"
            return [Token(Kind.PRONOUN, "her")] if spelled(determiners) == "her" else []
        phrase, determiner, parts = Phrase(), "", []
        for token in determiners:
            if token.kind is not Kind.NUMBER:
                determiner = token.text
            elif token.text != "one" or words[-1].text != "one":
                phrase.number = NUMBERS.get(token.text) or int(token.text)
            phrase.definite = token.text not in ("all", "each", "every")
        colors: list[Token] = []
        for token in words:
            if token.kind is Kind.COLOR:
                colors.append(token)
            elif colors and token.text in PART_ADJECTIVES:
                parts.append(Phrase([PART_ADJECTIVES[token.text]], owner=phrase))
                parts[-1].paint(_merged(colors).shades)
                colors = []
            elif token.text in _SIDES and not phrase.words and token is not words[-1]:
                phrase.place = PLACES[token.text]
            else:
                phrase.words.append(token.text)
        if colors:
            phrase.paint(_merged(colors).shades)
        text = spelled([*determiners, *words])
        return [Token(Kind.THING, text, phrase=phrase, determiner=determiner, parts=tuple(parts))]


def _merged(colors: list[Token]) -> Token:
    shades = tuple(shade for token in colors for shade in token.shades)
    return Token(Kind.COLOR, " and ".join(token.text for token in colors), shades)
