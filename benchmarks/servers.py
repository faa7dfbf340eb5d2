"""Starts the service, PostgreSQL and an S3 server on loopback, for the benchmarks and the tests."""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import httpx
import psutil

PATIENCE = 150
PROGRAMS = ("initdb", "postgres", "weed")
_CREDENTIALS = {"key": "specimen", "secret": "only-for-tests"}


def until(condition: Callable[[], Any], what: str, seconds: float = PATIENCE) -> Any:
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited in vain for {what}")
        time.sleep(0.1)
    return value


def free_ports(count: int) -> list[int]:
    """Below the range that the system hands out, so that one stays free while its server restarts."""
    ports: set[int] = set()
    while len(ports) < count:
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port := 12_000 + secrets.randbelow(20_000)))
            ports.add(port)
    return list(ports)


class Program:
    """A process in a group of its own, with its output in a file."""

    def __init__(self, command: list[str], log: Path, **options: Any) -> None:
        self._command, self.log, self._options = command, log, options
        self.process: subprocess.Popen[bytes] | None = None

    def launch(self) -> None:
        with self.log.open("ab") as log:
            self._log_start = log.tell()
            self.process = subprocess.Popen(
                self._command, stdout=log, stderr=log, start_new_session=True, **self._options
            )

    def start(self) -> None:
        self.launch()
        self.wait_until_ready()

    def wait_until_ready(self) -> None:
        def ready() -> bool:
            if not self.running:
                raise RuntimeError(f"{self._command[0]} ended:\n{self.log.read_text()[-3000:]}")
            return self.ready()

        until(ready, f"{self._command} to start")

    def ready(self) -> bool:
        raise NotImplementedError

    @property
    def running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def stop(self, how: int = signal.SIGTERM) -> int:
        assert self.process
        self.process.send_signal(how)
        return self.process.wait(PATIENCE)

    def kill(self) -> None:
        """With all its children, as when a machine goes down."""
        if self.process and self.running:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def revive(self) -> None:
        """As an orchestrator would: one that starts while the database is away ends at once."""
        if not self.running:
            self.launch()

    def own_cpu_seconds(self) -> float:
        assert self.process
        return sum(psutil.Process(self.process.pid).cpu_times()[:2])

    def cpu_seconds(self) -> float:
        """With its children's."""
        assert self.process
        root = psutil.Process(self.process.pid)
        return sum(sum(one.cpu_times()[:4]) for one in (root, *root.children(recursive=True)))


class Specimen(Program):
    """`specimen serve` or `specimen worker`, with a home folder of its own."""

    def __init__(self, folder: Path, *arguments: str, **settings: object) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.home = folder / "home"
        inherited = {key: value for key, value in os.environ.items() if not key.startswith("SPECIMEN_")}
        own = {
            f"SPECIMEN_{key.upper()}": str(value) for key, value in {"home": self.home, **settings}.items()
        }
        self.environment = inherited | own
        if arguments[0] == "serve":
            (port,) = free_ports(1)
            arguments, self.url = (*arguments, "--port", str(port)), f"http://127.0.0.1:{port}"
        command = [sys.executable, "-m", "specimen", *arguments, "--json"]
        super().__init__(command, folder / "log", env=self.environment)

    def ready(self) -> bool:
        return any("url" in line or "processes" in line for line in self.lines())

    def lines(self) -> list[dict[str, Any]]:
        """What it has logged since its last start."""
        lines = self.log.read_bytes()[self._log_start :].split(b"\n")[:-1]
        return [json.loads(line) for line in lines if line.startswith(b'{"')]

    def workers(self, lane: str = "cpu") -> list[psutil.Process]:
        assert self.process
        started = {
            line["pid"]
            for line in self.lines()
            if line.get("worker", "").rpartition("-")[0] == lane and "pid" in line
        }
        return [one for one in psutil.Process(self.process.pid).children(True) if one.pid in started]

    def client(self, key: str | None = None) -> httpx.Client:
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        # A kept connection could be closed by the server just as it is used again.
        limits = httpx.Limits(keepalive_expiry=1)
        return httpx.Client(
            base_url=self.url, headers=headers, timeout=PATIENCE, limits=limits, trust_env=False
        )

    @cached_property
    def http(self) -> httpx.Client:
        return self.client()

    def metric(self, name: str) -> float:
        lines = self.http.get("/metrics").raise_for_status().text.splitlines()
        return next(float(line.split()[-1]) for line in lines if line.startswith(f"{name} "))

    def command(self, *arguments: object) -> dict[str, Any]:
        """Another command, with the same settings."""
        command = [sys.executable, "-m", "specimen", *map(str, arguments), "--json"]
        return json.loads(
            subprocess.run(command, env=self.environment, check=True, stdout=subprocess.PIPE).stdout
        )


