#include "engine/model/runtime.h"

#include "engine/base/heap.h"

#include <fnmatch.h>

/* Ops without OP_TOUCHES_ALL read only some rows, or are a program's own. */
static const struct op_row ggml_ops[] = {
    {"@(MUL_MAT|ADD|SUB|MUL|DIV|SCALE|SQR|SQRT|CLAMP|SUM_ROWS|CONT|DUP|CONCAT)", OP_TOUCHES_ALL},
    {"@(NORM|RMS_NORM|GROUP_NORM|L2_NORM|SOFT_MAX|ROPE)", OP_TOUCHES_ALL},
    {"@(RELU|GELU|GELU_ERF|GELU_QUICK|SILU|TANH|SIGMOID|EXP|SWIGLU|GEGLU|REGLU)", OP_TOUCHES_ALL},
    {"CPY", OP_TOUCHES_ALL | OP_READS_ONLY_FIRST},
    {"IM2COL", OP_TOUCHES_ALL | OP_SKIPS_FIRST},
    {"MUL_MAT*", OP_PRODUCT},
    {"MUL_MAT_ID", OP_TOUCHES_ALL | OP_CHOOSES},
    {"FLASH_ATTN*", OP_ATTENTION},
    {"FLASH_ATTN_EXT", OP_TOUCHES_ALL},
    {"SOFT_MAX", OP_SOFTMAX},
    {"*@(SSM_|RWKV|GATED_)*", OP_RECURRENT},
    {"ADD", OP_ADDITION},
    {"*NORM*", OP_NORM},
    {"GET_ROWS", OP_LOOKUP},
    {0},
};

static const struct op_row opencl_ops[] = {
    {"write_*", OP_UPLOAD},
    {"*@(map|migrate)*", OP_MAY_NOT_MOVE},
    {0},
};

const struct runtime_traits runtime_ggml = {.name = "ggml",
                                            .wait_call = "ggml_backend_synchronize",
                                            .ops = ggml_ops,
                                            .has_rates = true,
                                            .plans_tasks = true,
                                            .can_be_serialized = true,
                                            .has_graph_files = true};

const struct runtime_traits runtime_opencl = {
    .name = "opencl", .ops = opencl_ops, .nodes_are_commands = true, .replicates_graphs = true};

/* A program that uses ggml's names for its ops gets its transformer's blocks found. */
const struct runtime_traits runtime_described = {.name = "other", .ops = ggml_ops};

static const struct op_row onnx_ops[] = {
    {"@(MatMul|FusedMatMul|MatMulInteger|MatMulIntegerToFloat|DynamicQuantizeMatMul|MatMulNBits|"
     "Gemm|FusedGemm)",
     OP_TOUCHES_ALL | OP_PRODUCT | OP_ROWS_BY_COLUMNS},
    {"@(Conv|FusedConv|ConvInteger)", OP_TOUCHES_ALL | OP_PRODUCT | OP_FILTERS},
    {"@(Add|Sub|Mul|Div|Pow|Sqrt|Neg|Abs|Exp|Log|Erf|Tanh|Sigmoid|Relu|LeakyRelu|PRelu|Clip|"
     "HardSigmoid|HardSwish|Sum|Min|Max|Sin|Cos|Reciprocal|Softplus|Elu|Mish)",
     OP_TOUCHES_ALL},
    {"@(*Gelu|*Softmax|*Normalization|Reduce*|*Pool|Cast|Transpose|Concat|Where|CumSum|Reorder*|?("
     "De|Dynamic)[Qq]uantizeLinear)",
     OP_TOUCHES_ALL},
    {"*Attention", OP_ATTENTION},
    {"Softmax", OP_SOFTMAX},
    {"@(*LSTM|GRU|RNN)", OP_RECURRENT},
    {"@(Cast|?(De|Dynamic)[Qq]uantizeLinear)", OP_CONVERTS},
    {"Add", OP_ADDITION},
    {"Skip*Normalization", OP_ADDITION},
    {"*Normalization", OP_NORM},
    {"Gather", OP_LOOKUP},
    {"@(Loop|If|Scan|*Search)", OP_HOLDS_GRAPHS},
    {0},
};

