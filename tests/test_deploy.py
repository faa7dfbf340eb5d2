"""The deployment files, by their own tools. No container is started."""

import json
import os
import subprocess
from pathlib import Path

import kubernetes_validate
import yaml
from typer.main import get_command

from specimen.cli import build_app
from specimen.core.settings import ServiceSettings

DEPLOY = Path(__file__).parents[1] / "deploy"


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
