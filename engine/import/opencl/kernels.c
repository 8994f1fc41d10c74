#include "engine/import/opencl/kernels.h"

#include <inttypes.h>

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
static void settle(struct parameter *parameter, size_t index, const char *kernel,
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

struct kernel *kernel_new(struct model *model, struct record_opencl_kernel record)
{
    struct kernel *kernel = heap_new(1, sizeof *kernel);
    kernel->name = model_text(model, record.name);
    kernel->name_hash = XXH3_64bits(kernel->name, strlen(kernel->name));
    kernel->local_bytes = record.local_bytes;
    for (struct row_opencl_kernel_arguments row;
         row_opencl_kernel_arguments_next(&record.arguments, &row);) {
        struct parameter parameter = {next_line(model, &record.names), NULL, row.space, row.access};
        parameter.type = next_line(model, &record.types);
        settle(&parameter, kernel->parameters.count, kernel->name, model_kernel_rules(model));
        LIST_APPEND(kernel->parameters, parameter);
    }
    return kernel;
}

void kernel_free(struct kernel *kernel)
{
    if (kernel)
        free(kernel->parameters.items);
    free(kernel);
}

static bool is_one_of(const char *type, const char *const *names)
{
    for (; type && *names; names++)
        if (strcmp(type, *names) == 0)
            return true;
    return false;
}

/* The fewest digits that give the number back. */
static void write_real(char *text, size_t room, double number, bool is_float)
{
    for (int digits = 6; digits <= 17; digits++) {
        snprintf(text, room, "%.*g", digits, number);
        if (is_float ? strtof(text, NULL) == (float)number : strtod(text, NULL) == number)
            return;
    }
}

/* Of a type that is not known, such as a typedef, the bits in hexadecimal. */
static void write_scalar(struct argument *argument, struct raw_argument raw)
{
    static const char *const with_sign[] = {"char", "short", "int", "long", "signed char", NULL};
    static const char *const without[] = {"uchar",        "ushort",        "uint",
                                          "ulong",        "unsigned char", "unsigned short",
                                          "unsigned int", "unsigned long", NULL};
    char *text = argument->value;
    const size_t room = sizeof argument->value;
    unsigned unused_bits = 64 - 8U * raw.tag;
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } real = {raw.value};
    if (is_one_of(argument->type, with_sign))
        snprintf(text, room, "%" PRId64, (int64_t)(raw.value << unused_bits) >> unused_bits);
    else if (is_one_of(argument->type, without))
        snprintf(text, room, "%" PRIu64, raw.value);
    else if (is_one_of(argument->type,
                       (const char *const[]){raw.tag == 4 ? "float" : "double", NULL}))
        write_real(text, room, raw.tag == 4 ? real.narrow : real.wide, raw.tag == 4);
    else
        snprintf(text, room, "0x%0*" PRIx64, 2 * raw.tag, raw.value);
}

static bool is_used(const struct command *command, size_t index)
{
    EACH_ITEM (use, command->uses)
        if (use->argument == index)
            return true;
    return false;
}

/* With no declaration, a size without a value is local memory unless it may be a null buffer. */
static bool is_local(const struct parameter *parameter, struct raw_argument raw)
{
    return raw.tag == ARGUMENT_SIZE_ONLY &&
           (parameter->space == ARGUMENT_SPACE_LOCAL ||
            (parameter->space == ARGUMENT_SPACE_UNKNOWN && raw.value != sizeof(uint64_t)));
}

void kernel_show_arguments(struct node *node, const struct command *command)
{
    if (!command->kernel)
        return;
    node->local_bytes = command->kernel->local_bytes;
    for (size_t i = 0; i < command_argument_count(command) && i < command->kernel->parameters.count;
         i++) {
        const struct parameter *parameter = &command->kernel->parameters.items[i];
        if (i == node->arguments.count)
            LIST_APPEND(node->arguments, (struct argument){.operand = ABSENT});
        struct argument *argument = &node->arguments.items[i];
        struct raw_argument raw = command_argument(command, i);
        argument->name = parameter->name;
        argument->type = parameter->type;
        argument->bits = raw.value;
        argument->bytes = is_local(parameter, raw) || raw.tag == ARGUMENT_LONG ? raw.value : ABSENT;
        argument->value[0] = '\0';
        if (raw.tag && raw.tag < ARGUMENT_LONG && parameter->space != ARGUMENT_SPACE_MEMORY &&
            !is_used(command, i))
            write_scalar(argument, raw);
        if (parameter->space == ARGUMENT_SPACE_LOCAL && raw.tag == ARGUMENT_UNSEEN)
            node->local_bytes = ABSENT;
        if (is_local(parameter, raw) && node->local_bytes != ABSENT)
            node->local_bytes += raw.value;
    }
}

void kernel_compare_arguments(struct node *node, const struct command *command)
{
    for (size_t i = 0; i < command_argument_count(command) && i < node->arguments.count; i++)
        node->arguments.items[i].varied |=
            node->arguments.items[i].bits != command_argument(command, i).value;
}
