"""Requests that the stored state refuses."""

from schemas.errors import InputError


class NotFoundError(InputError):
    """A 404 answer. What belongs to another tenant is simply not found."""

    def __init__(self, thing: str) -> None:
        super().__init__(f"There is no such {thing}.", fix="Check its id.", code="not_found")


class ConflictError(InputError):
    """A 409 answer."""
