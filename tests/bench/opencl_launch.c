/* Launches one kernel again and again, with three clSetKernelArg calls for each launch and a
 * clFinish every 100, and prints the mean time of one in ns and its peak memory in bytes.
 *
 *     launches=N
 *     finish=N    how often to call clFinish; 0 for never
 *     pace=US     sleeps so long after every 1,000
 *     pause=0     as in scenario.h: after the queue and the kernel are made
 *     settle=MS   time for a slow daemon to answer before the queue is made
 */
#include "tests/support/opencl_host.h"

#include <stdio.h>
#include <sys/resource.h>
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
    long finish_every = scenario_number("finish", FINISH_EVERY);
    long pace_us = scenario_number("pace", 0);
    scenario_before_round(0);
    uint64_t start_ns = 0;
    for (long i = -WARM_UP_LAUNCHES; i < launches; i++) {
        start_ns = i == 0 ? scenario_now_ns() : start_ns;
        CHECK(launch(queue, kernel, in, out, i, GROUP_ITEMS));
        if (finish_every && (i + 1) % finish_every == 0)
            CHECK(clFinish(queue));
        if (pace_us && i % 1000 == 0)
            usleep((useconds_t)pace_us);
    }
    uint64_t time_ns = scenario_now_ns() - start_ns;
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%.1f %ld\n", (double)time_ns / (double)launches, usage.ru_maxrss * 1024);
    return 0;
}
