"""A colorizer for the editor's tests, whose servers open the same few photos again and again."""

import copy
from functools import cache

import pytest
import xxhash

from photochrom import Session

_SESSIONS = {}


@pytest.fixture(scope="module")
def remembering(colorizer, session):
    """It encodes each photo once for each treatment, and draws each of its variants once."""

    def remembered(photo, how, make):
        digest = xxhash.xxh3_64_digest(photo.pixels.tobytes())
        if (digest, how) not in _SESSIONS:
            opened = copy.copy(make())
            opened.maker = copy.copy(opened.maker)
            whole, unhinted = opened.maker.whole, cache(opened.maker.whole)
            opened.maker.whole = lambda step, more=(): whole(step, more) if more else unhinted(step)
            _SESSIONS[digest, how] = _SESSIONS.setdefault((digest, opened.treatment), opened)
        return _SESSIONS[digest, how]

    def open_once(photo, **switches):
        how = frozenset(name for name, is_on in switches.items() if is_on)
        return remembered(photo, how, lambda: colorizer.open(photo, **switches))

    def open_as_stored(_, photo, treatment):
        return remembered(photo, treatment, lambda: Session(colorizer, photo, treatment))

    remembered(session.photo, frozenset(), lambda: session)
    one = copy.copy(colorizer)
    one.open = open_once
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("photochrom.editor.opening.Session", open_as_stored)
        yield one
