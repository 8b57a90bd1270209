"""A colorizer for the editor's tests, whose servers open the same few photos again and again."""

import copy
from functools import cache

import pytest

_SESSIONS = {}


@pytest.fixture(scope="module")
def remembering(colorizer, session):
    """It encodes each photo once, and draws each of its variants once."""

    def remembered(opened):
        opened.maker = copy.copy(opened.maker)
        opened.maker.whole = cache(opened.maker.whole)
        return opened

    def open_once(photo):
        if (key := photo.pixels.tobytes()) not in _SESSIONS:
            is_shared = key == session.photo.pixels.tobytes()
            _SESSIONS[key] = remembered(copy.copy(session) if is_shared else colorizer.open(photo))
        return _SESSIONS[key]

    one = copy.copy(colorizer)
    one.open = open_once
    return one
