"""The exceptions that Photochrom raises on purpose."""


class PhotochromError(Exception):
    """Something the user can mend. The message is one line that names the cause."""


class PhotoError(PhotochromError):
    """A picture cannot be read or written."""


class DamagedError(PhotoError):
    """A file is truncated or corrupt, as opposed to a valid one of a kind that is not read."""


class ControlError(PhotochromError):
    """A hint, overlay, mask, text or setting is not valid for this photo."""


class ModelError(PhotochromError):
    """Weights or a pretrained model cannot be had, or are not the right ones."""


def lacks_memory(error: BaseException) -> bool:
    """PyTorch and OpenCV report a failed allocation with errors of their own."""
    signs = ("can't allocate memory", "not enough memory", "out of memory", "Insufficient memory")
    return isinstance(error, MemoryError) or any(sign in str(error) for sign in signs)
