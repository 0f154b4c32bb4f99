"""Work that recurs. Each runs in a thread of its own in every worker, so it must claim what it works on."""

from collections.abc import Callable
from dataclasses import dataclass

from worker.store.database import Store


@dataclass(frozen=True)
class Chore:
    run: Callable[[Store], None]
    every_seconds: float  # the pause between two runs


CHORES: list[Chore] = []
