/* graphtap top. The worker that follows the capture gives its sums so far, and two looks are
 * compared. */
#include "cli/ask.h"
#include "cli/verbs.h"
#include "engine/base/clocks.h"
#include "engine/base/escape.h"
#include "engine/base/options.h"
#include "engine/base/scope.h"
#include "engine/base/units.h"
#include "engine/output/render/grid.h"

#include <inttypes.h>
#include <sys/stat.h>

enum { ROWS = 20 };

static const char command[] = "graphtap top";

struct node_list {
    struct record_top_node *items;
    size_t count, capacity;
};

struct look {
    uint8_t *bytes; /* The records' texts lie in them. */
    struct record_top_totals totals;
    struct node_list nodes;
};

static void look_fini(struct look *look)
{
    free(look->bytes);
    free(look->nodes.items);
}

/* It has no follower if nothing is captured. */
static struct look look_read(int fd)
{
    struct stat status = {0};
    fstat(fd, &status);
    struct look look = {.bytes = heap_new((size_t)status.st_size, 1)};
    ssize_t size = pread(fd, look.bytes, (size_t)status.st_size, 0);
    struct span records = {look.bytes, size > 0 ? (size_t)size : 0}, body;
    struct record record;
    for (unsigned type;
         wire_next_record(&records, &type, &body) && record_decode(type, body, &record);) {
        if (type == RECORD_TOP_TOTALS)
            look.totals = record.top_totals;
        else if (type == RECORD_TOP_NODE)
            LIST_APPEND(look.nodes, record.top_node);
    }
    return look;
}

static int compare_places(const void *left, const void *right)
{
    const struct record_top_node *a = left, *b = right;
    return a->graph != b->graph ? order_of(a->graph, b->graph) : order_of(a->index, b->index);
}

static int compare_times(const void *left, const void *right)
{
    return order_of(((const struct record_top_node *)right)->time_ns,
                    ((const struct record_top_node *)left)->time_ns);
}

/* A graph that was retired between the looks counts from 0 again. */
static struct node_list nodes_since(const struct look *before, const struct look *now)
{
    struct node_list news = {0};
    EACH_ITEM (node, now->nodes) {
        struct record_top_node own = *node;
        const struct record_top_node *earlier =
            before->nodes.count ? bsearch(node, before->nodes.items, before->nodes.count,
                                          sizeof *node, compare_places)
                                : NULL;
        if (earlier && earlier->runs <= own.runs) {
            own.runs -= earlier->runs;
            own.time_ns = excess_of(own.time_ns, earlier->time_ns);
        }
        if (own.runs)
            LIST_APPEND(news, own);
    }
    LIST_SORT(news, compare_times);
    return news;
}

static void put_name(struct row *row, const char *key, struct span name)
{
    row_put(row, key, value_if(name.size, value_text(arena_text(&row->copies, name))));
}

static void fill_node(struct row *row, const struct table *table, size_t index)
{
    const struct record_top_node *node = TABLE_ITEM(struct record_top_node, table, index);
    uint64_t all_ns = *(const uint64_t *)table->context;
    row_put(row, "graph", value_number(node->graph));
    row_put(row, "index", value_number(node->index));
    put_name(row, "op", node->op);
    put_name(row, "name", node->name);
    put_name(row, "device", node->device);
    row_put(row, "runs", value_number(node->runs));
    row_put(row, "each", value_ns(node->time_ns / node->runs));
    row_put(row, "share", value_if(all_ns, value_share(node->time_ns, all_ns)));
}

static void show(uint64_t pid, const struct look *before, const struct look *now)
{
    static const struct column columns[] = {{"graph"},
                                            {"index"},
                                            {"op"},
                                            {"name"},
                                            {"device"},
                                            {"runs", NULL, true},
                                            {"each", NULL, true},
                                            {"share", NULL, true},
                                            {0}};
    uint64_t time_ns = excess_of(now->totals.time_ns, before->totals.time_ns);
    AUTO_FREE char *program =
        heap_format("%.*s", (int)now->totals.program.size, (const char *)now->totals.program.data);
    escape_write(stdout, program, ESCAPE_PLAIN);
    printf(" (%" PRIu64 "): %s %s, %" PRIu64 " lost; the runs took %s%s\n\n", pid,
           show_count(excess_of(now->totals.runs, before->totals.runs), "run").text,
           before->totals.follower ? "since the last look" : "so far", now->totals.lost,
           show_time(time_ns).text,
           now->totals.is_behind ? "; later ones have not been read yet" : "");
    struct node_list nodes = nodes_since(before, now);
    struct grid grid = {0};
    const struct table table = TABLE_OF(nodes, fill_node, &time_ns);
    grid_add_table(&grid, columns, &table, ROWS);
    grid_write(&grid, stdout, "");
    free(nodes.items);
}

static int watch(uint64_t pid, uint64_t count, uint64_t delay_ns)
{
    AUTO(look_fini) struct look before = {0};
    for (uint64_t number = 0; number < count && fflush(stdout) == 0; number++) {
        if (number)
            nanosleep(
                &(struct timespec){(time_t)(delay_ns / SECOND_NS), (long)(delay_ns % SECOND_NS)},
                NULL);
        AUTO(answer_fini) struct answer answer = {0};
        if (ask_daemon((struct record_request){.verb = VERB_TOP, .pid = pid}, &answer) < 0)
            return 1;
        struct look now = look_read(answer.fd);
        fputs(isatty(STDOUT_FILENO) && count > 1 ? "\x1b[H\x1b[2J" : number ? "\n" : "", stdout);
        if (now.totals.follower)
            show(pid, before.totals.follower == now.totals.follower ? &before : &(struct look){0},
                 &now);
        else
            printf("nothing is captured of %" PRIu64 " now; `graphtap status` says why\n", pid);
        look_fini(&before);
        before = now;
    }
    return 0;
}

int verb_top(int argc, char **argv)
{
    uint64_t pid = 0, count = isatty(STDOUT_FILENO) ? ABSENT : 1, delay_ns = 2000000000;
    for (int option; (option = options_next(argc, argv, &command_top)) != -1;) {
        if (!(option == OPTION_COUNT && options_quantity(command, "--count", UNIT_NONE, &count)) &&
            !(option == OPTION_DELAY && options_seconds(command, "--delay", &delay_ns)))
            return options_stop(&command_top, option);
    }
    if (optind < argc)
        return ask_pid(argc, argv, command, &pid) ? watch(pid, count, delay_ns) : EXIT_USAGE;
    AUTO(answer_fini) struct answer busiest = {0};
    return ask_daemon((struct record_request){VERB_BUSIEST}, &busiest) < 0
               ? 1
               : watch(strtoull(busiest.text, NULL, 10), count, delay_ns);
}
