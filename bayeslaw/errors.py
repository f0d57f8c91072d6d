"""The errors that bayeslaw raises."""


class BayeslawError(Exception):
    """Base of every error that bayeslaw raises on purpose."""


class InputError(BayeslawError, ValueError):
    """A file, table or argument that is refused. The message names the place and the cause."""


class NotEstimableError(BayeslawError):
    """The data cannot answer the question that was asked."""


class UnknownConfigError(BayeslawError, KeyError):
    """A name that is not one of a study's configurations."""

    def __str__(self) -> str:
        return str(self.args[0])
