"""Everything that can go wrong with a backend, each with a message that is fit to show."""

TOO_LATE = "This came too late and was not sent: the request has already been answered or skipped."


class BackendError(Exception):
    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class Unavailable(BackendError):
    """No usable answer came, so the request may or may not have taken effect."""


class Unreachable(Unavailable):
    """The request was never sent."""


class SignedOut(BackendError):
    pass


class NotFound(BackendError):
    pass


class Unsupported(BackendError):
    """The server is of a kind or a version that Threadfold cannot work with."""


class Conflict(BackendError):
    pass
