"""Sends input past each limit to a real service whose memory is capped: `python -m benchmarks.limits`."""

import tempfile
import time
from pathlib import Path

import click
import psutil

from schemas import limits
from tests.deployment import WEB, Deployment, export
from tests.schemas.reading.test_limits import PAST_THE_LIMIT
from tests.simulation.ratings import simulate_class

MEMORY_BYTES = 2 << 30  # of each web process
MOOC_STUDENTS = 30_000


def too_many_students():
    count = limits.MAX_STUDENTS + 1
    rows = "".join(f"s{n},s{(n + 1) % count},{n % 7}\n" for n in range(count))
    return f"author,reviewer,score\n{rows}".encode()


def cases():
    """A name, the status wanted, and the body."""
    for things, write in (PAST_THE_LIMIT | {"students": too_many_students}).items():
        yield f"Past the limit: {things}", 413, write()
    mooc = simulate_class(MOOC_STUDENTS, missing=0, half_filled=0)
    yield f"{MOOC_STUDENTS:,} students as CSV", 200, mooc.csv()
    yield f"{MOOC_STUDENTS:,} students as JSON", 200, export(mooc)
    extra = "".join(f"s00001,s00002,peer,extra{n},1\n" for n in range(limits.MAX_CRITERIA))
    yield f"{MOOC_STUDENTS:,} students, with too many criteria at the end", 413, mooc.csv() + extra.encode()


@click.command()
def main():
    wrong = 0
    with tempfile.TemporaryDirectory() as folder, Deployment(Path(folder), web_processes=1) as service:
        web = service.find(*WEB)[-1]
        web.rlimit(psutil.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
        for name, wanted, body in cases():
            worked, started = sum(web.cpu_times()[:4]), time.perf_counter()
            status = service.tenant.request("POST", "/v1/checks", data=body).status_code
            seconds, worked = time.perf_counter() - started, sum(web.cpu_times()[:4]) - worked
            click.echo(
                f"{name} ({len(body) / 1e6:.1f} MB): {status} in {seconds:.2f} s, {worked:.2f} s of CPU"
            )
            wrong += status != wanted
        peak = Path(f"/proc/{web.pid}/status").read_text().partition("VmHWM:")[2].split()[0]
        click.echo(f"Peak memory of the web process: {int(peak) * 1024 / 1e6:.0f} MB")
    if wrong:
        raise click.ClickException(f"{wrong} answers had the wrong status.")


if __name__ == "__main__":
    main()
