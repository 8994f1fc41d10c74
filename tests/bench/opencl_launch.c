/* Launches one kernel again and again, with three clSetKernelArg calls for each launch and a
 * clFinish every 100, and prints the mean time of one in ns.
 *
 *     launches=N
 *     settle=MS   time for a slow daemon to answer before the queue is made
 */
#include "tests/support/opencl_host.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum { WARM_UP_LAUNCHES = 1000, FINISH_EVERY = 100 };

int main(int argc, char **argv)
{
    scenario_init(argc, argv);
    struct setup setup = setup_new("");
    usleep(1000 * (useconds_t)scenario_number("settle", 0));
    cl_command_queue queue =
        clCreateCommandQueueWithProperties(setup.context, setup.device, NULL, NULL);
    cl_kernel kernel = clCreateKernel(setup.program, "first", NULL);
    cl_mem in = buffer_new(&setup), out = buffer_new(&setup);

    long launches = scenario_number("launches", 1000);
    uint64_t start_ns = 0;
    for (long i = -WARM_UP_LAUNCHES; i < launches; i++) {
        start_ns = i == 0 ? scenario_now_ns() : start_ns;
        CHECK(launch(queue, kernel, in, out, i, GROUP_ITEMS));
        if ((i + 1) % FINISH_EVERY == 0)
            CHECK(clFinish(queue));
    }
    printf("%" PRIu64 "\n", (scenario_now_ns() - start_ns) / (uint64_t)launches);
    return 0;
}
