"""Real servers on free loopback ports, for tests and benchmarks. Each is a context manager."""

import json
import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import psycopg
import redis

from tests.waiting import wait_until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def localhost_certificate(folder):
    """The paths of a new self-signed certificate and of its key."""
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert"
    names = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
    subprocess.run([*command.split(), *names], cwd=folder, check=True, capture_output=True)
    return folder / "cert", folder / "key"


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def environment_of(process):
    try:
        return process.environ()
    except (psutil.Error, OSError):
        return {}


class Server:
    process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.process.wait(60)

    def wait_until_up(self, probe, error):
        def answers():
            assert self.process.poll() is None, f"{self.process.args[0]} did not start"
            with suppress(error):
                probe()
                return True

        wait_until(answers)


class RedisServer(Server):
    """It saves nothing, so a restart also empties it."""

    def __init__(self, *more_arguments):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.more_arguments = more_arguments

    def start(self):
        arguments = f"--port {self.port} --bind 127.0.0.1 --dbfilename none.rdb".split()
        arguments += ["--save", "", *map(str, self.more_arguments)]
        self.process = subprocess.Popen(["redis-server", *arguments], stdout=subprocess.DEVNULL)
        self.wait_until_up(lambda: self.execute("PING"), redis.ConnectionError)

    def execute(self, *command):
        with redis.Redis.from_url(self.url) as client:
            return client.execute_command(*command)


class PostgresServer(Server):
    def __init__(self, *, durable=False):
        self.port = free_port()
        self.durable = durable
        # PostgreSQL refuses to run as root, and its own account may be shut out of root's TMPDIR.
        is_root = os.geteuid() == 0
        self.folder = Path(tempfile.mkdtemp(prefix="peerlens-postgres-", dir="/tmp" if is_root else None))
        self.account = {"cwd": self.folder}
        if is_root:
            user = pwd.getpwnam("postgres")
            os.chown(self.folder, user.pw_uid, user.pw_gid)
            self.account |= {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
        options = ["--no-sync", "--auth=trust", "--username=peerlens", "--encoding=UTF8", "--locale=C"]
        command = [self.program("initdb"), *options, self.folder]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **self.account)

    @staticmethod
    def program(name):
        debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
        found = debian[-1] if debian else shutil.which(name)
        assert found, "The tests need PostgreSQL: apt-get install postgresql"
        return found

    def start(self):
        options = ["-D", self.folder, "-p", str(self.port), "-h", "127.0.0.1", "-k", ""]
        options += [] if self.durable else ["-F"]
        command = [self.program("postgres"), *options]
        self.process = subprocess.Popen(command, stderr=subprocess.DEVNULL, **self.account)
        self.wait_until_up(lambda: self.execute("SELECT 1"), psycopg.OperationalError)

    def stop(self, number=signal.SIGINT):
        """SIGINT drops its clients and stops cleanly; SIGQUIT is a crash."""
        return super().stop(number)

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def url(self, database):
        return f"postgresql://peerlens@127.0.0.1:{self.port}/{database}"

    def execute(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def new_database(self):
        name = f"test_{secrets.token_hex(6)}"
        self.execute(f"CREATE DATABASE {name}")
        return self.url(name)


@dataclass(frozen=True)
class Received:
    path: str
    headers: dict
    body: bytes
    at: float

    def json(self):
        return json.loads(self.body)


class Endpoint:
    """An HTTP server that keeps what it receives. `respond(handler)` may be replaced to misbehave."""

    def __init__(self, respond=None, tls=None):
        self.received = []
        self.respond = respond or (lambda handler: self.reply(handler, 204))
        endpoint = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                endpoint.received.append(Received(self.path, dict(self.headers), body, time.time()))
                with suppress(OSError):
                    endpoint.respond(self)

            do_GET = do_POST = answer  # noqa: N815

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True)
        self.port = self.server.server_port
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"

    @staticmethod
    def reply(handler, status, body=b"", headers=()):
        handler.send_response(status)
        for name, value in {"Content-Length": len(body), **dict(headers)}.items():
            handler.send_header(name, str(value))
        handler.end_headers()
        handler.wfile.write(body)

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()


class Command(Server):
    """`peerlens serve` or `peerlens worker`, and the processes below it."""

    def __init__(self, arguments, environment, log):
        self.arguments, self.environment, self.log = arguments, environment, log
        self.seen = set()
        self.metrics_folders = set()

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [*peerlens_command(), *self.arguments], env=self.environment, stdout=log, stderr=log
            )

    def stop(self, number=signal.SIGTERM):
        self.descendants()
        return super().stop(number)

    def descendants(self):
        with suppress(psutil.NoSuchProcess):
            for process in set(psutil.Process(self.process.pid).children(recursive=True)) - self.seen:
                self.seen.add(process)
                if folder := environment_of(process).get("PROMETHEUS_MULTIPROC_DIR"):
                    self.metrics_folders.add(Path(folder))
        return [process for process in self.seen if is_alive(process)]

    def processes(self):
        return [psutil.Process(self.process.pid), *self.descendants()]

    def find(self, *words):
        """Its processes whose command line holds all the words, oldest first."""
        found = []
        for process in self.descendants():
            with suppress(psutil.NoSuchProcess):
                if set(words) <= set(process.cmdline()):
                    found.append(process)
        return sorted(found, key=lambda process: (process.create_time(), process.pid))


def peerlens_command():
    return [str(Path(sys.executable).with_name("peerlens"))]
