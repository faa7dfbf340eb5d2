"""The deployment files, by their own tools. No container is started."""

import json
import os
import re
import subprocess
import tomllib
from collections import Counter
from pathlib import Path

import kubernetes_validate
import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from typer.main import get_command

from specimen.cli import build_app
from specimen.core.settings import ServiceSettings
from specimen.jobs.supervisor import lanes_for
from specimen.store.database import API_CONNECTIONS, WORKER_CONNECTIONS

DEPLOY = Path(__file__).parents[1] / "deploy"
DEFAULT_POSTGRESQL, FOR_COMMANDS, SUPERVISOR = 97, 6, 1
"""Connections. Three of PostgreSQL's hundred are for superusers."""


def output(*command, **environment):
    return subprocess.run(command, env=os.environ | environment, capture_output=True, check=True).stdout


def parse(arguments):
    return get_command(build_app()).commands[arguments[0]].make_context(arguments[0], arguments[1:]).params


def test_compose(program, monkeypatch):
    files = ("-f", DEPLOY / "compose.yaml", "-f", DEPLOY / "compose.gpu.yaml")
    told = output(
        program("docker-compose"),
        *files,
        "config",
        "--format",
        "json",
        DATABASE_PASSWORD="a",
        STORE_SECRET="b",
    )
    services = json.loads(told)["services"]
    assert parse(services["api"]["command"])["workers"] == 0
    assert [parse(services[f"{queue}-worker"]["command"])["queue"] for queue in ("cpu", "gpu")] == [
        "cpu",
        "gpu",
    ]
    for name, value in services["api"]["environment"].items():
        monkeypatch.setenv(name, value)
    assert ServiceSettings().store_options["secret"] == "b"
    for (
        service
    ) in services.values():  # one that is built has a tag of its own, and one that is pulled a version
        assert "image" not in service if "build" in service else re.search(r":\d", service["image"])


def test_kubernetes(program):
    objects = list(yaml.safe_load_all(output(program("kustomize"), "build", DEPLOY / "kubernetes")))
    for one in objects:
        if one["kind"] != "ScaledObject":
            kubernetes_validate.validate(one, kubernetes_validate.latest_version(), strict=True)
    pods = {
        one["metadata"]["name"]: one["spec"]["template"]["spec"]
        for one in objects
        if one["kind"] == "Deployment"
    }
    for pod in pods.values():
        (container,) = pod["containers"]
        assert pod["securityContext"]["runAsNonRoot"] and container["envFrom"] and parse(container["args"])
    scaled = {one["spec"]["scaleTargetRef"]["name"] for one in objects if one["kind"] == "ScaledObject"}
    assert scaled == pods.keys() - {"specimen-api"}

    named = {(one["kind"], one["metadata"]["name"]): one["spec"] for one in objects}
    api = named["Deployment", "specimen-api"]
    connections = (api["replicas"] + api["strategy"]["rollingUpdate"]["maxSurge"]) * API_CONNECTIONS
    for name in scaled:
        asked, scaling = parse(pods[name]["containers"][0]["args"]), named["ScaledObject", name]
        lanes = Counter(lanes_for(asked["queue"], asked["workers"] or 1))
        triggers = (trigger["metadata"] for trigger in scaling["triggers"])
        assert {one["query"].split('"')[1]: int(one["threshold"]) for one in triggers} == lanes
        connections += scaling["maxReplicaCount"] * (lanes.total() * WORKER_CONNECTIONS + SUPERVISOR)
    assert connections <= DEFAULT_POSTGRESQL - FOR_COMMANDS


@pytest.mark.parametrize(
    ("image", "extras"), [("cpu", ["cluster"]), ("cuda", ["cluster", "cuda", "networks"])]
)
def test_a_lock_holds_what_the_project_needs(image, extras):
    """If not, run `make lock`."""
    project = tomllib.loads((DEPLOY.parent / "pyproject.toml").read_text())["project"]
    needs = project["dependencies"] + [n for extra in extras for n in project["optional-dependencies"][extra]]
    lines = (DEPLOY / "locks" / f"{image}.txt").read_text().splitlines()
    locked = dict(line.split("==") for line in lines)
    for need in map(Requirement, needs):
        assert need.name == "specimen" or locked[canonicalize_name(need.name)] in need.specifier
    assert set(lines) <= set((DEPLOY / "locks" / "cuda.txt").read_text().splitlines())
