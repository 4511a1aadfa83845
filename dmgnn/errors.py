"""The one exception that users see as a message rather than as a traceback."""


class DmgnnError(Exception):
    """Bad input or settings. The message names the cause and, where there is one, the fix."""
