/* The rules for dumps that involve more than one key. */
#include "engine/base/scope.h"
#include "engine/profile/path.h"
#include "engine/profile/profile.h"
#include "engine/profile/reader.h"

#include <fnmatch.h>

const struct profile_dump *profile_find_dump(const struct profile *profile, enum format format)
{
    for (size_t i = 0; i < profile->dumps.count; i++)
        if (profile_dump_at(profile, i)->format == format)
            return profile_dump_at(profile, i);
    return NULL;
}

uint64_t profile_contents_bytes(const struct profile *profile)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < profile->dumps.count; i++)
        if (profile_dump_at(profile, i)->format == FORMAT_GGML &&
            profile_dump_at(profile, i)->limit > bytes)
            bytes = profile_dump_at(profile, i)->limit;
    return bytes;
}

bool patterns_match(const struct pattern_list *patterns, const char *text)
{
    EACH_ITEM (pattern, *patterns)
        if (text && fnmatch(*pattern, text, 0) == 0)
            return true;
    return false;
}

static yaml_mark_t place_of(const struct entries *entries, const char *key, const yaml_node_t *dump)
{
    const struct entry *entry = entries_find(entries, key);
    return (entry ? entry->value : dump)->start_mark;
}

static const char *without_dot_slash(const char *path)
{
    while (strncmp(path, "./", 2) == 0)
        path += 2;
    return path;
}

static bool path_is_taken(const struct profile *profile, size_t index)
{
    const char *path = without_dot_slash(profile_dump_at(profile, index)->path);
    for (size_t i = 0; i < index; i++) {
        const char *earlier = profile_dump_at(profile, i)->path;
        if (earlier && profile_dump_at(profile, i)->to == TO_FILE &&
            profile_dump_at(profile, index)->to == TO_FILE &&
            strcmp(without_dot_slash(earlier), path) == 0)
            return true;
    }
    return false;
}

/* A second dump of one format gets its place in the list: graph-0.2.txt. */
static void number_path(struct profile_dump *dump, size_t index)
{
    AUTO_FREE char *plain = dump->path;
    const char *suffix = strrchr(plain, '.');
    dump->path = heap_format("%.*s.%zu%s", (int)(suffix - plain), plain, index + 1, suffix);
}

static void check_dump(struct reader *reader, struct profile *profile, size_t index,
                       const yaml_node_t *node)
{
    struct profile_dump *dump = (struct profile_dump *)profile->dumps.items + index;
    struct entries entries;
    if (!dump->path || !reader_entries(reader, node, "a dump", &entries) ||
        !entries_find(&entries, "format"))
        return;
    const char *format = format_names[dump->format];
    bool by_graph = format_holds_one_graph(dump->format);
    const struct entry *style = entries_find(&entries, "style");
    if (style && dump->format != FORMAT_GGML && by_graph &&
        !format_has_style(dump->format, dump->style) && style->value->type == YAML_SCALAR_NODE &&
        strcasecmp(text_of(style->value), style_names[dump->style]) == 0)
        reader_complain(reader, style->value->start_mark, "%s has no style \"%s\"; it has %s",
                        format, style_names[dump->style],
                        dump->format == FORMAT_TEXT ? "folded, ssa and table"
                                                    : "placement and operands");

    if (!entries_find(&entries, "path") && path_is_taken(profile, index))
        number_path(dump, index);
    const char *problem = path_problem(dump->path);
    if (!problem && !by_graph && path_names_graph(dump->path))
        problem = "cannot use {graph}, since this format holds all graphs";
    if (!problem && path_is_taken(profile, index))
        problem = "is the same as an earlier dump's";
    if (problem)
        reader_complain(reader, place_of(&entries, "path", node), "\"path\" %s", problem);
}

void rules_check_dumps(struct reader *reader, struct profile *profile, const yaml_node_t *list)
{
    struct items items;
    reader_items(reader, list, &items);
    if (!profile->dumps.count)
        reader_complain(reader, list->start_mark,
                        "\"dumps\" is empty, so nothing would be written");
    for (size_t i = 0; i < items.count && i < profile->dumps.count; i++)
        check_dump(reader, profile, i, items.items[i]);

    /* Only now, since a format that was refused reads as the first word. */
    const struct profile_dump *binary = profile_find_dump(profile, FORMAT_BINARY);
    for (size_t i = 0; !reader->mistakes.count && i < items.count; i++)
        if (profile_dump_at(profile, i)->format == FORMAT_BINARY &&
            profile_dump_at(profile, i) != binary)
            reader_complain(reader, items.items[i]->start_mark,
                            "a second binary dump; a process has one capture");
}
