/* An OpenCL program for the tests: a chain of three kernels, run in a loop. Besides the arguments
 * of scenario.h:
 *
 *     rounds=N
 *     finish=kernel|round|end   when it calls clFinish
 *     buffers=same|swap|fresh
 *     kernels=one               the same kernel at all three places
 *     marks=N                   marks every N rounds as one run
 *     upload=MIB download=MIB   writes or reads a buffer of its own before each round
 *     tour=NAME                 one of those in main(), instead of the chain
 */
#include "tests/support/opencl_host.h"

#include "lib/graphtap.h"

/* The program must also run with nothing of graphtap's loaded. */
#pragma weak graphtap_opencl_begin_run
#pragma weak graphtap_opencl_end_run

static struct setup setup;

static void run_round(cl_command_queue queue, cl_kernel *kernels, cl_mem *buffers, long round)
{
    for (size_t i = 1; i < 4 && scenario_is("buffers", "fresh"); i++) {
        CHECK(clReleaseMemObject(buffers[i]));
        buffers[i] = buffer_new(&setup);
    }
    if (scenario_is("buffers", "swap")) {
        cl_mem last = buffers[3];
        buffers[3] = buffers[0];
        buffers[0] = last;
    }
    for (size_t i = 0; i < 3; i++) {
        CHECK(launch(queue, kernels[scenario_is("kernels", "one") ? 0 : i], buffers[i],
                     buffers[i + 1], round, ITEMS));
        if (scenario_is("finish", "kernel"))
            CHECK(clFinish(queue));
    }
    if (!scenario_is("finish", "end"))
        CHECK(clFinish(queue));
}

/* Nothing looks at the bytes, so one piece of memory serves all rounds. */
static void transfer(cl_command_queue queue)
{
    static cl_mem buffer;
    static void *memory;
    size_t bytes = (size_t)(scenario_number("upload", 0) + scenario_number("download", 0)) << 20;
    if (!bytes)
        return;
    if (!buffer) {
        memory = calloc(1, bytes);
        buffer = clCreateBuffer(setup.context, CL_MEM_COPY_HOST_PTR, bytes, memory, NULL);
    }
    if (scenario_number("upload", 0))
        CHECK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, bytes, memory, NO_EVENTS));
    else
        CHECK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, bytes, memory, NO_EVENTS));
}

static uint64_t work(long worker)
{
    static const char *const names[] = {"first", "second", "third"};
    cl_command_queue queue =
        clCreateCommandQueueWithProperties(setup.context, setup.device, NULL, NULL);
    cl_kernel kernels[3];
    cl_mem buffers[4];
    float values[ITEMS];
    for (size_t i = 0; i < 3; i++)
        kernels[i] = clCreateKernel(setup.program, names[i], NULL);
    for (size_t i = 0; i < 4; i++)
        buffers[i] = buffer_new(&setup);
    for (size_t i = 0; i < ITEMS; i++)
        values[i] = (float)(i + (size_t)worker);

    CHECK(clEnqueueWriteBuffer(queue, buffers[0], CL_TRUE, 0, BYTES, values, 0, NULL, NULL));
    for (long round = 0; round < scenario_number("rounds", 10); round++) {
        scenario_before_round(round);
        long marks = scenario_number("marks", 0);
        if (marks && round % marks == 0)
            graphtap_opencl_begin_run("step");
        transfer(queue);
        run_round(queue, kernels, buffers, round);
        if (marks && round + 1 == scenario_number("rounds", 10))
            graphtap_opencl_end_run();
    }
    CHECK(clEnqueueReadBuffer(queue, buffers[3], CL_TRUE, 0, BYTES, values, 0, NULL, NULL));
    CHECK(clReleaseCommandQueue(queue));
    return scenario_checksum(0, values, BYTES);
}

int main(int argc, char **argv)
{
    scenario_init(argc, argv);
    setup = setup_new("-cl-mad-enable");
    static const struct {
        const char *name;
        void (*run)(const struct setup *setup);
    } tours[] = {{"transfers", tour_transfers},   {"queries", tour_queries},
                 {"stuck", tour_stuck},           {"svm", tour_svm},
                 {"events", tour_events},         {"arguments", tour_arguments},
                 {"mistakes", tour_mistakes},     {"command-buffer", tour_command_buffer},
                 {"callbacks", tour_callbacks},   {"fork", tour_fork},
                 {"sites", tour_sites},           {"lifetimes", tour_lifetimes},
                 {"references", tour_references}, {"null", tour_null}};
    for (size_t i = 0; i < sizeof tours / sizeof *tours; i++) {
        if (scenario_is("tour", tours[i].name)) {
            tours[i].run(&setup);
            return scenario_end();
        }
    }
    scenario_run_workers(work);
    return scenario_end();
}
