/* Commands that a runtime gives to a device API whose driver times them all at once, later: Vulkan
 * and CUDA. Each is tagged with its run and node when it is recorded (lib/origin.h), and must then
 * be added here exactly once, with its time or without. */
#pragma once

#include "lib/origin.h"
#include "schemas/records.h"

/* How a runtime's driver reaches a device API's. The functions can change errno. */
struct launch_api {
    /* The code that holds this address is about to be initialised. It can be NULL. */
    void (*prepare)(const void *code);
    /* Whether that code, which runs a device of this name, uses the API. */
    bool (*serves)(const void *code, const char *device);
    /* Around a call of that code, while the thread's origin is set. Both can be NULL. */
    void (*begin_call)(void);
    void (*end_call)(void);
    /* All work of an origin's stream has ended. */
    void (*note_idle)(const void *stream);
    /* The thread is outside any run, so there is time to fetch what has ended. It can be NULL. */
    void (*collect)(void);
    bool is_checked_by_events; /* The runtime is to time each split by events as well. */
    bool has_first_walk;       /* The code can walk a split's nodes once before it runs them. */
};

/* For constructors. */
void launch_apis_add(const struct launch_api *api);
void launch_apis_prepare(const void *code);
/* NULL if none serves it. */
const struct launch_api *launch_api_for(const void *code, const char *device);

/* The commands of one batch have the same epoch, run and split. */
struct launch_batch {
    uint64_t run;
    uint32_t epoch, split;
};

struct launch {
    uint64_t start_ns, end_ns; /* On the host's clock; 0 if they are not known. */
    uint64_t subject;          /* A kernel's number, or the bytes moved; 0 if it is not known. */
    uint32_t node;             /* LAUNCH_NO_NODE for the split itself. */
    uint16_t queue;
    uint8_t kind;      /* An `enum launch_kind`. */
    bool is_unordered; /* No barrier parts it from the command before. */
};

#define LAUNCH_NO_NODE UINT32_MAX

static inline struct launch_batch launch_batch_of_origin(void)
{
    return (struct launch_batch){
        .run = origin_current.run, .epoch = origin_current.epoch, .split = origin_current.split};
}

/* Equal names get one number. 0 if there are too many, or memory is short. */
uint32_t launches_kernel_number(const char *name);

/* They wait in private memory, so that they reach the capture after their run. */
void launches_add(struct launch_batch batch, const struct launch *launches, size_t count);
void launches_publish(void);
