"""How long and how carefully to sample."""

from dataclasses import dataclass

CHAINS = 4  # fixed, so that a seed means the same on any number of cores
FULL_DEPTH = 10  # Stan's default


@dataclass(frozen=True)
class Effort:
    """Per chain: `warmup` iterations, then `draws` kept, one in every `thin`."""

    warmup: int = 200
    draws: int = 400
    thin: int = 1
    target_acceptance: float = 0.8
    max_depth: int = FULL_DEPTH  # NUTS takes fewer than 2 ** max_depth steps in an iteration
