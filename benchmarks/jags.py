"""Runs Debian's `jags` command, one process per chain and as many at once as there are cores."""

import os
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

CHAINS = 4


def _r_dump(values):
    def literal(value):
        numbers = f"c({', '.join(map(repr, np.ravel(value, 'F').tolist()))})".replace("nan", "NA")
        shape = ", ".join(map(str, np.shape(value)))
        return f"structure({numbers}, .Dim = c({shape}))" if np.ndim(value) > 1 else numbers

    return "".join(f'"{name}" <- {literal(value)}\n' for name, value in values.items())


def run_jags(model, data, monitored, *, warmup, draws, thin=1, seed=1, modules=()):
    """The seconds that JAGS ran, and each node's draws [chain, draw, element]; matrices column by column."""

    def run_chain(chain):
        start = f'".RNG.name" <- "base::Mersenne-Twister"\n".RNG.seed" <- {seed * CHAINS + chain}\n'
        (folder / f"start{chain}.R").write_text(start)
        script = [f"load {module}" for module in modules]
        script += [f'model in "{model}"', "data in data.R", "compile", f"parameters in start{chain}.R"]
        script += ["initialize", f"adapt {warmup // 2}", f"update {warmup // 2}"]
        script += [f"monitor {node}, thin({thin})" for node in monitored]
        script += [f"update {draws * thin}", f"coda *, stem(out{chain})", "exit", ""]
        (folder / f"script{chain}").write_text("\n".join(script))
        subprocess.run(["jags", f"script{chain}"], cwd=folder, check=True, stdout=subprocess.DEVNULL)

    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(os.cpu_count()) as pool:
        folder = Path(name)
        (folder / "data.R").write_text(_r_dump(data))
        started = time.perf_counter()
        list(pool.map(run_chain, range(CHAINS)))
        seconds = time.perf_counter() - started
        index = (folder / "out0index.txt").read_text().splitlines()
        table = np.array([np.loadtxt(folder / f"out{chain}chain1.txt", usecols=1) for chain in range(CHAINS)])
    nodes = np.array([line.split()[0].partition("[")[0] for line in index])
    table = table.reshape(CHAINS, len(nodes), draws).swapaxes(1, 2)
    return seconds, {node: table[:, :, nodes == node] for node in monitored}
