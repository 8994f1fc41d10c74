"""Small models in LiteRT's format, which onert reads too."""

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

TYPES = {
    "float32": schema.TensorType.FLOAT32,
    "int32": schema.TensorType.INT32,
    "bool": schema.TensorType.BOOL,
}
BLOCKS = 4
TURNS = 5


def make(kind, **members):
    made = getattr(schema, kind + "T")()
    vars(made).update(members)
    return made


class Subgraph:
    def __init__(self, model, name):
        self.model, self.own = (
            model,
            make("SubGraph", name=name, tensors=[], operators=[], inputs=[], outputs=[]),
        )
        model.subgraphs.append(self.own)

    def tensor(self, name, shape, kind="float32", **members):
        self.own.tensors.append(
            make("Tensor", name=name, shape=list(shape), type=TYPES[kind], **members)
        )
        return len(self.own.tensors) - 1

    def input(self, *arguments, **members):
        self.own.inputs.append(self.tensor(*arguments, **members))
        return self.own.inputs[-1]

    def constant(self, name, values):
        self.model.buffers.append(make("Buffer", data=np.frombuffer(values.tobytes(), np.uint8)))
        return self.tensor(
            name, values.shape, values.dtype.name, buffer=len(self.model.buffers) - 1
        )

    def operator(self, op, inputs, outputs, options=None, **members):
        code = getattr(schema.BuiltinOperator, op)
        codes = [known.builtinCode for known in self.model.operatorCodes]
        if code not in codes:
            self.model.operatorCodes.append(
                make("OperatorCode", builtinCode=code, deprecatedBuiltinCode=min(code, 127))
            )
        operator = make(
            "Operator", opcodeIndex=[*codes, code].index(code), inputs=inputs, outputs=outputs
        )
        if options:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, options)
            operator.builtinOptions = make(options, **members)
        self.own.operators.append(operator)
        return outputs[0]


def new_model():
    return make("Model", version=3, subgraphs=[], operatorCodes=[], buffers=[make("Buffer")])


def write(model, path):
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    path.write_bytes(builder.Output())
    return path


def write_network(path, refused_op=False, side=16, channels=8):
    """Residual convolutions and a classifier. XNNPACK refuses CUMSUM, and onert lacks it."""
    model, random = new_model(), np.random.default_rng(1)
    graph = Subgraph(model, "main")
    image = [1, side, side, channels]
    steps = {"strideW": 1, "strideH": 1}

    def weights(name, *shape):
        return graph.constant(name, random.normal(0, 0.1, shape).astype(np.float32))

    def result(name, shape=image):
        return [graph.tensor(name, shape, shapeSignature=[-1, *shape[1:]])]

    value = graph.input("image", image, shapeSignature=[-1, *image[1:]])
    for block in range(BLOCKS):
        name = f"block{block}/"
        inputs = [
            value,
            weights(name + "filters", channels, 3, 3, channels),
            weights(name + "bias", channels),
        ]
        inner = graph.operator("CONV_2D", inputs, result(name + "conv"), "Conv2DOptions", **steps)
        inputs = [
            inner,
            weights(name + "depth_filters", 1, 3, 3, channels),
            weights(name + "depth_bias", channels),
        ]
        inner = graph.operator(
            "DEPTHWISE_CONV_2D",
            inputs,
            result(name + "depth"),
            "DepthwiseConv2DOptions",
            depthMultiplier=1,
            **steps,
        )
        value = graph.operator("ADD", [value, inner], result(name + "sum"), "AddOptions")
        if refused_op and block == 1:
            value = graph.operator(
                "CUMSUM",
                [value, graph.constant("axis", np.array(3, np.int32))],
                result("running_sum"),
                "CumsumOptions",
            )
    inputs = [value, weights("classes", 10, side * side * channels), weights("class_bias", 10)]
    value = graph.operator(
        "FULLY_CONNECTED", inputs, result("logits", [1, 10]), "FullyConnectedOptions"
    )
    graph.own.outputs = [
        graph.operator("SOFTMAX", [value], result("scores", [1, 10]), "SoftmaxOptions", beta=1.0)
    ]
    return write(model, path)


def write_loop(path):
    """It adds a tensor's tanh to it, TURNS times."""
    model, row = new_model(), [1, 64]
    main, condition, body = (Subgraph(model, name) for name in ("main", "condition", "body"))

    inputs = [main.constant("zero", np.zeros(1, np.int32)), main.input("start", row)]
    outputs = [main.tensor("turns", [1], "int32"), main.tensor("looped", row)]
    main.operator(
        "WHILE", inputs, outputs, "WhileOptions", condSubgraphIndex=1, bodySubgraphIndex=2
    )
    main.own.outputs = [main.operator("LOGISTIC", outputs[1:], [main.tensor("end", row)])]

    turn, _ = condition.input("turn", [1], "int32"), condition.input("value", row)
    inputs = [turn, condition.constant("limit", np.array([TURNS], np.int32))]
    condition.own.outputs = [
        condition.operator("LESS", inputs, [condition.tensor("goes_on", [1], "bool")])
    ]

    turn, value = body.input("turn", [1], "int32"), body.input("value", row)
    inputs = [turn, body.constant("one", np.ones(1, np.int32))]
    turn = body.operator("ADD", inputs, [body.tensor("next_turn", [1], "int32")], "AddOptions")
    inputs = [value, body.operator("TANH", [value], [body.tensor("step", row)])]
    body.own.outputs = [
        turn,
        body.operator("ADD", inputs, [body.tensor("next_value", row)], "AddOptions"),
    ]
    return write(model, path)
