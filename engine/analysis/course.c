#include "engine/analysis/course.h"

#include "engine/base/hash_table.h"

enum { COURSES_MAX = 64, SAMPLE_MAX = 4096, FIRSTS_MAX = 256, LONGEST_MAX = 16 };

/* NULL if there are too many. */
static struct course *course_for(struct courses *courses, const struct graph *graph)
{
    EACH_ITEM (course, courses->all)
        if (course->model == graph->model && strcmp(course->phase, graph->phase) == 0)
            return course;
    if (courses->all.count == COURSES_MAX)
        return NULL;
    LIST_APPEND(courses->all,
                (struct course){.phase = graph->phase, .model = graph->model, .step = 1});
    return &courses->all.items[courses->all.count - 1];
}

/* By a hash, since a program's runs often come in a fixed rhythm. */
static bool is_sampled(const struct course *course, const struct point *point)
{
    return (hash_step(1, point->serial) & (course->step - 1)) == 0;
}

static void thin_out(struct course *course)
{
    size_t kept = 0;
    course->step *= 2;
    EACH_ITEM (point, course->sample)
        if (is_sampled(course, point))
            course->sample.items[kept++] = *point;
    course->sample.count = kept;
}

static void keep_if_long(struct points *longest, const struct point *point)
{
    struct point *shortest = longest->items;
    EACH_ITEM (kept, *longest)
        shortest = point_own_ns(kept) < point_own_ns(shortest) ? kept : shortest;
    if (longest->count < LONGEST_MAX)
        LIST_APPEND(*longest, *point);
    else if (point_own_ns(point) > point_own_ns(shortest))
        *shortest = *point;
}

/* The time of the nodes that go over the cache. */
static uint64_t attention_ns_of(const struct run *run)
{
    uint64_t time_ns = 0;
    for (size_t i = 0; i < run->graph->nodes.count; i++) {
        const struct node *node = &run->graph->nodes.items[i];
        if (node->traits & (OP_ATTENTION | OP_SOFTMAX) ||
            (node->traits & OP_PRODUCT && node->inputs.count &&
             run->graph->operands.items[node->inputs.items[0]].role == ROLE_STATE))
            time_ns += zero_if_absent(run->nodes[i].at.time_ns);
    }
    return time_ns;
}

static void on_run(struct run_sink *sink, const struct run *run)
{
    struct course *course = course_for((struct courses *)sink, run->graph);
    if (!course || run->is_unfinished)
        return;
    struct point point = {.serial = course->runs++,
                          .graph = run->graph->id,
                          .order_ns = run->order_ns,
                          .time_ns = run_time_ns(run),
                          .descheduled_ns = zero_if_absent(run->descheduled_ns),
                          .fault_ns = zero_if_absent(run->fault_ns),
                          .faults = run->faults,
                          .host_ns = run->host_ns,
                          .tokens = run->tokens,
                          .kv_length = run->kv_length,
                          .threads = run_threads(run),
                          .size_class = shapes_size_class(run->shapes)};
    course->time_ns += point.time_ns;
    if (!run->number) {
        if (course->firsts.count < FIRSTS_MAX)
            LIST_APPEND(course->firsts, point);
        return;
    }
    if (point.host_ns != ABSENT) {
        timed_add(&course->host, point.host_ns);
        course->outweighed_runs += point.host_ns > point.time_ns;
    }
    keep_if_long(&course->longest, &point);
    if (!is_sampled(course, &point))
        return;
    point.attention_ns = run->kv_length == ABSENT ? 0 : attention_ns_of(run);
    LIST_APPEND(course->sample, point);
    while (course->sample.count >= SAMPLE_MAX)
        thin_out(course);
}

static void on_free(struct run_sink *sink)
{
    struct courses *courses = (struct courses *)sink;
    EACH_ITEM (course, courses->all) {
        free(course->firsts.items);
        free(course->sample.items);
        free(course->longest.items);
    }
    free(courses->all.items);
    free(courses);
}

struct courses *courses_new(void)
{
    struct courses *courses = heap_new(1, sizeof *courses);
    courses->sink = (struct run_sink){.run = on_run, .free = on_free};
    return courses;
}
