"""Programs that find OpenCL in different ways, on different loaders, judged by PoCL's own trace."""

import shutil
import sys

import pytest

from support.graphs import executions
from support.product import execute
from support.witnesses import other_layers_launches, pocl_tracing, read_pocl_trace

PYOPENCL = """
import numpy, pyopencl, pyopencl.array as array
queue = pyopencl.CommandQueue(pyopencl.create_some_context(False))
x = array.to_device(queue, numpy.arange(64, dtype=numpy.float32))
for _ in range(20):
    x = x * 0.5 + x
print(x.get().sum())
"""
OPENCV = """
import cv2, numpy
image = cv2.UMat(numpy.arange(64 * 64, dtype=numpy.uint8).reshape(64, 64))
for _ in range(5):
    image = cv2.add(cv2.flip(image, 1), image)
layers = '''input: "data" input_shape { dim: 1 dim: 3 dim: 16 dim: 16 }
layer { name: "pool" type: "Pooling" bottom: "data" top: "pool" pooling_param { kernel_size: 2 } }
layer { name: "squash" type: "Sigmoid" bottom: "pool" top: "out" }'''
net = cv2.dnn.readNetFromCaffe(numpy.frombuffer(layers.encode(), numpy.uint8))
net.setPreferableTarget(cv2.dnn.DNN_TARGET_OPENCL)
for _ in range(5):
    net.setInput(numpy.ones((1, 3, 16, 16), numpy.float32))
    print(image.get().sum(), net.forward().sum())
"""
TINYGRAD = """
from tinygrad import Tensor
x = Tensor([[1.0, 2.0], [3.0, 4.0]], device="CL")
for _ in range(10):
    x = (x @ x).tanh().realize()
print(x.tolist())
"""
OPENCV_ENV = {
    "OPENCV_OPENCL_DEVICE": ":CPU:",
    "OPENCV_DNN_OPENCL_ALLOW_ALL_DEVICES": 1,
    "OPENCV_OPENCL_CACHE_ENABLE": 0,
}
heavy = pytest.mark.conda

PROGRAMS = {
    "linked": (["opencl_host"], {}),
    "pyopencl-wheel": ([sys.executable, "-c", PYOPENCL], {}),
    "tinygrad": ([sys.executable, "-c", TINYGRAD], {"CACHELEVEL": 0}),
    "pyopencl-debian": (["/usr/bin/python3", "-c", PYOPENCL], {}),
    "opencv": (["/usr/bin/python3", "-c", OPENCV], OPENCV_ENV),
    "hashcat": (
        ["hashcat", "-b", "-m", "900", "-D", "1", "--force", "--quiet", "-n", "8", "-u", "8"],
        {},
    ),
}


@pytest.fixture
def loader(request, conda, cache, tmp_path_factory):
    """The environment that puts a loader first, with PoCL as its only driver."""
    folder = {
        "ocl-icd": lambda: "",
        "khronos": lambda: conda("khronos-loader") / "lib",
        "no-layers": lambda: conda("ocl-icd-2.2.13") / "lib",
    }[request.param]()
    env = {
        "LD_LIBRARY_PATH": folder,
        "XDG_CACHE_HOME": cache / "programs",
        "XDG_DATA_HOME": cache / "programs",
    }
    vendors = tmp_path_factory.mktemp("vendors")
    shutil.copy("/etc/OpenCL/vendors/pocl.icd", vendors)
    if folder:
        env |= {"OCL_ICD_VENDORS": vendors, "OPENCL_PATH": folder / "libOpenCL.so.1"}
    return env


@pytest.mark.parametrize(
    ("name", "loader"),
    [
        ("pyopencl-wheel", "ocl-icd"),
        ("tinygrad", "ocl-icd"),
        *(
            pytest.param(name, "ocl-icd", marks=heavy)
            for name in ("pyopencl-debian", "opencv", "hashcat")
        ),
        *(
            pytest.param(name, loader, marks=heavy)
            for name in ("linked", "pyopencl-debian", "tinygrad", "opencv")
            for loader in ("khronos", "no-layers")
        ),
    ],
    indirect=["loader"],
)
def test_launches_and_times_equal_pocls_trace(profiled, opencl_host, tmp_path, name, loader):
    command, env = PROGRAMS[name]
    command = [opencl_host] if name == "linked" else command
    run = profiled(*command, env=env | loader | pocl_tracing(tmp_path / "trace"))
    dump, trace = run.dump, read_pocl_trace(tmp_path / "trace")
    assert sum(trace.launches.values()) >= 10 and (dump["lost"], dump["warnings"]) == (0, [])
    assert executions(dump, "compute") == trace.launches
    nodes = [node for graph in dump["graphs"] for node in graph["nodes"]]
    for kernel, time_ns in trace.time_ns.items():
        assert sum(node["time_ns"] for node in nodes if node["op"] == kernel) == time_ns
    if name != "hashcat":  # which prints its speed
        assert run.result.stdout == execute(*command, env=env | loader | {"LD_PRELOAD": ""}).stdout


