"""Programs on ONNX Runtime, LiteRT and onert, as their users write them.

usage: runtime_cases.py RUNTIME MODEL [OPTION=VALUE...]

Each prints JSON: a hash of all of its results, and the runtime's own account if it was asked for.
"""

import hashlib
import json
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib import import_module
from pathlib import Path

import numpy as np

os.environ.update(ORT_DISABLE_TELEMETRY="1", NUM_THREADS="1")
said = {}


@cache
def numbers(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


def feed_of(session, size):
    if session.get_inputs()[0].name == "x":
        return {"x": numbers(size, 64)}
    return {one.name: np.ones((1, size), np.int64) for one in session.get_inputs()}


def run_bound(session, feed):
    binding = session.io_binding()
    for name, values in feed.items():
        binding.bind_cpu_input(name, values)
    binding.bind_output(session.get_outputs()[0].name)
    session.run_with_iobinding(binding)
    return binding.copy_outputs_to_cpu()


def run_async(session, feed):
    done, results = threading.Event(), []

    def take(outputs, *_):
        results.extend(outputs)
        done.set()

    session.run_async(None, feed, take, None)
    done.wait()
    return results


def open_onnxruntime(model, way="run", provider="CPUExecutionProvider", account=None, threads=1):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 2 if way == "async" else int(threads)
    options.log_severity_level = 4
    if way == "parallel":
        options.execution_mode = onnxruntime.ExecutionMode.ORT_PARALLEL
    if account:
        options.enable_profiling, options.profile_file_prefix = True, account
    session = onnxruntime.InferenceSession(model, options, providers=[provider])
    call = {"bound": run_bound, "async": run_async}.get(
        way, lambda session, feed: session.run(None, feed)
    )

    def run(size):
        try:
            return call(session, feed_of(session, size))[0]
        except Exception as error:
            said.setdefault("errors", []).append(str(error))
            return np.zeros(0)

    def finish():
        if account:
            said["account"] = json.loads(Path(session.end_profiling()).read_text())

    return run, finish


def open_compiled_model(model):
    from ai_edge_litert.compiled_model import CompiledModel

    compiled = CompiledModel.from_file(model)
    inputs, outputs = compiled.create_input_buffers(0), compiled.create_output_buffers(0)

    def run(_size):
        inputs[0].write(numbers(16 * 16 * 8))
        compiled.run_by_index(0, inputs, outputs)
        return np.array(outputs[0].read(10, np.float32))

    return run, lambda: None


def open_litert(model, way="interpreter"):
    if way == "compiled":
        return open_compiled_model(model)
    api = import_module(os.environ.get("LITERT_PACKAGE", "ai_edge_litert") + ".interpreter")
    resolver = api.OpResolverType["BUILTIN_WITHOUT_DEFAULT_DELEGATES" if way == "bare" else "AUTO"]
    interpreter = api.Interpreter(model, num_threads=1, experimental_op_resolver_type=resolver)
    interpreter.allocate_tensors()

    def run(size):
        (given,), (result,) = interpreter.get_input_details(), interpreter.get_output_details()
        shape = (size, *given["shape"][1:].tolist())
        if size != given["shape"][0]:
            interpreter.resize_tensor_input(given["index"], shape)
            interpreter.allocate_tensors()
        interpreter.set_tensor(given["index"], numbers(*shape))
        interpreter.invoke()
        return interpreter.get_tensor(result["index"])

    def finish():
        said["account"] = [
            {key: np.asarray(op[key]).tolist() for key in ("index", "op_name", "inputs", "outputs")}
            for op in interpreter._get_ops_details()
        ]

    return run, finish


def open_onert(model, backends="cpu"):
    from onert import infer

    session = infer.session(model, backends)
    given = session.input_tensorinfo(0)
    inner = tuple(given.dims[1 : given.rank])
    return lambda size: session.infer([numbers(size, *inner)])[0], lambda: None


def main(runtime, model, sizes="1,1,1", sessions=1, callers=1, end="return", **options):
    """Each session runs once for each size, from so many threads at a time."""
    digest = hashlib.sha256()
    for _ in range(int(sessions)):
        run, finish = globals()["open_" + runtime](model, **options)
        with ThreadPoolExecutor(int(callers)) as pool:
            for result in (pool.map if int(callers) > 1 else map)(run, map(int, sizes.split(","))):
                digest.update(result.tobytes())
        finish()
    if end == "kill":
        os.kill(os.getpid(), signal.SIGKILL)
    print(json.dumps(said | {"results": digest.hexdigest()}))


if __name__ == "__main__":
    main(*sys.argv[1:3], **dict(word.split("=") for word in sys.argv[3:]))
