"""Ties a sentence's colours, places and owners to its things, reading from left to right."""

from dataclasses import dataclass, field

from photochrom.controls.captions.phrase import Phrase
from photochrom.controls.captions.pronouns import Mentions
from photochrom.controls.captions.tokens import Kind, Token, token_at
from photochrom.controls.captions.vocabulary import ANIMALS, FABRICS, GROUPS, is_worn
from photochrom.controls.colors import Shade

_VERBS = (Kind.BE, Kind.HAVE, Kind.WEAR, Kind.VERB)
_COLOR_LINKS = ("in", "to", "into", "from", "as", "with", "turns", "turned", "looks", "look")
"""Besides forms of "be", these can stand between a thing and its colour."""
_PARTS_MEANT = {
    **dict.fromkeys(("blond", "blonde", "brunette", "ginger", "auburn"), "hair"),
    **dict.fromkeys(("black", "white", "brown"), "skin"),
}
"""Said of a person, these colours mean one part: "a blonde woman"."""


@dataclass
class _Clause:
    subjects: list[Phrase] = field(default_factory=list)
    """What it is about. Things joined by "and" can share one colour."""
    last: Phrase | None = None
    """Its latest thing."""
    is_stated: bool = False
    """Whether something has been said of the subjects, so that no more can join them."""
    is_command: bool = False
    setting: Phrase | None = None
    """Where it happens. The beach owns nothing in "a dog on the beach with a ball"."""


