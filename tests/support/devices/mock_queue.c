#include "tests/support/devices/mock_queue.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;

uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000ull + now.tv_nsec;
}

void sleep_until(uint64_t ns)
{
    struct timespec then = {(time_t)(ns / 1000000000), (long)(ns % 1000000000)};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &then, NULL) != 0)
        continue;
}

struct mark queue_end(struct gpu *gpu)
{
    pthread_mutex_lock(&queue_lock);
    struct mark end = {gpu, gpu->queued};
    pthread_mutex_unlock(&queue_lock);
    return end;
}

void mark_await(struct mark mark)
{
    pthread_mutex_lock(&queue_lock);
    while (mark.gpu && mark.gpu->finished < mark.jobs)
        pthread_cond_wait(&mark.gpu->progressed, &queue_lock);
    pthread_mutex_unlock(&queue_lock);
}

struct job *job_new(struct job fields, size_t results)
{
    struct job *job = malloc(sizeof *job + results * sizeof(struct result));
    GGML_ASSERT(job);
    *job = fields;
    return job;
}

void queue_add(struct gpu *gpu, struct job *job)
{
    pthread_mutex_lock(&queue_lock);
    job->queued_ns = now_ns();
    *(gpu->first ? &gpu->last->next : &gpu->first) = job;
    gpu->last = job;
    gpu->queued++;
    pthread_cond_signal(&gpu->has_work);
    pthread_mutex_unlock(&queue_lock);
}

void mock_queue_work(struct gpu *gpu, struct mock_work work)
{
    struct job job = {.kind = work.nodes ? COMPUTE : UPLOAD,
                      .cost_ns = work.nodes * gpu->node_ns + work.upload_ns,
                      .work = work};
    queue_add(gpu, job_new(job, 0));
}

static void result_write(const struct result *result)
{
    memset(result->data, result->is_nan ? 0xff : 0, result->bytes);
    int64_t width = result->ids_per_row;
    for (size_t i = 0; width && i < result->bytes / sizeof(int32_t); i++)
        ((int32_t *)result->data)[i] = (int32_t)((i + i / width) % width);
}

static void job_run(const struct job *job, uint64_t start_ns)
{
    mark_await(job->awaited);
    if (job->bytes)
        memcpy(job->to, job->from, job->bytes);
    for (size_t i = 0; i < job->result_count; i++)
        result_write(&job->results[i]);
    if (job->cost_ns)
        sleep_until(start_ns + job->cost_ns);
}

/* A job starts when it is first in the queue, and ends when others can see that it has. So a
 * thread that is woken late makes a slower device, and the account stays true. */
void *gpu_serve(void *context)
{
    struct gpu *gpu = context;
    pthread_mutex_lock(&queue_lock);
    for (uint64_t end_ns = 0;;) {
        while (!gpu->first)
            pthread_cond_wait(&gpu->has_work, &queue_lock);
        struct job *job = gpu->first;
        gpu->first = job->next;
        uint64_t start_ns = job->queued_ns > end_ns ? job->queued_ns : end_ns;
        pthread_mutex_unlock(&queue_lock);
        job_run(job, start_ns);
        pthread_mutex_lock(&queue_lock);
        end_ns = now_ns();
        if (job->work.on_end)
            job->work.on_end(job->work.data, start_ns, end_ns);
        if (job->kind == COMPUTE) {
            gpu->graphs += !job->work.on_end;
            gpu->compute_ns += end_ns - start_ns;
        } else if (job->kind == UPLOAD) {
            gpu->uploaded_bytes += job->bytes;
            gpu->upload_ns += end_ns - start_ns;
        }
        gpu->finished++;
        pthread_cond_broadcast(&gpu->progressed);
        free(job);
    }
    return NULL;
}
