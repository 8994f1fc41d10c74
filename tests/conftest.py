"""Fixtures for all end-to-end tests. `./dev test` sets the variables that they read."""

import itertools
import os
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import pytest

from support.product import Daemon, Product, read_json
from support.reports import report_of


def pytest_configure():
    """nohup and a shell's background jobs ignore these, and programs would inherit that."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)


def cannot_run(reason):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"cannot run: {reason}")


def folder_from(variable, remedy):
    if not os.environ.get(variable):
        cannot_run(f"{variable} is not set; {remedy}")
    return Path(os.environ[variable])


def use_sanitizers(folder):
    """The sanitized library needs ASan first in every host. Only our own programs may not leak."""
    runtime = subprocess.check_output(["cc", "-print-file-name=libasan.so"], text=True)
    for program in ("graphtap", "graphtapd"):
        (folder / f"{program}.options").write_text("detect_leaks=1\n")
    os.environ["LD_PRELOAD"] = runtime.strip()
    os.environ["ASAN_OPTIONS"] = (
        f"detect_leaks=0:alloc_dealloc_mismatch=0:exitcode=98:include_if_exists={folder}/%b.options"
    )
    os.environ["UBSAN_OPTIONS"] = "print_stacktrace=1:exitcode=98"


@pytest.fixture(scope="session")
def product(tmp_path_factory):
    build = folder_from("GRAPHTAP_TEST_BUILD", "use ./dev test")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # With other drivers installed, the first platform would not be the one that PoCL traces.
    os.environ["OCL_ICD_VENDORS"] = "pocl.icd"
    if Product(build).is_sanitized:
        use_sanitizers(tmp_path_factory.mktemp("sanitizers"))
    return Product(build)


@pytest.fixture
def probed_runtimes(product, tmp_path_factory, monkeypatch):
    """What ONNX Runtime and onert need under ASan."""
    if not product.is_sanitized:
        return
    # The probes of lib/cxx read texts at guessed addresses, once the kernel has let them.
    folder, python = tmp_path_factory.mktemp("sanitizers"), Path(sys.executable)
    for name in (python.name, python.resolve().name):
        (folder / f"{name}.options").write_text("intercept_strlen=0\nintercept_strcmp=0\n")
    monkeypatch.setenv("ASAN_OPTIONS", f"include_if_exists={folder}/%b.options", prepend=":")
    # ASan's dlopen ignores its caller's search path, on which onert has its backends.
    onert = Path(find_spec("onert").origin).parent
    monkeypatch.setenv("LD_LIBRARY_PATH", str(onert / "native/nnfw/backend"))
    # ASan looks for the real __cxa_throw only as it starts.
    monkeypatch.setenv("LD_PRELOAD", os.environ["LD_PRELOAD"] + ":libstdc++.so.6")


@pytest.fixture(scope="session")
def cache():
    return folder_from("GRAPHTAP_TEST_CACHE", "use ./dev")


@pytest.fixture(scope="session")
def installed():
    """Finds a program of a Debian package."""
    return lambda name: shutil.which(name) or cannot_run(f"{name} is not installed")


@pytest.fixture(scope="session")
def conda():
    """Finds the prefix of one of the conda-forge environments that `dev` lists."""
    return lambda name: (
        folder_from("GRAPHTAP_TEST_CONDA", "./dev test --all installs it with micromamba") / name
    )


@pytest.fixture(scope="session")
def llama_bin(conda):
    return conda("llama.cpp-9222") / "bin"


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    from support.random_llama import write_model

    return write_model(tmp_path_factory.mktemp("model") / "tiny.gguf")


@pytest.fixture(params=["ggml_host", "opencl_host"])
def host(request, product):
    """Each of the tests' two programs in turn."""
    return product.program(request.param)


@pytest.fixture
def opencl_host(product):
    return product.program("opencl_host")


@pytest.fixture
def opencl_case(profiled):
    """Profiles one of the programs of support/opencl_cases.py."""

    def run(*words, env=None, **options):
        program = Path(__file__).parent / "support/opencl_cases.py"
        env = {"PYOPENCL_NO_CACHE": 1} | (env or {})
        return profiled(sys.executable, program, *words, env=env, **options)

    return run


@pytest.fixture
def api_host(product):
    return product.program("api_host")


@pytest.fixture
def load(product):
    return product.program("load")


@pytest.fixture
def ggml_host(product):
    return product.program("ggml_host")


@dataclass
class Profiled:
    """A finished `graphtap run`."""

    product: Product
    result: subprocess.CompletedProcess
    output: Path

    @property
    def folder(self):
        (folder,) = self.output.iterdir()
        return folder

    @property
    def dump(self):
        return read_json(self.product, self.folder)

    @property
    def report(self):
        return report_of(self.product, self.folder)

    def text(self, *arguments):
        """What `graphtap dump` prints for this capture."""
        result = self.product.graphtap("dump", self.folder, *arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def file(self, *arguments):
        path = self.output.with_suffix(".dump")
        self.text(*arguments, "-o", path)
        return path

    @property
    def graph(self):
        (graph,) = self.dump["graphs"]
        return graph


@pytest.fixture
def profiled(product, tmp_path):
    """Runs a command under `graphtap run`, with a profile's text if one is given."""
    turns = itertools.count()

    def run(*command, profile=None, env=None, status=0):
        output = tmp_path / f"out-{next(turns)}"
        options = ["-o", output]
        if profile:
            output.with_suffix(".yaml").write_text(profile)
            options += ["-p", output.with_suffix(".yaml")]
        result = product.graphtap("run", *options, "--", *command, env=env)
        assert result.returncode == status, result.stderr[-3000:]
        assert "Sanitizer" not in result.stderr and "runtime error" not in result.stderr
        return Profiled(product, result, output)

    return run


@pytest.fixture
def daemon(product, tmp_path):
    with Daemon(product, tmp_path) as running:
        yield running


@pytest.fixture
def as_root():
    if os.geteuid() != 0:
        pytest.skip("only root can be several users")


@pytest.fixture
def unshare():
    """The start of a command that runs in user, mount and PID namespaces of its own."""
    command = ["unshare", "--map-root-user", "--mount-proc", "--pid", "--fork", "--kill-child"]
    if subprocess.run([*command, "true"], capture_output=True).returncode:
        pytest.skip("this kernel gives no namespaces")
    return command


@pytest.fixture
def open_folder():
    """A folder that every user can write to."""
    with tempfile.TemporaryDirectory(prefix="graphtap-test-", dir="/tmp") as folder:
        os.chmod(folder, 0o777)
        yield Path(folder)


@pytest.fixture
def llama_bench(profiled, llama_bin, tiny_model):
    """Profiles llama-bench on one thread with all layers offloaded, unless told otherwise."""

    def run(words, env, model=tiny_model, **options):
        words = words.split() + ([] if "-ngl" in words else ["-ngl", 99])
        command = [llama_bin / "llama-bench", "-m", model, "-r", 1, "-t", 1, "--no-warmup"]
        return profiled(*command, "-o", "jsonl", *words, env=env, **options)

    return run


@pytest.fixture(scope="session")
def experts_model(tmp_path_factory):
    from support.random_llama import Shape, write_model

    shape = Shape(layers=4, width=256, hidden=2048, heads=4, kv_heads=4, vocabulary=512, experts=4)
    return write_model(tmp_path_factory.mktemp("model") / "experts.gguf", shape)


@pytest.fixture(scope="session")
def llama_ggml(product, llama_bin):
    """The sources and the libraries of llama.cpp's ggml."""
    return Path(product.setting("GRAPHTAP_GGML_SOURCE")), llama_bin.parent / "lib"