class Clauses:
    """Gathers `phrases` over the sentences of one text, so that pronouns can refer back."""

    def __init__(self) -> None:
        self._mentions = Mentions()
        self._clause = _Clause()
        self._link: list[Token] = []  # the grammatical words since the latest thing or colour
        self._place: str | None = None  # one that came before its thing
        self._colors: list[Token] = []  # those that have no thing yet

    @property
    def phrases(self) -> list[Phrase]:
        return self._mentions.phrases

    def read(self, chunks: list[Token]) -> list[Token]:
        """Reads one sentence. Returns the colours for which it found no thing."""
        self._clause, self._link, self._place, self._colors = _Clause(), [], None, []
        first = len(self.phrases)
        for index, token in enumerate(chunks):
            if token.kind is Kind.PLACE:
                self._take_place(token)
                continue
            if token.kind in (Kind.THING, Kind.PRONOUN):
                self._take_thing(token, _has_verb(chunks, index))
            elif token.kind is Kind.COLOR:
                self._take_color(token)
            else:
                self._take_link(token)
                continue
            self._link = []
        if len(self._colors) == 1 and len(self.phrases) == first:  # a colour alone fills a region
            self.phrases.append(Phrase())
            self.phrases[-1].paint(self._colors.pop().shades)
        for phrase in self.phrases[first:]:
            self._move_color_to_part(phrase)
        return self._colors

    def _linked_by(self, *wanted: Kind | str) -> bool:
        return any(token.kind in wanted or token.text in wanted for token in self._link)

    @property
    def _person(self) -> Phrase | None:
        """Who is being described: the latest thing, its owner, or else the subject."""
        last = self._clause.last
        nearest = [last, last.owner] if last else []
        subjects = self._clause.subjects[-1:]
        is_main_verb = self._link and self._link[0].kind in _VERBS and not self._is_aside
        candidates = [*subjects, *nearest] if is_main_verb else [*nearest, *subjects]
        return next((phrase for phrase in candidates if phrase and phrase.is_person), None)

    @property
    def _is_aside(self) -> bool:
        """Whether the link opens a clause on the latest thing: "that is", "holding"."""
        first = self._link[0].text if self._link else ""
        return self._linked_by(Kind.RELATIVE) or first.endswith(("ing", "ed"))

    def _take_link(self, token: Token) -> None:
        if token.kind is Kind.COMMAND:
            self._clause, self._link = _Clause(is_command=True), []
        self._link.append(token)

    def _take_place(self, token: Token) -> None:
        last = self._clause.last
        if last is None or (self._linked_by(Kind.AND) and not self._linked_by(*_VERBS)):
            self._place = token.place  # "on the left, a woman"
        elif last.is_personal and last.owner and not last.owner.place:
            last.owner.place = token.place  # "a woman in a hat on the left"
        else:
            last.place = token.place

    # Things

    def _take_thing(self, token: Token, has_verb: bool) -> None:
        clause, known = self._clause, len(self.phrases)
        phrase = self._mentions.add(token)
        if phrase is None:
            return
        phrase.place, self._place = phrase.place or self._place, None
        if self._colors and self._linked_by("for", "to", "on"):  # "red for the coat"
            phrase.paint(self._colors.pop().shades)
        if clause.last is None:
            clause.subjects = [phrase]
        elif self._linked_by(Kind.GENITIVE, "whose"):
            phrase.owner = clause.last
            self._replace_subject(clause.last, phrase, always=self._linked_by("whose"))
        elif phrase.shade and self._is_restatement(clause.last, phrase):
            del self.phrases[known:]
            clause.last.paint((phrase.shade, *phrase.ignored))
            return
        elif self._link and self._link[-1].kind is Kind.AND:
            self._continue_list(clause.last, phrase, token, has_verb)
        else:
            self._relate(clause.last, phrase, token)
        self._clause.last = phrase

    def _take_omitted_thing(self) -> None:
        """The second cap of "the boy's cap is green and the girl's is red"."""
        link, self._link = self._link, self._link[:1]
        self._take_thing(
            Token(Kind.THING, "one", phrase=Phrase(["one"]), determiner="the"), has_verb=True
        )
        self._link = link[1:]

    def _is_restatement(self, last: Phrase, phrase: Phrase) -> bool:
        """Whether `phrase` only colours `last`: "into a red one", "a dress of blue silk"."""
        if phrase is last:
            return False
        if phrase.head in FABRICS:
            return self._linked_by("of", Kind.BE) and not self._linked_by(Kind.AND)
        replaces = self._clause.is_command and self._linked_by("into", "to", "with")
        return replaces and phrase.head == last.head

    def _start_clause(self, subject: Phrase) -> None:
        self._clause = _Clause([subject], is_command=self._clause.is_command)

    def _replace_subject(self, old: Phrase, new: Phrase, always: bool = False) -> None:
        subjects = self._clause.subjects
        if always or (subjects and subjects[-1] is old):
            subjects[-1:] = [new]

    def _continue_list(self, last: Phrase, phrase: Phrase, token: Token, has_verb: bool) -> None:
        """After "and" or a comma: one more subject, one more belonging, or a new clause."""
        clause = self._clause
        is_bare = not phrase.definite and not phrase.shade and self._link[-1].text == "and"
        is_pair = is_bare and last.definite and is_worn(last.head) and is_worn(phrase.thing)
        if is_pair and not has_verb and not last.current:
            phrase.shade = last.shade  # "a red hat and scarf"
        if not clause.is_stated and not self._linked_by(*_VERBS):
            clause.subjects.append(phrase)
            if is_bare and phrase.is_personal:  # "his jacket and trousers"
                phrase.owner = last.owner
        elif last.owner and last.is_personal and phrase.is_personal and token.determiner != "the":
            phrase.owner = (
                phrase.owner or last.owner
            )  # "a boy in a shirt and khaki pants is running"
            if has_verb:
                self._start_clause(phrase)
        elif has_verb or phrase.is_person or token.kind is Kind.PRONOUN or not last.owner:
            self._start_clause(phrase)
        elif phrase.is_personal:
            phrase.owner = phrase.owner or self._person or last.owner
        elif self._link[-1].text == "and" and not last.is_personal:
            phrase.owner = phrase.owner or last.owner
        else:
            self._start_clause(phrase)

    def _relate(self, last: Phrase, phrase: Phrase, token: Token) -> None:
        """After a verb, a preposition or nothing: either of the two may own the other."""
        clause = self._clause
        word = self._link[-1].text if self._link else ""
        is_of = word == "of" and len(self._link) == 1  # not "jumps out of"
        if is_of and last.head in GROUPS and not last.shade:
            self.phrases[:] = [other for other in self.phrases if other is not last]
            phrase.owner = phrase.owner or last.owner
            self._replace_subject(last, phrase)
        elif (is_of and (phrase.is_person or token.determiner not in ("", "a", "an"))) or (
            word in ("on", "for") and last.is_personal and phrase.is_person
        ):
            last.owner = phrase
        elif word in ("", ":") and not _may_own(last, phrase):  # "red car blue door"
            self._start_clause(phrase)
        else:
            if not phrase.is_person:
                phrase.owner = phrase.owner or self._owner_of(phrase, last)
            clause.is_stated = True
            if token.determiner == "the" and self._linked_by(Kind.PREPOSITION):
                clause.setting = phrase

    def _owner_of(self, phrase: Phrase, last: Phrase) -> Phrase | None:
        link = self._link[-1] if self._link else None
        subject = last if self._is_aside else self._clause.subjects[-1]
        if link is None or link.text == ":":  # "give the man a hat", "and the woman a dress"
            return last
        if link.kind in (Kind.HAVE, Kind.WEAR):
            return self._person or subject
        if link.text == "with":
            if self._linked_by(Kind.VERB, "along"):  # "plays with a dog"
                return None
            wearer = self._person if phrase.is_personal and last.head not in ANIMALS else None
            return wearer or (None if last is self._clause.setting else last)
        if link.text == "in" and (phrase.is_personal or self._linked_by(Kind.WEAR)):
            return self._person or last
        return None  # "a man in a boat" does not wear it

    # Colours that stand apart from their things

    def _take_color(self, token: Token) -> None:
        if self._linked_by(Kind.GENITIVE):
            self._take_omitted_thing()
        clause = self._clause
        word = self._link[-1].text if self._link else ""
        if clause.last is None or (self._link and self._link[-1].kind is Kind.AND):
            self._colors.append(token)
            return
        if self._names_clothes(clause.last, token):
            clause.last = Phrase(["clothes"], owner=self._person or clause.last)
            clause.last.paint(token.shades)
            self.phrases.append(clause.last)
        elif self._link and self._link[-1].kind is not Kind.BE and word not in _COLOR_LINKS:
            self._colors.append(token)
        else:
            for phrase in self._described(clause.last):
                phrase.paint(token.shades)
        clause.is_stated = True

    def _names_clothes(self, last: Phrase, color: Token) -> bool:
        """As in "a woman in red", and twice in "he wears navy and she burgundy"."""
        if not self._link:
            return (
                last.is_person and not self._clause.is_command and not _part_meant(color.shades[0])
            )
        is_in = self._link[-1].text == "in" and self._person is not None and not last.is_personal
        return is_in or self._linked_by(Kind.WEAR)

    def _described(self, last: Phrase) -> list[Phrase]:
        """The things of a colour that follows them."""
        subjects = self._clause.subjects
        if self._is_aside or self._linked_by("in", ":"):
            return [last if self._clause.is_stated else subjects[-1]]
        if self._clause.is_stated and not (self._link or last.shade or self._clause.is_command):
            return [last]  # "she has her hair red"
        if self._linked_by("are", "were", "be") or self._clause.is_command:
            return [phrase for phrase in subjects[:-1] if not phrase.shade] + subjects[-1:]
        return subjects[-1:]

    def _move_color_to_part(self, phrase: Phrase) -> None:
        part = _part_meant(phrase.shade) if phrase.shade else None
        if part and phrase.is_person:
            index = next(i for i, other in enumerate(self.phrases) if other is phrase)
            self.phrases.insert(index + 1, Phrase([part], phrase.shade, owner=phrase))
            phrase.shade = None


def _part_meant(shade: Shade) -> str | None:
    return _PARTS_MEANT.get(shade.name.split()[-1])


def _may_own(first: Phrase, second: Phrase) -> bool:
    """Of two things side by side. A name may be a place's, so it owns only what is worn."""
    return second.is_personal if first.is_name else first.is_person


def _has_verb(chunks: list[Token], index: int) -> bool:
    """Whether the thing at `index` has a verb or a colour of its own before the next "and"."""
    for token in chunks[index + 1 :]:
        if token.kind in (Kind.AND, Kind.RELATIVE):
            return False
        if token.kind in (Kind.BE, Kind.HAVE, Kind.WEAR) and not token.text.endswith(("ing", "ed")):
            return True
    return token_at(chunks, index + 1).kind is Kind.COLOR
