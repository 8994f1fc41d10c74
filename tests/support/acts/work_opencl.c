/* For the null driver, which unlike a real one survives all of the acts. */
#include "tests/support/acts/work.h"
#include "tests/support/opencl_host.h"

static cl_command_queue queue;
static cl_kernel kernel;
static cl_mem buffer;

void work_prepare(void)
{
    struct setup setup = setup_new("");
    queue = queue_new(&setup, NULL);
    kernel = clCreateKernel(setup.program, "first", NULL);
    buffer = buffer_new(&setup);
}

void work_once(void)
{
    CHECK(launch(queue, kernel, buffer, buffer, 1, ITEMS));
    CHECK(clFinish(queue));
}
