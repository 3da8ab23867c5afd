"""The one error that means "fix your input", as opposed to a fault in this library."""


class InputError(ValueError):
    """A file, option or record that cannot be used. The message names the cause."""
