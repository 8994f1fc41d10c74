/* Joins a step of one thread with the step of another that reads its results, so that a producer
 * and its consumer are one run of one graph. Steps wait here until all threads have been cut as
 * far. */
#include "engine/base/scope.h"
#include "engine/import/opencl/pattern.h"
#include "engine/import/opencl/stages.h"

enum {
    HELD_COMMANDS_MAX = 1 << 16,
    BATCH_COMMANDS_MIN = 1 << 12,
    MEMBERS_MAX = 8,
    JOINS_MIN = 3,      /* Fewer are a handover between two loops. */
    PRODUCER_LEAD = 64, /* So many of the latest steps can still get their consumers. */
};

/* Patterns whose steps feed each other. Its own pattern has only their examples, one after another.
 */
struct joint {
    size_t references;
    struct pattern *pattern;
    size_t count;
    struct member {
        uint64_t token;
        size_t first_node, node_count;
    } members[MEMBERS_MAX];
};

struct held_step {
    struct pattern *pattern;
    struct opencl_command **nodes;
    uint64_t thread, first_sequence, last_sequence;
    size_t leader, next; /* The first and the next of its group; each can be itself. */
};

struct writer_place {
    uint64_t sequence;
    size_t step, node;
};

struct step_joiner {
    struct graphs *graphs;
    LIST_OF(struct held_step) held;
    LIST_OF(struct writer_place) places;
    size_t commands, due;
    uint64_t flushed_sequence; /* The latest that was held at the last flush. */
};

struct step_joiner *step_joiner_new(struct graphs *graphs)
{
    struct step_joiner *joiner = heap_new(1, sizeof *joiner);
    joiner->graphs = graphs;
    return joiner;
}

void joint_release(struct joint *joint)
{
    if (!joint || --joint->references)
        return;
    pattern_release(joint->pattern);
    free(joint);
}

static const struct member *member_of(const struct joint *joint, const struct pattern *pattern)
{
    for (size_t i = 0; joint && i < joint->count; i++)
        if (joint->members[i].token == pattern->token &&
            joint->members[i].node_count == pattern->examples.count)
            return &joint->members[i];
    return NULL;
}

static int compare_steps(const void *left, const void *right)
{
    return order_of(((const struct held_step *)left)->first_sequence,
                    ((const struct held_step *)right)->first_sequence);
}

static int compare_places(const void *left, const void *right)
{
    return order_of(((const struct writer_place *)left)->sequence,
                    ((const struct writer_place *)right)->sequence);
}

static void list_places(struct step_joiner *joiner)
{
    LIST_SORT(joiner->held, compare_steps);
    joiner->places.count = 0;
    for (size_t i = 0; i < joiner->held.count; i++) {
        struct held_step *step = &joiner->held.items[i];
        step->leader = step->next = i;
        for (size_t node = 0; node < step->pattern->examples.count; node++)
            if (step->nodes[node])
                LIST_APPEND(joiner->places,
                            (struct writer_place){step->nodes[node]->sequence, i, node});
    }
    LIST_SORT(joiner->places, compare_places);
}

/* NULL unless the link is to another thread's command that is held. */
static const struct writer_place *writer_of(const struct step_joiner *joiner,
                                            const struct link *link)
{
    return link->distance != ABSENT
               ? NULL
               : bsearch(&(struct writer_place){.sequence = link->sequence}, joiner->places.items,
                         joiner->places.count, sizeof(struct writer_place), compare_places);
}

/* A group has one step of a thread and of a pattern, so feedback does not chain all steps. */
static bool try_to_join(struct step_joiner *joiner, size_t index, size_t other)
{
    struct held_step *all = joiner->held.items, *last = &all[all[other].leader];
    for (size_t members = 1;; last = &all[last->next], members++) {
        if (last->thread == all[index].thread ||
            last->pattern->token == all[index].pattern->token || members == MEMBERS_MAX)
            return false;
        if (last == &all[last->next])
            break;
    }
    last->next = index;
    all[index].leader = last->leader;
    return true;
}

