/* OpenCL work of two special kinds. It prints the mean time of one command in ns.
 *
 *     commands=N
 *     upload=KIB          only blocking uploads of that size
 *     rectangle=1         the same as rectangles, which are never hashed
 *     order=nested|random launches from eight functions: nested loops with chores, or in no order
 */
#include "tests/support/opencl_host.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { FINISH_EVERY = 100, PACE_EVERY = 1000, PACE_US = 150 };

static cl_command_queue queue;
static cl_kernel kernel;
static long done;

static void count_command(void)
{
    if (++done % FINISH_EVERY == 0)
        CHECK(clFinish(queue));
    if (done % PACE_EVERY == 0)
        usleep(PACE_US); /* So that the daemon loses nothing. */
}

#define SITE(name)                                                                             \
    static __attribute__((noinline)) void name(void)                                           \
    {                                                                                          \
        cl_int status =                                                                        \
            clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){ITEMS}, NULL, NO_EVENTS); \
        if (status != CL_SUCCESS)                                                              \
            scenario_fail(#name, status);                                                      \
        count_command();                                                                       \
    }
SITE(site_0)
SITE(site_1)
SITE(site_2)
SITE(site_3)
SITE(site_4)
SITE(site_5)
SITE(site_6)
SITE(site_7)

static unsigned dice(unsigned sides)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1;
    return (unsigned)(state >> 40) % sides;
}

static void launch_some(void)
{
    static void (*const sites[])(void) = {site_0, site_1, site_2, site_3,
                                          site_4, site_5, site_6, site_7};
    if (scenario_is("order", "random")) {
        for (int i = 0; i < FINISH_EVERY; i++)
            sites[dice(8)]();
        return;
    }
    site_0();
    for (unsigned rounds = 3 + dice(10); rounds; rounds--)
        for (size_t i = 1, end = dice(5) ? 5 : 6; i < end; i++)
            sites[i]();
    site_6();
}

int main(int argc, char **argv)
{
    scenario_init(argc, argv);
    struct setup setup = setup_new("");
    size_t bytes = (size_t)scenario_number("upload", 0) << 10;
    void *host = memset(malloc(bytes + BYTES), 1, bytes + BYTES);
    cl_mem buffer = clCreateBuffer(setup.context, CL_MEM_COPY_HOST_PTR, bytes + BYTES, host, NULL);
    queue = queue_new(&setup, NULL);
    kernel = clCreateKernel(setup.program, "first", NULL);
    CHECK(launch(queue, kernel, buffer, buffer, 0, ITEMS));
    CHECK(clFinish(queue));
    const size_t origin[3] = {0};
    const long as_rectangle = scenario_number("rectangle", 0);
    uint64_t start_ns = scenario_now_ns();
    for (long commands = scenario_number("commands", 1000); done < commands; done += bytes != 0) {
        if (bytes && as_rectangle)
            CHECK(clEnqueueWriteBufferRect(queue, buffer, CL_TRUE, origin, origin,
                                           (size_t[]){bytes, 1, 1}, 0, 0, 0, 0, host, NO_EVENTS));
        else if (bytes)
            CHECK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, bytes, host, NO_EVENTS));
        else
            launch_some();
    }
    printf("%.1f\n", (double)(scenario_now_ns() - start_ns) / (double)done);
    free(host);
    return 0;
}
