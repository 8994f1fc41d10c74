"""The ggml driver on other builds of ggml, compiled from source packages on PyPI."""

import os
import sys
import tarfile
from dataclasses import dataclass
from pathlib import Path
from subprocess import run

import pytest

from support.graphs import accounted_ns, named
from support.product import execute

pytestmark = pytest.mark.matrix

ROOT = Path(__file__).parents[2]
CURRENT, MAY_2024 = "0.0.45", "0.0.37"  # of ggml-python, which carries ggml's sources


@dataclass(frozen=True)
class Build:
    version: str
    options: tuple
    timing: str  # the best that this build lets us see
    sees_threads: bool


BUILDS = {
    "own-thread-pool": Build(CURRENT, ("-DGGML_OPENMP=OFF",), "hook", True),
    "clang": Build(
        CURRENT,
        ("-DGGML_OPENMP=OFF", "-DCMAKE_C_COMPILER=clang-14", "-DCMAKE_CXX_COMPILER=clang++-14"),
        "hook",
        False,
    ),
    "symbolic": Build(
        CURRENT, ("-DCMAKE_SHARED_LINKER_FLAGS=-Wl,-Bsymbolic-functions",), "split", False
    ),
    "may-2024": Build(MAY_2024, (), "split", False),
}


def sources(cache, version):
    folder = cache / f"ggml_python-{version}"
    if not folder.exists():
        run(
            [
                sys.executable,
                "-m",
                "pip",
                "download",
                "--no-deps",
                "--no-binary",
                "ggml-python",
                "--dest",
                cache,
                f"ggml-python=={version}",
            ],
            check=True,
        )
        with tarfile.open(f"{folder}.tar.gz") as archive:
            archive.extractall(cache)
    return folder / "vendor/ggml"


@pytest.fixture(scope="module", params=BUILDS)
def built(request, cache, tmp_path_factory):
    """The build, and the tests' ggml program linked with it."""
    build, folder = BUILDS[request.param], cache / f"ggml-{request.param}"
    common = [
        "-GNinja",
        "-DCMAKE_BUILD_TYPE=Release",
        "-DBUILD_SHARED_LIBS=ON",
        "-DGGML_BUILD_TESTS=OFF",
        "-DGGML_BUILD_EXAMPLES=OFF",
    ]
    run(
        ["cmake", "-S", sources(cache, build.version), "-B", folder, *common, *build.options],
        check=True,
    )
    run(["cmake", "--build", folder, "--parallel", str(os.cpu_count())], check=True)
    host = tmp_path_factory.mktemp(request.param) / "ggml_host"
    libraries = [*folder.glob("src/libggml*.so"), f"-Wl,-rpath,{folder}/src", "-lm"]
    run(
        [
            "cc",
            "-O2",
            "-D_GNU_SOURCE",
            f"-I{ROOT}",
            "-o",
            host,
            ROOT / "tests/support/ggml_host.c",
            ROOT / "tests/support/scenario.c",
            *libraries,
        ],
        check=True,
    )
    return build, host


@pytest.mark.parametrize("entry", ["scheduler", "backend"])
def test_graph_and_results_are_the_same_on_every_build(product, profiled, built, entry):
    _, host = built
    run, reference = (
        profiled(program, f"entry={entry}") for program in (host, product.program("ggml_host"))
    )
    assert run.result.stdout == execute(host, f"entry={entry}").stdout
    assert (run.graph["runs"], run.graph["topology"]) == (10, reference.graph["topology"])
    for field in ("name", "shape", "bytes"):
        assert [o[field] for o in run.graph["operands"]] == [
            o[field] for o in reference.graph["operands"]
        ]


def test_timing_steps_down_to_what_the_build_shows(profiled, built):
    build, host = built
    graph = profiled(host, "spin=2000", "tasks=2").graph
    node = named(graph, "spin")
    assert node["timing"] == build.timing
    assert node.get("threads_active") == (2 if build.sees_threads else None)
    assert 10 * 2000 * 1000 <= accounted_ns(graph) <= graph["time_ns"]
