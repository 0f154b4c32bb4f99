"""What the analysis sees of the fit process during one job."""

import re
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stan_models.runtime.effort import Effort
from stan_models.runtime.errors import DeadlineError

Array = NDArray[np.floating[Any]]
Progress = Callable[[str], None]
RemoteCall = Callable[[str, dict[str, Any], Callable[[], None]], Any]  # as FitProcess.call

COMPILING = "compiling the model (once; a minute or two)"
SAMPLING = "sampling"
_COMPILE_ALLOWANCE_SECONDS = 1800.0
_RUNTIME = "stan_models.runtime"


def program_code(program: Path) -> str:
    """With each `#include` filled in from the program's folder, as PyStan gives stanc no include path."""
    code = program.read_text(encoding="utf-8")
    return re.sub(r"#include (\S+)", lambda match: program_code(program.with_name(match[1])), code)


@dataclass(frozen=True)
class Chains:
    values: dict[str, Array]  # [chain, draw, ...]
    divergences: int
    gradients: int  # leapfrog steps behind the kept draws

    @classmethod
    def end_to_end(cls, runs: Sequence["Chains"]) -> "Chains":
        """Each chain's draws from one run after another."""
        values = {name: np.concatenate([run.values[name] for run in runs], axis=1) for name in runs[0].values}
        return cls(values, sum(run.divergences for run in runs), sum(run.gradients for run in runs))


class Sampler:
    def __init__(self, call: RemoteCall, deadline_seconds: float, progress: Progress | None) -> None:
        self._call = call
        self._deadline_seconds = deadline_seconds
        self._deadline = time.monotonic() + deadline_seconds
        self._progress = progress
        self._stage = SAMPLING

    def progress(self, stage: str | None = None) -> None:
        """Report the stage, or that the last one goes on. Raises if the job is out of time or cancelled."""
        self._stage = stage or self._stage
        if time.monotonic() > self._deadline:
            raise DeadlineError(f"The fit was stopped at its deadline of {self._deadline_seconds:g} seconds.")
        if self._progress is not None:
            self._progress(self._stage)

    def call(self, target: str, **arguments: Any) -> Any:
        """Run "module:function" in the fit process."""
        self.progress()
        return self._call(target, arguments, self.progress)

    def compile(self, program: Path) -> None:
        """Compile the program unless that has been done. The time it takes is added to the deadline."""
        code = program_code(program)
        if self.call(f"{_RUNTIME}.compiled_program:is_compiled", code=code):
            return
        stage, seconds_left = self._stage, self._deadline - time.monotonic()
        self._deadline += _COMPILE_ALLOWANCE_SECONDS
        self.progress(COMPILING)
        self.call(f"{_RUNTIME}.pystan_runner:compile_program", code=code)
        self._deadline = time.monotonic() + seconds_left
        self.progress(stage)

    def stan(
        self,
        program: Path,
        data: Mapping[str, Any],
        *,
        effort: Effort,
        seed: int,
        inits: Sequence[Mapping[str, Any]] | None = None,
        **tuning: float,
    ) -> Chains:
        """Sample with NUTS. `inits` has one entry per chain; `tuning` takes CmdStan's other settings."""
        self.compile(program)
        chains: Chains = self.call(
            f"{_RUNTIME}.nuts:sample",
            code=program_code(program),
            data=data,
            inits=inits,
            effort=effort,
            seed=seed,
            tuning=tuning,
        )
        return chains
