"""ggml on devices/mock_gpu.c, which queues work as a GPU does and keeps its own account."""

import re
import socket
from contextlib import contextmanager
from subprocess import run

from support.ggml_builds import TESTS, link
from support.product import started, wait_until


def mock_environment(product, module="mock_gpu", **settings):
    """The head of the module's source lists the settings."""
    backend = {"GGML_BACKEND_PATH": product.program(f"lib{module}.so")}
    return backend | {f"MOCK_{name.upper()}": value for name, value in settings.items()}


def accounts(log):
    """What each device says that it did."""
    return {
        device: {key: int(number) for key, number in re.findall(r"(\w+)=(\d+)", figures)}
        for device, figures in re.findall(r"^mock (\w+): (.*)$", log, re.M)
    }


def ggml_flags(source, libraries):
    """For compiling with a ggml's private headers, and linking with its folder of libraries."""
    return [
        *(f"-I{source / folder}" for folder in ("include", "src")),
        *(libraries / f"libggml{part}.so" for part in ("", "-base", "-cpu")),
        f"-Wl,--disable-new-dtags,-rpath,{libraries},--allow-shlib-undefined",
    ]


def link_device_host(program, source, libraries, *flags):
    return link(
        program, ["support/devices/device_host.c"], [*flags, *ggml_flags(source, libraries)]
    )


def build_mock(module, source, libraries):
    """For a ggml whose tables differ from those that the build has compiled it for."""
    options = ["-shared", "-fPIC", "-Wl,-z,nodelete", f"-I{TESTS.parent}", "-o", module]
    files = [TESTS / "support/devices" / name for name in ("mock_gpu.c", "mock_queue.c")]
    run(["cc", *options, *files, *ggml_flags(source, libraries)], check=True)
    return module


def build_rpc(folder, source, libraries):
    """ggml's own RPC backend, and a server for the mock. Compiling takes 10 seconds, once."""
    backend, server, flags = (
        folder / "libggml-rpc.so",
        folder / "rpc_server",
        ggml_flags(source, libraries),
    )
    if not server.exists():
        folder.mkdir(exist_ok=True)
        options = ["-std=c++17", "-shared", "-fPIC", "-DGGML_BACKEND_DL", "-o", backend]
        run(["c++", *options, *source.glob("src/ggml-rpc/*.cpp"), *flags], check=True)
        run(
            ["cc", "-o", server, TESTS / "support/devices/rpc_server.c", backend, *flags],
            check=True,
        )
    return backend, server


def is_listening(port):
    """By the kernel's list, since the server takes one client at a time."""
    with open("/proc/net/tcp") as table:
        return any(f":{port:04X} 00000000:0000 0A" in line for line in table)


@contextmanager
def rpc_serving(server, env):
    """Gives its address, and a function that ends it and returns its account."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with started(server, port, env=env) as process:
        wait_until(lambda: is_listening(port), "the RPC server listens")

        def finish():
            process.terminate()
            return accounts(process.communicate()[1])["GPU0"]

        yield f"127.0.0.1:{port}", finish
