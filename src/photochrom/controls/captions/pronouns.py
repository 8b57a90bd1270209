"""What "she", "his", "it" and "a blue one" refer to."""

from collections.abc import Callable

from photochrom.controls.captions.phrase import Phrase
from photochrom.controls.captions.tokens import Token
from photochrom.controls.captions.vocabulary import FEMALE, MALE, singular

_NOUNS = {
    **dict.fromkeys(("he", "him", "his"), "man"),
    **dict.fromkeys(("she", "her", "hers"), "woman"),
    **dict.fromkeys(("they", "them", "their", "theirs"), "people"),
}


class Mentions:
    """The things that a text has named so far."""

    def __init__(self) -> None:
        self.phrases: list[Phrase] = []

    def add(self, token: Token) -> Phrase | None:
        """The thing that a THING or a PRONOUN means. None for an "it" that has no antecedent."""
        phrase = token.phrase
        if phrase is None:
            return self._antecedent(token.text)
        if phrase.head in ("one", "ones"):
            is_modified = bool(phrase.shade or phrase.place or token.determiner != "")
            earlier = self._latest(lambda other: other.is_person != is_modified) or self._latest(
                bool
            )
            words = list(earlier.words) if earlier else []
            if earlier and not earlier.is_personal and phrase.head == "one":
                words[-1] = singular(earlier.head)  # "two women, one in red"
            phrase.words[-1:] = words
        if token.determiner in (*_NOUNS, "its"):
            phrase.owner = self._antecedent(token.determiner)
        self.phrases += [*token.parts, phrase]
        return phrase

    def _latest(self, fits: Callable[[Phrase], bool]) -> Phrase | None:
        return next((p for p in reversed(self.phrases) if p.words and fits(p)), None)

    def _antecedent(self, pronoun: str) -> Phrase | None:
        """The latest thing that agrees with `pronoun`, or else a person whom it implies."""
        noun = _NOUNS.get(pronoun)
        if noun is None:
            return self._latest(lambda other: not other.is_person)
        if noun == "people":
            found = self._latest(lambda other: other.is_plural and other.is_person)
            if pronoun in ("they", "them"):
                found = found or self._latest(lambda other: other.is_plural)
        else:
            same, opposite = (MALE, FEMALE) if noun == "man" else (FEMALE, MALE)
            found = self._latest(lambda other: other.head in same) or self._latest(
                lambda other: other.is_person and not other.is_plural and other.head not in opposite
            )
        if found is None:
            found = Phrase([noun], definite=True, implied=True)
            self.phrases.append(found)
        return found
