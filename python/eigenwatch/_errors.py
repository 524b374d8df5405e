"""What goes wrong with a stream. Misuse raises TypeError or ValueError instead."""

from typing import Any

_FAULTS_OF_INPUT = {
    "bad_input",
    "too_few_rows",
    "no_variation",
    "wrong_channels",
    "numerical_error",
}


class Error(Exception):
    """A stream, a file or a device failed. `status` names the kind, as in "too_few_rows"."""

    __module__ = "eigenwatch"

    def __init__(self, message: str, status: str = "bad_input") -> None:
        super().__init__(message)
        self.status = status


class InputError(Error, ValueError):
    """The rows, or the file that holds them, are at fault."""

    __module__ = "eigenwatch"


class StreamWarning(UserWarning):
    """Some streams of a fleet failed, and the others have their results."""

    __module__ = "eigenwatch"


def error_for(status: str, message: str) -> Error:
    return (InputError if status in _FAULTS_OF_INPUT else Error)(message, status)


def as_error(exception: BaseException) -> Error:
    """For one stream of a fleet, whatever its reader or its generator raised."""
    if isinstance(exception, Error):
        return exception
    status = "out_of_memory" if isinstance(exception, MemoryError) else "bad_input"
    error = error_for(status, f"{type(exception).__name__}: {exception}")
    error.__cause__ = exception
    return error


class Failure:
    """Takes the place of a failed stream's result. It is false, and any use of it as a result
    raises its `error`."""

    __module__ = "eigenwatch"
    ok = False

    def __init__(self, error: Error) -> None:
        self.error = error
        self.status = error.status
        self.message = str(error)

    def __bool__(self) -> bool:
        return False

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise self.error

    def __array__(self, *_: object, **__: object) -> Any:
        raise self.error

    def __repr__(self) -> str:
        return f"Failure({self.message!r})"
