"""Reading a caption as people type one: into things, with their colours, places and owners.

A sentence goes through four steps, each in its own file:

1. `tokens` tidies the text, and sorts its words into classes.
2. `chunks` groups the words into noun phrases, such as "her long red coat".
3. `negation` takes out what is denied.
4. `clauses` ties colours, places and owners to the noun phrases, with the help of `pronouns`.
"""

from dataclasses import dataclass
from difflib import get_close_matches

from photochrom.controls.captions.chunks import chunk
from photochrom.controls.captions.clauses import Clauses
from photochrom.controls.captions.negation import is_comparison, split_denied
from photochrom.controls.captions.phrase import Phrase
from photochrom.controls.captions.tokens import Kind, Token, sentences, spelled
from photochrom.controls.captions.vocabulary import PEOPLE, PICTURES, is_english
from photochrom.controls.colors import color_names
from photochrom.controls.notes import Note
from photochrom.errors import ControlError

__all__ = ["LONGEST_TEXT", "MOST_PHRASES", "PEOPLE", "Phrase", "Reading", "parse", "read"]

LONGEST_TEXT = 1000
MOST_PHRASES = 24
_EXAMPLE = 'name each thing and its colour, as in "a red coat"'


@dataclass(frozen=True)
class Reading:
    phrases: list[Phrase]
    """In the text's order. One that only says whose a thing is comes as that thing's `owner`."""
    notes: list[Note]
    """On the words that were not understood, or are not English. They give no phrase."""


def read(text: str) -> Reading:
    """The things that `text` names, and notes on the rest of it."""
    if not isinstance(text, str):
        raise ControlError(f"the text must be a string, not {type(text).__name__}")
    if len(text) > LONGEST_TEXT:
        raise ControlError(f"the text has {len(text)} characters; the limit is {LONGEST_TEXT}")
    clauses = Clauses()
    notes = [note for sentence in sentences(text) for note in _read_sentence(sentence, clauses)]
    for phrase in clauses.phrases:
        _drop_false_owner(phrase)
    owners = {id(phrase.owner) for phrase in clauses.phrases}
    phrases = []
    for phrase in clauses.phrases:
        if phrase.shade:
            phrases.append(phrase)
        elif id(phrase) in owners or phrase.implied or phrase.head in ("", *PICTURES):
            continue
        elif unknown := [word for word in phrase.words if not is_english(word)]:
            notes.append(_not_understood(phrase.text, _spelling_advice(unknown[0])))
        else:
            phrases.append(phrase)
    if sum(phrase.shade is not None for phrase in phrases) > MOST_PHRASES:
        raise ControlError(f"the text colours more than {MOST_PHRASES} things; split it into edits")
    if text.strip() and not phrases and not notes:
        notes.append(_not_understood(text.strip(), _EXAMPLE))
    return Reading(phrases, notes)


def parse(text: str) -> list[Phrase]:
    """The phrases of `read`, for callers with nobody to show the notes to."""
    return read(text).phrases


def _read_sentence(tokens: list[Token], clauses: Clauses) -> list[Note]:
    """Adds the sentence's phrases to `clauses`, and returns notes on what it leaves out."""
    said = spelled(tokens)
    if _is_foreign(tokens):
        return [Note("not-english", f'"{said}" paints nothing: write in English', said)]
    chunks = chunk(tokens)
    if is_comparison(chunks):
        return [_not_understood(said, _EXAMPLE)]
    stated, denied = split_denied(chunks)
    return [
        *(_not_understood(spelled(part), "say which colour a thing has") for part in denied),
        *(_not_understood(color.text, _EXAMPLE) for color in clauses.read(stated)),
    ]


def _drop_false_owner(phrase: Phrase) -> None:
    """A lone "red-haired" names no owner, and a pronoun can make a thing own itself."""
    chain = [phrase]
    while owner := chain[-1].owner:
        if not owner.words or any(owner is earlier for earlier in chain):
            chain[-1].owner = None
        else:
            chain.append(owner)


def _is_foreign(tokens: list[Token]) -> bool:
    """Whether most words are unknown, or one is and nothing shows English grammar.

    Languages share words: only "une" gives "une robe orange" away. An unknown word after a colour
    stands where English puts a noun, so "blue Studebaker" passes.
    """
    words = [token for token in tokens if token.text != ","]
    unknown = [t.kind is Kind.WORD and t.text.isalpha() and not is_english(t.text) for t in words]
    if not any(unknown):
        return False
    if any(token.kind is Kind.COLOR for token in words[: unknown.index(True)]):
        return False
    has_grammar = any(token.kind not in (Kind.WORD, Kind.COLOR, Kind.AND) for token in words)
    return not has_grammar or sum(unknown) > len(words) / 2


def _spelling_advice(word: str) -> str:
    if word.startswith("#"):
        return "a colour code has three or six hex digits, as in #8a2f2a"
    similar = get_close_matches(word, color_names(), n=1, cutoff=0.8)
    return f'did you mean "{similar[0]}"?' if similar else f'"{word}" is not a known English word'


def _not_understood(words: str, advice: str) -> Note:
    message = f'"{words}" was not understood and paints nothing; {advice}'
    return Note("not-understood", message, words)