static const struct op_row litert_ops[] = {
    {"@(CONV_2D|FULLY_CONNECTED)", OP_TOUCHES_ALL | OP_PRODUCT | OP_FILTERS},
    {"DEPTHWISE_CONV_2D", OP_TOUCHES_ALL | OP_PRODUCT | OP_DEPTHWISE},
    {"BATCH_MATMUL", OP_TOUCHES_ALL | OP_PRODUCT | OP_ROWS_BY_COLUMNS},
    {"@(ADD|SUB|MUL|DIV|POW|SQRT|RSQRT|NEG|ABS|EXP|LOG|TANH|LOGISTIC|RELU*|LEAKY_RELU|PRELU|HARD_"
     "SWISH|GELU|M??IMUM|SQUARE*)",
     OP_TOUCHES_ALL},
    {"@(*SOFTMAX|*NORMALIZATION|MEAN|SUM|REDUCE_*|*_POOL_2D|CAST|TRANSPOSE|CONCATENATION|PAD|"
     "CUMSUM|?(DE)QUANTIZE)",
     OP_TOUCHES_ALL},
    {"SOFTMAX", OP_SOFTMAX},
    {"*@(LSTM|RNN)", OP_RECURRENT},
    {"@(CAST|?(DE)QUANTIZE)", OP_CONVERTS},
    {"ADD", OP_ADDITION},
    {"@(*NORMALIZATION|MEAN)", OP_NORM},
    {"GATHER", OP_LOOKUP},
    {"@(WHILE|IF|CALL_ONCE|STABLEHLO_WHILE|STABLEHLO_COMPOSITE)", OP_HOLDS_GRAPHS},
    {0},
};

static const struct op_row onert_ops[] = {
    {"@(Conv2D|FullyConnected)", OP_TOUCHES_ALL | OP_PRODUCT | OP_FILTERS},
    {"DepthwiseConv2D", OP_TOUCHES_ALL | OP_PRODUCT | OP_DEPTHWISE},
    {"BatchMatMul", OP_TOUCHES_ALL | OP_PRODUCT | OP_ROWS_BY_COLUMNS},
    {"@(Add|Sub|Mul|Div|Pow|Sqrt|RSqrt|Neg|Abs|Exp|Log|Tanh|Logistic|ReLU|LeakyReLU|PReLU|GELU|Min|"
     "Max|Square*)",
     OP_TOUCHES_ALL},
    {"@(*Softmax|*Norm|Reduce*|*Pool2D|Cast|Transpose|Concat|Pad|Permute|Quantize|Dequantize)",
     OP_TOUCHES_ALL},
    {"Softmax", OP_SOFTMAX},
    {"@(LSTM|RNN)", OP_RECURRENT},
    {"@(Cast|Quantize|Dequantize)", OP_CONVERTS},
    {"Add", OP_ADDITION},
    {"*Norm", OP_NORM},
    {"Gather", OP_LOOKUP},
    {"@(While|If|Call)", OP_HOLDS_GRAPHS},
    {0},
};

static const struct runtime_traits driven_runtimes[] = {
    {.name = "onnxruntime",
     .ops = onnx_ops,
     .has_rates = true,
     .weights_input = 1,
     .cpu_devices = "CPUExecutionProvider",
     .fallback_advice = "Replace the op or its type in the model. With log_severity_level 0, the "
                        "provider logs why it refuses a node."},
    {.name = "litert",
     .ops = litert_ops,
     .has_rates = true,
     .weights_input = 1,
     .cpu_devices = "CPU",
     .fallback_advice =
         "Replace the op or its type in the model, or use a release whose delegate takes it."},
    {.name = "onert",
     .ops = onert_ops,
     .has_rates = true,
     .weights_input = 1,
     .cpu_devices = "@(cpu|ruy|xnnpack|acl_neon|builtin|train)",
     .fallback_advice = "Replace the op in the model, or choose its backend with OP_BACKEND_MAP."},
};

const struct runtime_traits *runtime_of_description(const char *name, bool is_from_driver)
{
    for (size_t i = 0; is_from_driver && i < COUNT_OF(driven_runtimes); i++)
        if (strcmp(name, driven_runtimes[i].name) == 0)
            return &driven_runtimes[i];
    return strcmp(name, runtime_ggml.name) == 0 || strcmp(name, runtime_opencl.name) == 0
               ? NULL
               : &runtime_described;
}

unsigned runtime_op_traits(const struct runtime_traits *runtime, const char *op)
{
    unsigned traits = 0;
    for (const struct op_row *row = runtime->ops; row->pattern; row++)
        traits |= fnmatch(row->pattern, op, FNM_EXTMATCH) == 0 ? row->traits : 0;
    return traits;
}