static void find_partner(struct step_joiner *joiner, size_t index)
{
    const struct held_step *step = &joiner->held.items[index];
    for (size_t node = 0; node < step->pattern->examples.count; node++) {
        for (size_t i = 0; step->nodes[node] && i < step->nodes[node]->links.count; i++) {
            const struct writer_place *writer =
                writer_of(joiner, &step->nodes[node]->links.items[i]);
            if (writer && writer->step < index && try_to_join(joiner, index, writer->step))
                return;
        }
    }
}

static size_t list_group(struct step_joiner *joiner, size_t leader, struct held_step **group)
{
    size_t count = 0;
    for (size_t at = leader, before = SIZE_MAX; at != before;
         before = at, at = joiner->held.items[at].next)
        group[count++] = &joiner->held.items[at];
    return count;
}

/* The examples' links to earlier steps stay beyond the start of the joint pattern. */
static void add_member(struct joint *joint, struct pattern *pattern)
{
    size_t first = joint->pattern->examples.count;
    joint->members[joint->count++] =
        (struct member){pattern->token, first, pattern->examples.count};
    for (size_t node = 0; node < pattern->examples.count; node++) {
        struct opencl_command *copy = command_copy(pattern->examples.items[node]);
        EACH_ITEM (link, pattern->examples.items[node]->links) {
            LIST_APPEND(copy->links, *link);
            if (link->distance != ABSENT && link->distance > node)
                copy->links.items[copy->links.count - 1].distance += first;
        }
        LIST_APPEND(joint->pattern->examples, copy);
    }
    joint_release(pattern->joint);
    pattern->joint = joint;
    joint->references++;
}

static void add_links_between(struct step_joiner *joiner, struct joint *joint,
                              const struct held_step *step)
{
    size_t first = member_of(joint, step->pattern)->first_node;
    for (size_t node = 0; node < step->pattern->examples.count; node++) {
        for (size_t i = 0; step->nodes[node] && i < step->nodes[node]->links.count; i++) {
            struct link link = step->nodes[node]->links.items[i];
            const struct writer_place *writer = writer_of(joiner, &link);
            const struct held_step *other = writer ? &joiner->held.items[writer->step] : NULL;
            const struct member *member =
                other && other->leader == step->leader ? member_of(joint, other->pattern) : NULL;
            if (!member || member->first_node >= first)
                continue;
            link.distance = first + node - member->first_node - writer->node;
            pattern_add_link(joint->pattern->examples.items[first + node], link);
        }
    }
}

static bool has_one_joint(struct held_step *const *group, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!group[i]->pattern->joint || group[i]->pattern->joint != group[0]->pattern->joint)
            return false;
    return true;
}

/* A joint gives way only to a larger one. */
static void plan_group(struct step_joiner *joiner, struct held_step *const *group, size_t count)
{
    if (!has_one_joint(group, count)) {
        for (size_t i = 0; i < count; i++)
            if (group[i]->pattern->joined_steps < JOINS_MIN ||
                (group[i]->pattern->joint && group[i]->pattern->joint->count >= count))
                return;
        struct joint *joint = heap_new(1, sizeof *joint);
        joint->pattern = pattern_new();
        for (size_t i = 0; i < count; i++)
            add_member(joint, group[i]->pattern);
    }
    for (size_t i = 1; i < count && !group[0]->pattern->joint->pattern->graph; i++)
        add_links_between(joiner, group[0]->pattern->joint, group[i]);
}

