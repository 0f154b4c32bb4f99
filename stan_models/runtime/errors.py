"""Why a fit gave no draws. The messages hold no student data."""


class FitError(Exception):
    """The sampler failed."""


class DeadlineError(FitError):
    """The fit ran out of time and was stopped."""


class CrashError(FitError):
    """The fit process, or one of its chains, died. Trying again may work."""


class CompileError(FitError):
    """A Stan program could not be compiled on this machine."""
