import os
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import psutil
import pytest

from stan_models.ratings.free_covariances import PROGRAM
from stan_models.runtime.cache import cache_directory
from stan_models.runtime.effort import Effort
from stan_models.runtime.errors import CompileError, CrashError, DeadlineError, FitError
from stan_models.runtime.fit_process import FitProcess
from tests.stan_models.ratings.plain_model import simulated_problem, stan_data
from tests.waiting import wait_until

ENDLESS = Effort(warmup=10_000_000, draws=10)
QUICK = Effort(warmup=50, draws=20)


@pytest.fixture(scope="module")
def data(sampler):
    sampler.compile(PROGRAM)
    return stan_data(simulated_problem(12, criteria=2))


def group_of(leader):
    """Live members of a process group."""
    members = []
    for process in psutil.process_iter():
        try:
            if os.getpgid(process.pid) == leader and process.status() != psutil.STATUS_ZOMBIE:
                members.append(process)
        except (ProcessLookupError, psutil.NoSuchProcess):
            continue
    return members


def chains_of(leader):
    """The watchdog is forked first; the rest run chains."""
    return sorted(psutil.Process(leader).children(), key=psutil.Process.create_time)[1:]


def test_a_deadline_stops_the_chains_and_the_next_job_works(data):
    with FitProcess() as process:
        with process.job() as sampler:
            sampler.stan(PROGRAM, data, effort=QUICK, seed=1)
            leader, scratch = sampler.call("os:getpid"), Path(sampler.call("os:getcwd"))
        with pytest.raises(DeadlineError), process.job(deadline_seconds=1) as sampler:
            sampler.stan(PROGRAM, data, effort=ENDLESS, seed=1)
        wait_until(lambda: not group_of(leader))
        assert not scratch.exists()
        with process.job() as sampler:
            assert sampler.stan(PROGRAM, data, effort=QUICK, seed=1).values["error_sd"].shape == (4, 20, 2)


@pytest.mark.parametrize("victim", [lambda leader: leader, lambda leader: chains_of(leader)[0].pid])
def test_a_killed_fit_or_chain_is_a_crash_that_leaves_nothing_running(data, victim):
    with FitProcess() as process:
        with process.job() as sampler:
            leader = sampler.call("os:getpid")
        killed = []

        def kill_once_sampling(_stage):
            if not killed and chains_of(leader):
                killed.append(victim(leader))
                os.kill(killed[0], signal.SIGKILL)

        with pytest.raises(CrashError), process.job(progress=kill_once_sampling) as sampler:
            sampler.stan(PROGRAM, data, effort=ENDLESS, seed=1)
        wait_until(lambda: not group_of(leader))


@pytest.mark.usefixtures("data")
def test_the_fit_dies_with_its_parent():
    script = """
        from tests.stan_models.runtime.test_fit_process import *
        with FitProcess() as process, process.job() as sampler:
            print(sampler.call("os:getpid"), sampler.call("os:getcwd"), flush=True)
            sampler.stan(PROGRAM, stan_data(simulated_problem(12, criteria=2)), effort=ENDLESS, seed=1)
    """
    command = [sys.executable, "-c", textwrap.dedent(script)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, cwd=Path(__file__).parents[3]
    ) as parent:
        try:
            leader, scratch = parent.stdout.readline().split()
            wait_until(lambda: chains_of(int(leader)))
        finally:
            parent.kill()
    wait_until(lambda: not group_of(int(leader)))
    assert not Path(scratch).exists()


def test_a_fit_opens_no_port_and_writes_no_draws(data):
    ports = []
    with FitProcess() as process:
        with process.job() as sampler:
            fit = psutil.Process(sampler.call("os:getpid"))
        with process.job(progress=lambda _stage: ports.extend(fit.net_connections("inet"))) as sampler:
            sampler.stan(PROGRAM, data, effort=Effort(warmup=5000, draws=20), seed=1)
            scratch = Path(sampler.call("os:getcwd"))
            assert [path for path in scratch.rglob("*") if path.is_file()] == []
    assert ports == []
    assert list(cache_directory().rglob("fits")) == []


def test_chains_are_kept_apart_and_a_seed_repeats(sampler, data):
    starts = [{"leniency_sd": 10.0**power} for power in (-3, -1, 1, 3)]
    frozen = {"effort": Effort(warmup=0, draws=5), "inits": starts, "stepsize": 1e-9, "max_depth": 1}
    first, again = (sampler.stan(PROGRAM, data, seed=3, **frozen).values["leniency_sd"] for _ in range(2))
    assert (first == again).all()
    assert (first[:, 0] != first[::-1, 0]).all()
    assert first[0].max() < first[3].min()


def test_a_temporary_folder_may_be_longer_than_a_sockets_path(data, monkeypatch, tmp_path):
    (folder := tmp_path / ("long" * 30)).mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    with FitProcess() as process, process.job() as sampler:
        assert sampler.call("os:getcwd").startswith(str(folder))
        assert sampler.stan(PROGRAM, data, effort=QUICK, seed=1).values["error_sd"].shape == (4, 20, 2)


def test_a_missing_compiler_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setenv("PEERLENS_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("CXX", "no-such-compiler")
    with (
        FitProcess() as process,
        process.job() as sampler,
        pytest.raises(CompileError, match=r"install g\+\+"),
    ):
        sampler.compile(PROGRAM)


def test_an_error_inside_the_fit_does_not_repeat_its_data():
    with FitProcess() as process, process.job() as sampler, pytest.raises(FitError) as caught:
        sampler.call("json:loads", s="a student's score")
    assert str(caught.value) == "The sampler failed (JSONDecodeError)."