@pytest.mark.parametrize("loader", [pytest.param("no-layers", marks=heavy)], indirect=True)
def test_loader_without_layers_shows_the_same_and_hides_the_same(
    product, profiled, opencl_host, loader
):
    assert (
        "without layers"
        in product.graphtap(
            "doctor", "--", opencl_host, env=loader | {"GRAPHTAP_SOCKET": "/dev/null"}
        ).stdout
    )
    assert (
        profiled(opencl_host, "tour=queries", env=loader).result.stdout
        == execute(opencl_host, "tour=queries").stdout
    )
    graphs = [profiled(opencl_host, "tour=transfers", env=env).graph for env in (loader, {})]
    assert graphs[0]["topology"] == graphs[1]["topology"]


@pytest.mark.parametrize("loader", ["ocl-icd", pytest.param("khronos", marks=heavy)], indirect=True)
def test_other_layer_keeps_working_in_a_child_too(product, profiled, opencl_host, loader):
    script = f"{PYOPENCL}\nimport subprocess\nsubprocess.run(['{opencl_host}'], check=True)"
    run = profiled(
        sys.executable,
        "-c",
        script,
        env=loader | {"OPENCL_LAYERS": product.program("libother_layer.so")},
    )
    ours = [executions(product.read(folder), "compute") for folder in run.output.iterdir()]
    assert len(ours) == 2 and ours[0] + ours[1] == other_layers_launches(run.result.stderr)


def test_program_that_never_loaded_opencl_finds_none(profiled):
    script = """
import ctypes
libc = ctypes.CDLL(None)
libc.dlsym.restype = libc.dlerror.restype = ctypes.c_void_p
libc.dlsym.argtypes = [ctypes.c_void_p, ctypes.c_char_p]
for name in ("clGetPlatformIDs", "clFinish", "clock_gettime"):
    print(hasattr(libc, name), [bool(libc.dlsym(scope, name.encode())) for scope in (0, -1)])
ctypes.CDLL("libOpenCL.so.1", ctypes.RTLD_GLOBAL)
print(ctypes.CDLL(None).clFinish(None))
"""
    plain = execute(sys.executable, "-c", script).stdout
    assert plain.count("False [False, False]") == 2 and plain.endswith("-36\n")
    assert profiled(sys.executable, "-c", script).result.stdout == plain


def test_dlsym_still_answers_for_its_caller(profiled, tmp_path):
    (tmp_path / "plugin.c").write_text(
        "#define _GNU_SOURCE\n#include <dlfcn.h>\nint own = 1;\n"
        'int ask(void) { return 10 * !!dlsym(RTLD_DEFAULT, "own") + !!dlsym(RTLD_NEXT, "own"); }'
    )
    execute(
        "cc", "-shared", "-fPIC", "-o", tmp_path / "plugin.so", tmp_path / "plugin.c", check=True
    )
    command = [
        sys.executable,
        "-c",
        f"import ctypes; print(ctypes.CDLL('{tmp_path}/plugin.so').ask())",
    ]
    assert profiled(*command).result.stdout == execute(*command).stdout != ""


def test_callback_can_release_the_program_that_is_being_linked(profiled, opencl_host):
    run = profiled(opencl_host, "tour=callbacks")
    assert run.result.stdout == execute(opencl_host, "tour=callbacks").stdout == "1 callbacks\n"


def test_queue_with_a_vendors_own_bit_is_left_alone(product, profiled):
    """The null driver accepts any bits, and tells which it got."""
    script = """import ctypes as c
cl, platform, device, bits = c.CDLL("libOpenCL.so.1"), c.c_void_p(), c.c_void_p(), c.c_uint64()
cl.clCreateContext.restype = cl.clCreateCommandQueueWithProperties.restype = c.c_void_p
cl.clGetPlatformIDs(1, c.byref(platform), None)
cl.clGetDeviceIDs(platform, c.c_uint64(4), 1, c.byref(device), None)
context = c.c_void_p(cl.clCreateContext(None, 1, c.byref(device), None, None, None))
ask = c.CDLL(NULL_ICD).null_icd_queue_bits
ask.restype = c.c_uint64
for wanted in (1 << 30, 1):
    properties = (c.c_uint64 * 3)(0x1093, wanted, 0)
    cl.clCreateCommandQueueWithProperties(context, device, properties, None)
    print(ask())"""
    driver = str(product.program("libnull_icd.so"))
    command = [sys.executable, "-c", script.replace("NULL_ICD", repr(driver))]
    assert profiled(*command, env={"OCL_ICD_VENDORS": driver}).result.stdout == f"{1 << 30}\n3\n"
