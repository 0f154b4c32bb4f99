"""What the peers' scripts share. Each runs in a process of its own: `python -m ... IN.npz OUT.npz`.

A peer gets the scores already standardised and the priors' scales ready, and writes only draws, so its
whole-process time leaves out the reading and reporting that Peerlens's includes.
"""

import sys

import numpy as np

CHAINS, WARMUP, DRAWS = 4, 300, 500


def run(fit):
    """`fit(data)` gives seconds of sampling, and draws [chain, draw, ...] in standardised scores."""
    seconds, draws = fit(dict(np.load(sys.argv[1])))
    np.savez(sys.argv[2], seconds=seconds, **draws)
