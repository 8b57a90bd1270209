"""What words cannot paint: a colour that is denied, or that is only compared with another."""

from itertools import pairwise

from photochrom.controls.captions.tokens import Kind, Token, token_at

_VERBS = (Kind.COMMAND, Kind.HAVE, Kind.WEAR, Kind.VERB)


def is_comparison(chunks: list[Token]) -> bool:
    """Whether a sentence compares, excepts, counts along a row or leaves a choice of colours."""
    kinds = {token.kind for token in chunks}
    leaves_choice = Kind.NOT not in kinds and any(
        token.text == "or" and token_at(chunks, index - 1).kind is Kind.COLOR
        for index, token in enumerate(chunks)
    )
    counts = any(
        first.text == "from" and second.text in ("the left", "the right", "left", "right")
        for first, second in pairwise(chunks)
    )
    return leaves_choice or counts or Kind.COMPARISON in kinds


def split_denied(chunks: list[Token]) -> tuple[list[Token], list[list[Token]]]:
    """The sentence without its negations, and each of those that names a colour."""
    stated, denied, index = [], [], 0
    while index < len(chunks):
        if chunks[index].kind is not Kind.NOT:
            stated.append(chunks[index])
            index += 1
            continue
        end = _end_of_negation(chunks, index)
        if any(map(_has_color, chunks[index:end])):
            denied.append(chunks[index:end])
        index = end
        if token_at(stated, len(stated) - 1).kind is Kind.BE:  # "is not black, but brown"
            while token_at(chunks, index).text in (",", "but"):
                index += 1
    return stated, denied


def _has_color(token: Token) -> bool:
    return bool(token.shades or token.parts or (token.phrase and token.phrase.shade))


def _end_of_negation(chunks: list[Token], start: int) -> int:
    """Before a verb, or at a clause's start, it denies the clause; otherwise, the next thing."""
    end = start + 1
    opens_clause = token_at(chunks, start - 1).kind in (Kind.END, Kind.AND)
    if opens_clause or token_at(chunks, end).kind in _VERBS:
        while end < len(chunks) and not _starts_afresh(chunks, end):
            end += 1
        return end
    while end < len(chunks):
        end += 1
        is_named = chunks[end - 1].kind in (Kind.THING, Kind.COLOR)
        if is_named and token_at(chunks, end).text not in ("or", "nor", "'s"):
            break
    return end


def _starts_afresh(chunks: list[Token], index: int) -> bool:
    """Whether a conjunction ends a denial. That of "don't make the hat and coat red" does not."""
    word, previous = chunks[index].text, chunks[index - 1]
    return word in (",", "but") or (word == "and" and _has_color(previous))
