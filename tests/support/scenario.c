#include "tests/support/scenario.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum { WORKERS_MAX = 64, REUSED_PAIRS = 16, NOBODY = 65534 };

static char **arguments;
static int reused[REUSED_PAIRS][2];

void scenario_init(int argc, char **argv)
{
    arguments = argv + (argc > 0);
    if (scenario_number("user", -1) >= 0 && setuid((uid_t)scenario_number("user", -1)) < 0)
        scenario_fail("setuid", errno);
}

const char *scenario_text(const char *name)
{
    size_t length = strlen(name);
    for (char **argument = arguments; *argument; argument++)
        if (strncmp(*argument, name, length) == 0 && (*argument)[length] == '=')
            return *argument + length + 1;
    return NULL;
}

long scenario_number(const char *name, long fallback)
{
    const char *value = scenario_text(name);
    return value ? strtol(value, NULL, 10) : fallback;
}

bool scenario_is(const char *name, const char *value)
{
    const char *given = scenario_text(name);
    return given && strcmp(given, value) == 0;
}

void scenario_fail(const char *what, long code)
{
    fprintf(stderr, "%s failed: %ld\n", what, code);
    exit(99);
}

void scenario_before_round(long round)
{
    if (round == scenario_number("pause", -1)) {
        char line[16];
        fputs("paused\n", stderr);
        if (!fgets(line, sizeof line, stdin))
            scenario_fail("waiting for the test", errno);
    }
    if (round == scenario_number("close", -1)) {
        closefrom(STDERR_FILENO + 1);
        for (size_t i = 0; i < REUSED_PAIRS; i++)
            if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, reused[i]) < 0)
                scenario_fail("socketpair", errno);
    }
    if (round == scenario_number("setuid", -1) && setuid(NOBODY) < 0)
        scenario_fail("setuid", errno);
    if (scenario_number("pace", 0))
        usleep((useconds_t)scenario_number("pace", 0));
}

struct worker {
    pthread_t thread;
    uint64_t (*work)(long worker);
    long index;
    uint64_t result;
};

static void *run_worker(void *data)
{
    struct worker *worker = data;
    worker->result = worker->work(worker->index);
    return NULL;
}

void scenario_run_workers(uint64_t (*work)(long worker))
{
    static struct worker workers[WORKERS_MAX];
    long count = scenario_number("workers", 1);
    for (long i = 0; i < scenario_number("passers", 0); i++) {
        workers[0] = (struct worker){.work = work};
        if (pthread_create(&workers[0].thread, NULL, run_worker, workers) != 0)
            scenario_fail("pthread_create", i);
        pthread_join(workers[0].thread, NULL);
    }
    for (long i = 0; i < count && i < WORKERS_MAX; i++) {
        workers[i] = (struct worker){.work = work, .index = i};
        if (count == 1)
            run_worker(workers);
        else if (pthread_create(&workers[i].thread, NULL, run_worker, &workers[i]) != 0)
            scenario_fail("pthread_create", i);
    }
    for (long i = 0; i < count && i < WORKERS_MAX; i++) {
        if (count > 1)
            pthread_join(workers[i].thread, NULL);
        printf("checksum %016" PRIx64 "\n", workers[i].result);
    }
}

void scenario_in_callback(void)
{
    void (*call)(void) = (void (*)(void))dlsym(RTLD_DEFAULT, "in_callback");
    if (call)
        call();
}

/* Nobody has written to the reused descriptors, or closed one. */
static void check_reused(void)
{
    char byte;
    for (size_t i = 0; i < REUSED_PAIRS && reused[i][0]; i++)
        for (size_t side = 0; side < 2; side++)
            if (read(reused[i][side], &byte, 1) >= 0 || errno != EAGAIN)
                scenario_fail("keeping a descriptor to ourselves", reused[i][side]);
}

int scenario_end(void)
{
    check_reused();
    if (scenario_is("end", "pthread_exit")) /* with the output still in its buffer */
        pthread_exit(NULL);
    fflush(stdout);
    if (scenario_is("end", "abort"))
        abort();
    if (scenario_is("end", "kill"))
        raise(SIGKILL);
    if (scenario_is("end", "exec"))
        execv(arguments[-1], (char *[]){arguments[-1], "rounds=20", NULL});
    if (scenario_is("end", "_exit"))
        _exit((int)scenario_number("status", 0));
    return (int)scenario_number("status", 0);
}

uint64_t scenario_checksum(uint64_t checksum, const void *bytes, size_t size)
{
    for (const uint8_t *byte = bytes; size--; byte++)
        checksum = (checksum ^ *byte) * 0x100000001b3U + 1;
    return checksum;
}

uint64_t scenario_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}
