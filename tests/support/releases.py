"""The releases of ONNX Runtime, LiteRT and onert that the tests run on."""

import json
import sys
from pathlib import Path
from subprocess import run
from types import SimpleNamespace

import pytest

from support.product import execute

CASES = Path(__file__).parent / "runtime_cases.py"
OLD_NUMPY = " numpy==1.26.4"
# The newest of each is in requirements.txt. The first here is the oldest for Python 3.11.
OTHERS = {
    "onnxruntime": [
        "onnxruntime==1.15.0" + OLD_NUMPY,
        "onnxruntime==1.20.1",
        "onnxruntime==1.26.0",
    ],
    "litert": [
        "ai-edge-litert==1.0.0" + OLD_NUMPY,
        "ai-edge-litert==2.1.2",
        "tflite-runtime==2.14.0" + OLD_NUMPY,
    ],
    "onert": ["onert==0.1.0.dev250704", "onert==0.1.0"],
}


def releases_of(runtime):
    """As a fixture's parameters."""
    others = [
        pytest.param(one, id=one.split()[0], marks=pytest.mark.matrix) for one in OTHERS[runtime]
    ]
    return [pytest.param("", id="newest"), *others]


def environment_for(cache, packages):
    """The variables under which Python takes these packages in place of its own."""
    if not packages:
        return {}
    folder = cache / packages.split()[0].replace("==", "-wheel-")
    if not (folder / ".done").exists():
        options = ["--quiet", "--no-deps", "--upgrade", "--target", folder]
        run([sys.executable, "-m", "pip", "install", *options, *packages.split()], check=True)
        (folder / ".done").touch()
    return {"PYTHONPATH": folder} | (
        {"LITERT_PACKAGE": "tflite_runtime"} if "tflite" in packages else {}
    )


def said_by(result):
    assert result.returncode == 0, result.stderr[-3000:]
    return json.loads(result.stdout.splitlines()[-1])


def case_runner(profiled, runtime, environment):
    """Profiles a program of runtime_cases.py, whose results must be those that it has without
    graphtap. Nodes and splits have the names of their devices."""

    def run_case(model, *words, env=None, **options):
        command = [sys.executable, CASES, runtime, model, *words]
        env = environment | (env or {})
        bare = said_by(execute(*command, env=env))
        captured = profiled(*command, env=env, **options)
        said, dump = said_by(captured.result), captured.dump
        assert [said.get(key) for key in ("results", "errors")] == [
            bare.get(key) for key in ("results", "errors")
        ]
        assert dump["lost"] == 0
        for graph in dump["graphs"]:
            for one in graph["nodes"] + graph["splits"]:
                one["device"] = dump["devices"][one["device"]]["name"]
        graph = dump["graphs"][0] if len(dump["graphs"]) == 1 else None
        return SimpleNamespace(
            said=said, dump=dump, graph=graph, report=captured.report, text=captured.text
        )

    return run_case
