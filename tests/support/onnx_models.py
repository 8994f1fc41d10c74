"""Small ONNX models. Each takes `x`, any number of rows of WIDTH floats, and gives `y`."""

import shutil
import sys

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from support.product import execute

WIDTH = 64
LAYERS = 4
TURNS = 5


def value(name, kind=TensorProto.FLOAT, shape=("rows", WIDTH)):
    return helper.make_tensor_value_info(name, kind, shape)


def write(path, nodes, constants):
    initializers = [numpy_helper.from_array(values, name) for name, values in constants.items()]
    graph = helper.make_graph(
        nodes, "main", [value("x")], [value("y", shape=("results", None))], initializers
    )
    onnx.save(
        helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]), path
    )
    return path


def write_network(path, refused_op=False, named=True, hidden=256):
    """Residual layers of two products. No provider but the CPU's takes Det."""
    random, nodes, constants, last = np.random.default_rng(1), [], {}, "x"

    def add(op, inputs, name, **attributes):
        nodes.append(
            helper.make_node(op, inputs, [name + "_out"], name if named else "", **attributes)
        )
        return name + "_out"

    def weights(name, *shape):
        constants[name] = random.normal(0, 0.1, shape).astype(np.float32)
        return name

    for layer in range(LAYERS):
        inner = add("MatMul", [last, weights(f"up{layer}.weight", WIDTH, hidden)], f"up{layer}")
        inner = add("Erf", [inner], f"erf{layer}")
        inner = add(
            "MatMul", [inner, weights(f"down{layer}.weight", hidden, WIDTH)], f"down{layer}"
        )
        last = add("Sub", [last, inner], f"rest{layer}")
        if refused_op and layer == 1:
            square = add("MatMul", [add("Transpose", [last], "columns"), last], "square")
            last = add("Add", [last, add("Det", [square], "determinant")], "shifted")
    nodes.append(helper.make_node("Softmax", [last], ["y"], "scores" if named else ""))
    return write(path, nodes, constants)


def write_transformer_with_tail(path):
    """An attention block, a feed-forward block and three more residual blocks. The names of the
    results begin with those of their blocks."""
    nodes, constants, last = [], {}, "x"

    def add(op, *inputs):
        name = f"{block}:{len(nodes)}"
        nodes.append(helper.make_node(op, inputs, [name], name))
        return name

    for number, block in enumerate(["attention", "feed-forward", "other", "other", "other"]):
        constants[f"w{number}"] = np.eye(WIDTH, dtype=np.float32) / (number + 2)
        inner = add("MatMul", last, f"w{number}")
        if block == "attention":
            scores = add("Softmax", add("MatMul", inner, add("Transpose", last)))
            inner = add("MatMul", scores, last)
        last = add("Add", last, add("Erf", inner))
    nodes.append(helper.make_node("Softmax", [last], ["y"]))
    return write(path, nodes, constants)


def write_quantized(path, source):
    """With 8-bit weights, by ONNX Runtime's own tool."""
    script = "import sys, onnxruntime.quantization as q; q.quantize_dynamic(*sys.argv[1:])"
    copy = shutil.copy(source, path.with_name("source.onnx"))  # The tool writes beside its input.
    execute(sys.executable, "-c", script, copy, path, env={"ORT_DISABLE_TELEMETRY": 1}, check=True)
    return path


def write_loop(path):
    """A loop whose body reads a value of the outer graph without being given it."""
    flag = (TensorProto.BOOL, ())
    body = helper.make_graph(
        [
            helper.make_node("Tanh", ["carried"], ["step"], "tanh"),
            helper.make_node("Add", ["step", "outer"], ["next"], "add"),
            helper.make_node("And", ["goes_on", "goes_on"], ["still_goes_on"], "and"),
        ],
        "body",
        [value("turn", TensorProto.INT64, ()), value("goes_on", *flag), value("carried")],
        [value("still_goes_on", *flag), value("next")],
    )
    nodes = [
        helper.make_node("Sigmoid", ["x"], ["outer"], "before"),
        helper.make_node("Loop", ["turns", "true", "x"], ["looped"], "loop", body=body),
        helper.make_node("Neg", ["looped"], ["y"], "after"),
    ]
    return write(path, nodes, {"turns": np.array(TURNS, np.int64), "true": np.array(True)})


def write_choosy(path):
    """The shape of `found` depends on the data. Reshape throws for an odd number of rows, and
    Gather returns an error for fewer than four."""
    nodes = [
        helper.make_node("Relu", ["x"], ["positive"], "relu"),
        helper.make_node("Reshape", ["positive", "pairs"], ["paired"], "pair"),
        helper.make_node("Gather", ["paired", "second"], ["chosen"], "choose"),
        helper.make_node("NonZero", ["chosen"], ["found"], "find"),
        helper.make_node("Cast", ["found"], ["y"], "cast", to=TensorProto.FLOAT),
    ]
    return write(
        path,
        nodes,
        {"pairs": np.array([-1, 2 * WIDTH], np.int64), "second": np.array([1], np.int64)},
    )