class Postgres(Program):
    def __init__(self, folder: Path, max_connections: int) -> None:
        folder.mkdir()
        options: dict[str, Any] = {"cwd": folder}
        if os.geteuid() == 0:  # it refuses to run as root
            shutil.chown(folder, "postgres")
            options["user"] = "postgres"
        data, (port,) = str(folder / "data"), free_ports(1)
        initdb = ["initdb", "--no-sync", "--auth=trust", "--username=specimen", "--encoding=UTF8", data]
        subprocess.run(initdb, check=True, stdout=subprocess.DEVNULL, **options)
        self.url = f"postgresql://specimen@127.0.0.1:{port}/postgres"
        command = [
            "postgres",
            "-D",
            data,
            "-h",
            "127.0.0.1",
            "-p",
            str(port),
            "-k",
            "",
            "-N",
            str(max_connections),
        ]
        super().__init__(command, folder / "log", **options)

    def ready(self) -> bool:
        import psycopg

        with suppress(psycopg.OperationalError), psycopg.connect(self.url):
            return True
        return False

    def kill(self) -> None:
        """Its immediate stop: like a crash, it leaves the log to be replayed, but it frees shared memory."""
        if self.running:
            self.stop(signal.SIGQUIT)


class S3(Program):
    """SeaweedFS."""

    bucket = "specimen"

    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        os.environ["AWS_EC2_METADATA_DISABLED"] = "true"  # no client here may look for a cloud's credentials
        credentials = [{"accessKey": _CREDENTIALS["key"], "secretKey": _CREDENTIALS["secret"]}]
        identity = {"name": "specimen", "credentials": credentials, "actions": ["Admin"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        names = [
            f"{part}.{port}" for part in ("master", "volume", "filer", "s3") for port in ("port", "port.grpc")
        ]
        flags = dict(zip(names, free_ports(len(names)), strict=True)) | {
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "dir": folder,
            "master.telemetry": "false",
            "master.peers": "none",
            "master.volumeSizeLimitMB": 4096,
            "volume.max": 100,
            "volume.minFreeSpace": "100MiB",
            "filer.localSocket": folder / "filer.sock",
            "s3": "true",
            "s3.config": folder / "s3.json",
            "s3.port.iceberg": 0,
            "s3.localSocket": folder / "s3.sock",
        }
        self.options = _CREDENTIALS | {"endpoint_url": f"http://127.0.0.1:{flags['s3.port']}"}
        self._port = flags["s3.port"]
        command = ["weed", "server", *(f"-{name}={value}" for name, value in flags.items())]
        super().__init__(command, folder / "log", cwd=folder)

    @property
    def files(self) -> Any:
        import s3fs

        return s3fs.S3FileSystem(use_listings_cache=False, **self.options)

    def ready(self) -> bool:
        with suppress(OSError):
            socket.create_connection(("127.0.0.1", self._port)).close()
            if not self.files.exists(self.bucket):
                self.files.call_s3("create_bucket", Bucket=self.bucket)
            self.files.pipe(f"{self.bucket}/ready", bytes(100_000))
            self.files.rm_file(f"{self.bucket}/ready")
            return True
        return False


class Cluster:
    """A database and a store. Each Specimen that joins is like another machine: it shares no folder."""

    def __init__(self, folder: Path, stack: ExitStack, max_connections: int) -> None:
        self._folder, self._stack = folder, stack
        self.store, self.database = S3(folder / "s3"), Postgres(folder / "postgres", max_connections)
        start_all(stack, self.store, self.database)

    def node(self, *arguments: str, **settings: object) -> Specimen:
        """Not started yet."""
        shared = {
            "database_url": self.database.url,
            "store": f"s3://{S3.bucket}/service",
            "store_options": json.dumps(self.store.options),
        }
        node = Specimen(self._folder / secrets.token_hex(4), *arguments, **shared | settings)
        self._stack.callback(node.kill)
        return node

    def start(self, *nodes: Specimen) -> None:
        start_all(self._stack, *nodes)


def start_all(stack: ExitStack, *programs: Program) -> None:
    for program in programs:
        stack.callback(program.kill)
        program.launch()
    for program in programs:
        program.wait_until_ready()


@contextmanager
def cluster(max_connections: int = 100) -> Iterator[Cluster]:
    """The default is PostgreSQL's own."""
    if missing := [name for name in PROGRAMS if not shutil.which(name)]:
        raise SystemExit(f"needs PostgreSQL and SeaweedFS on PATH; missing: {', '.join(missing)}")
    with tempfile.TemporaryDirectory(prefix="specimen-") as folder, ExitStack() as stack:
        Path(folder).chmod(0o755)
        yield Cluster(Path(folder), stack, max_connections)


@contextmanager
def laptop(workers: int, **settings: object) -> Iterator[Specimen]:
    """`specimen serve` with no set-up."""
    with tempfile.TemporaryDirectory(prefix="specimen-") as folder, ExitStack() as stack:
        start_all(stack, service := Specimen(Path(folder), "serve", "--workers", str(workers), **settings))
        yield service


def submit(client: httpx.Client, kind: str, request: Any = None, **options: Any) -> str:
    """The job's path."""
    answer = client.post(f"/v1/{kind}", json=request, **options)
    assert answer.status_code == 202, answer.text
    return answer.headers["Location"]


def ended(client: httpx.Client, job: str, state: str = "done", seconds: float = PATIENCE) -> dict[str, Any]:
    def look() -> dict[str, Any] | None:
        status = client.get(job, params={"wait": 20}).raise_for_status().json()
        return status if status["ended_at"] else None

    status = until(look, f"{job} to end", seconds)
    assert status["state"] == state, status
    return status
