#include "engine/import/opencl/kernels.h"

enum { GROUP_SIZES_MAX = 64 }; /* docs/opencl.md repeats this. */

static const char *next_line(struct model *model, struct span *lines)
{
    const uint8_t *end = lines->size ? memchr(lines->data, '\n', lines->size) : NULL;
    if (!end)
        return NULL;
    struct span line = span_between(lines->data, end);
    span_skip(lines, line.size + 1);
    return line.size ? model_text(model, line) : NULL;
}

/* An argument goes by its name or its number. Later entries win. */
static void settle(struct kernel_parameter *parameter, size_t index, const char *kernel,
                   struct section_list rules)
{
    char number[24];
    snprintf(number, sizeof number, "%zu", index);
    for (size_t i = 0; i < rules.count && parameter->access != ACCESS_UNKNOWN; i++) {
        const struct profile_kernel *rule = (const struct profile_kernel *)rules.items + i;
        const struct pattern_list *lists[ACCESS_COUNT] = {[ACCESS_READ] = &rule->reads,
                                                          [ACCESS_WRITE] = &rule->writes,
                                                          [ACCESS_UPDATE] = &rule->updates};
        for (enum access access = 0; access < ACCESS_COUNT && patterns_match(&rule->name, kernel);
             access++)
            if (lists[access] && (patterns_match(lists[access], parameter->name) ||
                                  patterns_match(lists[access], number)))
                parameter->access = access;
    }
}

static struct section_list rules_of(const struct import *import)
{
    const struct profile *profile =
        import->given && import->given->kernels.count ? import->given : import->model->profile;
    return profile ? profile->kernels : (struct section_list){0};
}

struct kernel *kernel_new(const struct import *import, struct record_opencl_kernel record)
{
    struct model *model = import->model;
    struct kernel *kernel = heap_new(1, sizeof *kernel);
    kernel->name = model_text(model, record.name);
    kernel->program = record.program;
    kernel->hash = hash_text(record.program + 1, kernel->name);
    kernel->local_bytes = record.local_bytes;
    for (struct row_opencl_kernel_arguments row;
         row_opencl_kernel_arguments_next(&record.arguments, &row);) {
        struct kernel_parameter parameter = {next_line(model, &record.names), NULL, row.space,
                                             row.access};
        parameter.type = next_line(model, &record.types);
        settle(&parameter, kernel->parameters.count, kernel->name, rules_of(import));
        LIST_APPEND(kernel->parameters, parameter);
    }
    return kernel;
}

void kernel_free(struct kernel *kernel)
{
    if (!kernel)
        return;
    free(kernel->parameters.items);
    free(kernel->group_sizes.items);
    free(kernel);
}

/* Where the program gives no local size, the runtime chooses one from the global size. */
bool kernel_note_group_size(struct kernel *kernel, const struct work_size *size)
{
    uint64_t hash = 0;
    if (kernel->group_sizes.count == GROUP_SIZES_MAX)
        return false;
    for (size_t i = 0; i < size->dimensions; i++)
        hash = hash_step(hash, size->local[i] == ABSENT ? ~size->global[i] : size->local[i]);
    EACH_ITEM (known, kernel->group_sizes)
        if (*known == hash)
            return false;
    LIST_APPEND(kernel->group_sizes, hash);
    return true;
}

static bool is_used(const struct opencl_command *command, size_t index)
{
    EACH_ITEM (use, command->uses)
        if (use->argument == index)
            return true;
    return false;
}

/* With no declaration, a size without a value is local memory unless it may be a null buffer. */
static bool is_local(const struct kernel_parameter *parameter, struct raw_argument raw)
{
    return raw.tag == ARGUMENT_SIZE_ONLY &&
           (parameter->space == ARGUMENT_SPACE_LOCAL ||
            (parameter->space == ARGUMENT_SPACE_UNKNOWN && raw.value != sizeof(uint64_t)));
}

void kernel_add_arguments(struct run *run, struct command *kept,
                          const struct opencl_command *command)
{
    size_t count = least_of(command_argument_count(command), command->kernel->parameters.count);
    kept->local_bytes = command->kernel->local_bytes;
    kept->first_argument = (uint32_t)run->arguments.count;
    kept->argument_count = (uint32_t)count;
    LIST_RESERVE(run->arguments, run->arguments.count + count);
    for (size_t i = 0; i < count; i++) {
        const struct kernel_parameter *parameter = &command->kernel->parameters.items[i];
        struct raw_argument raw = command_argument(command, i);
        struct argument argument = {.value = raw.value, .scalar_bytes = raw.tag};
        if (is_local(parameter, raw) || raw.tag == ARGUMENT_LONG)
            argument.kind = ARGUMENT_SIZE;
        else if (raw.tag && raw.tag < ARGUMENT_LONG && parameter->space != ARGUMENT_SPACE_MEMORY &&
                 !is_used(command, i))
            argument.kind = ARGUMENT_SCALAR;
        if (parameter->space == ARGUMENT_SPACE_LOCAL && raw.tag == ARGUMENT_UNSEEN)
            kept->local_bytes = ABSENT;
        if (is_local(parameter, raw) && kept->local_bytes != ABSENT)
            kept->local_bytes += raw.value;
        run->arguments.items[run->arguments.count++] = argument;
    }
}
