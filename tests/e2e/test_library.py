"""What the preloaded library brings into a process."""

import re
from pathlib import Path

from support.product import execute

INTENDED = {
    "ggml_backend_tensor_set_async",
    *("ggml_backend_sched_reserve", "ggml_backend_sched_free"),
    *("ggml_backend_sched_reset", "ggml_backend_sched_alloc_graph"),
    *("ggml_is_empty", "ggml_cl_add", "ggml_cl_mul", "ggml_cl_mul_mat", "dlsym"),
    *("execv", "execve", "execvp", "execvpe", "posix_spawn", "posix_spawnp", "prctl", "syscall"),
    "dlclose",
    *("OrtGetApiBase", "LiteRtCreateEnvironment", "TfLiteInterpreterCreate", "nnfw_create_session"),
    *("ggml_backend_vk_reg", "ggml_backend_vk_init", "ggml_backend_vk_get_device_count"),
    *("clGetLayerInfo", "clInitLayer", "clInitLayerWithProperties", "clDeinitLayer"),
    *("ggml_backend_sched_graph_compute", "ggml_backend_sched_graph_compute_async"),
    *(
        "ggml_backend_buffer_set_usage",
        "ggml_backend_graph_compute",
        "ggml_backend_graph_compute_async",
        "ggml_backend_tensor_copy",
    ),
    *(
        "ggml_graph_compute",
        "ggml_graph_compute_with_ctx",
        "ggml_cpu_extra_compute_forward",
        "ggml_barrier",
    ),
}


def symbols(product, which):
    return {
        line.split()[-1] for line in execute("nm", "-D", which, product.library).stdout.splitlines()
    }


def test_exports_only_its_hooks_and_without_versions(product):
    header = Path("/usr/include/CL/cl.h").read_text()
    api = set(re.findall(r"\b(cl[A-Z]\w+)\(", header))
    exported = symbols(product, "--defined-only")
    ours = set(
        re.findall(r"\b(graphtap_\w+)\(", (product.build / "include/graphtap.h").read_text())
    )
    assert len(ours) == 13 and ours <= exported
    exported -= ours
    assert exported - api - {"clEnqueueAcquireGLObjects", "clEnqueueReleaseGLObjects"} == INTENDED
    assert {name for name in api if name.startswith("clEnqueue")} <= exported
    assert not exported & {"clGetPlatformIDs", "clGetPlatformInfo", "clGetDeviceIDs"}


def test_needs_glibc_alone(product):
    needed = re.findall(r"NEEDED.*\[(\w+)", execute("readelf", "-d", product.library).stdout)
    assert set(needed) - {"libasan", "libubsan"} == {"libc"}


def test_calls_nothing_that_ends_the_program_prints_handles_signals_or_starts_threads(product):
    called = {name.split("@")[0] for name in symbols(product, "--undefined-only")}
    assert "connect" in called
    assert not called & {
        "pthread_create",
        "exit",
        "_exit",
        "__assert_fail",
        "printf",
        "fprintf",
        "puts",
        "fputs",
        "signal",
        "sigaction",
    }


def test_only_the_compilers_unwinder_can_abort(product):
    """It does so on invalid unwind tables, as it would for an exception."""
    functions = execute("objdump", "-d", product.library).stdout.split("\n\n")
    callers = {re.search(r"<(\w+)", text)[1] for text in functions if "<abort@" in text} - {"abort"}
    archive = execute("gcc", "-print-file-name=libgcc_eh.a").stdout.strip()
    assert callers and callers <= set(re.findall(r" [tT] (\w+)", execute("nm", archive).stdout))