/* A step of a joint that has no partner is a run of it that lacks the others' nodes. */
static void hand_on(struct step_joiner *joiner, struct held_step *const *group, size_t count)
{
    const struct joint *joint = group[0]->pattern->joint;
    struct pattern *pattern = joint ? joint->pattern : group[0]->pattern;
    AUTO_FREE struct opencl_command **nodes =
        heap_new(pattern->examples.count, sizeof(struct opencl_command *));
    for (size_t i = 0; i < count; i++) {
        size_t node_count = group[i]->pattern->examples.count;
        memcpy(nodes + (joint ? member_of(joint, group[i]->pattern)->first_node : 0),
               group[i]->nodes, node_count * sizeof(struct opencl_command *));
        joiner->commands -= node_count;
    }
    graphs_add_step(joiner->graphs, pattern, nodes);
    for (size_t i = 0; i < count; i++) {
        pattern_release(group[i]->pattern);
        free(group[i]->nodes);
        group[i]->nodes = NULL;
    }
}

/* Hands on the groups that end before `horizon`, but for the `kept` latest of those that lack a
 * member. */
static void hand_on_until(struct step_joiner *joiner, uint64_t horizon, size_t kept)
{
    struct held_step *group[MEMBERS_MAX];
    size_t total = joiner->held.count, due = 0, left = 0;
    list_places(joiner);
    for (size_t i = 0; i < total; i++) {
        find_partner(joiner, i);
        due += joiner->held.items[i].last_sequence < horizon;
    }
    for (int is_planning = 0; is_planning <= 1; is_planning++) {
        for (size_t i = 0; i < total; i++) {
            size_t count = joiner->held.items[i].leader == i ? list_group(joiner, i, group) : 0;
            for (size_t k = 0; count > 1 && !is_planning && k < count; k++)
                group[k]->pattern->joined_steps++;
            if (count > 1 && is_planning)
                plan_group(joiner, group, count);
        }
    }
    for (size_t i = 0; i < total; i++) {
        size_t count = joiner->held.items[i].leader == i ? list_group(joiner, i, group) : 0;
        bool is_joint = count && has_one_joint(group, count);
        bool is_whole = is_joint && count == group[0]->pattern->joint->count;
        if (!count ||
            (!is_whole && (group[count - 1]->last_sequence >= horizon || i + kept >= due)))
            continue;
        for (size_t k = 0; k < (is_joint ? 1 : count); k++)
            hand_on(joiner, group + k, is_joint ? count : 1);
    }
    EACH_ITEM (step, joiner->held)
        if (step->nodes)
            joiner->held.items[left++] = *step;
    joiner->held.count = left;
    joiner->due = 2 * joiner->commands + BATCH_COMMANDS_MIN;
}

void step_joiner_add(struct step_joiner *joiner, struct pattern *pattern,
                     struct opencl_command *const *nodes)
{
    size_t count = pattern->examples.count;
    struct held_step step = {.pattern = pattern,
                             .nodes = heap_copy(nodes, count, sizeof(struct opencl_command *)),
                             .first_sequence = ABSENT};
    for (size_t i = 0; i < count; i++) {
        if (!nodes[i])
            continue;
        step.thread = nodes[i]->thread;
        step.first_sequence = least_of(step.first_sequence, nodes[i]->sequence);
        step.last_sequence = nodes[i]->sequence;
    }
    pattern->references++;
    joiner->commands += count;
    LIST_APPEND(joiner->held, step);
}

void step_joiner_advance(struct step_joiner *joiner, uint64_t horizon)
{
    if (joiner->commands >= HELD_COMMANDS_MAX)
        hand_on_until(joiner, ABSENT, joiner->held.count / 4);
    else if (joiner->commands >= joiner->due && joiner->held.count)
        hand_on_until(joiner, horizon, PRODUCER_LEAD);
}

void step_joiner_flush(struct step_joiner *joiner, bool is_all)
{
    uint64_t horizon = is_all ? ABSENT : joiner->flushed_sequence;
    EACH_ITEM (step, joiner->held)
        joiner->flushed_sequence = greatest_of(joiner->flushed_sequence, step->last_sequence + 1);
    if (joiner->held.count)
        hand_on_until(joiner, horizon, 0);
}

void step_joiner_finish(struct step_joiner *joiner)
{
    step_joiner_flush(joiner, true);
    free(joiner->held.items);
    free(joiner->places.items);
    free(joiner);
}
