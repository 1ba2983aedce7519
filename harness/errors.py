"""The one kind of error that users are meant to see."""


class UserError(ValueError):
    """A mistake in the input. Its message names the cause and the remedy; the exit code is 2."""
