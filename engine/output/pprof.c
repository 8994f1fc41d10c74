/* pprof's profile, gzipped. Each node is a sample, whose stack has its phase, layer and block, the
 * functions that enqueued it, and its op. */
#include "engine/analysis/parts.h"
#include "engine/base/escape.h"
#include "engine/base/hash_table.h"
#include "engine/findings/warnings.h"
#include "engine/output/formats.h"
#include "schemas/pprof.pb-c.h"

#include <inttypes.h>
#include <zlib.h>

enum { GZIP_WINDOW_BITS = MAX_WBITS + 16, MEMORY_LEVEL = 8 };

/* Its place among the texts is also the id of its function and of its location. */
struct known_text {
    UT_hash_handle hh;
    char *text;
    uint64_t place;
    bool is_frame;
};

struct exporter {
    const struct totals *totals;
    struct known_text *texts;
    LIST_OF(uint8_t) bytes;
    struct numbers stack; /* The innermost frame comes first. */
    uint64_t time_ns;     /* That of all samples so far. */
};

static void append(struct exporter *exporter, const Pprof__Profile *part)
{
    size_t size = exporter->bytes.count + pprof__profile__get_packed_size(part);
    LIST_RESERVE(exporter->bytes, size);
    exporter->bytes.count +=
        pprof__profile__pack(part, exporter->bytes.items + exporter->bytes.count);
}

static struct known_text *text_for(struct exporter *exporter, const char *given)
{
    struct known_text *known;
    char *text = escape_plain(given);
    HASH_FIND_STR(exporter->texts, text, known);
    if (known) {
        free(text);
        return known;
    }
    known = heap_new(1, sizeof *known);
    *known = (struct known_text){.text = text, .place = HASH_COUNT(exporter->texts)};
    HASH_ADD_KEYPTR(hh, exporter->texts, text, strlen(text), known);
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_texts = 1;
    part.texts = &known->text;
    append(exporter, &part);
    return known;
}

static int64_t place_of(struct exporter *exporter, const char *text)
{
    return (int64_t)text_for(exporter, text)->place;
}

static void push_frame(struct exporter *exporter, const char *name)
{
    struct known_text *known = text_for(exporter, name && *name ? name : "(unnamed)");
    LIST_APPEND(exporter->stack, known->place);
    if (known->is_frame)
        return;
    known->is_frame = true;
    Pprof__Profile part = PPROF__PROFILE__INIT;
    Pprof__Function function = PPROF__FUNCTION__INIT;
    Pprof__Location location = PPROF__LOCATION__INIT;
    Pprof__Location__Line line = PPROF__LOCATION__LINE__INIT;
    function.id = location.id = line.function = known->place;
    function.name = (int64_t)known->place;
    location.line = &line;
    part.n_functions = part.n_locations = 1;
    part.functions = &(Pprof__Function *){&function};
    part.locations = &(Pprof__Location *){&location};
    append(exporter, &part);
}

static void push_site(struct exporter *exporter, const struct site *site)
{
    AUTO_FREE char *frames = heap_text(site->stack ? site->stack : site->name);
    for (char *frame = frames, *end; frame; frame = end ? end + strlen(SITE_SEPARATOR) : NULL) {
        if ((end = strstr(frame, SITE_SEPARATOR)))
            *end = '\0';
        push_frame(exporter, frame);
    }
}

/* Takes the frames that have been pushed. `graph` can be NULL. */
static void add_sample(struct exporter *exporter, const struct graph *graph, uint64_t device,
                       struct timed time)
{
    const char *const texts[][2] = {
        {"model", graph ? graph->model : NULL},
        {"device", device == ABSENT ? NULL : model_device_name(exporter->totals->model, device)}};
    Pprof__Sample__Label labels[COUNT_OF(texts)], *given[COUNT_OF(texts)];
    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    Pprof__Profile part = PPROF__PROFILE__INIT;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        if (!texts[i][1])
            continue;
        labels[i] = (Pprof__Sample__Label)PPROF__SAMPLE__LABEL__INIT;
        labels[i].key = place_of(exporter, texts[i][0]);
        labels[i].text = place_of(exporter, texts[i][1]);
        given[sample.n_labels++] = &labels[i];
    }
    if (graph)
        push_frame(exporter, graph->phase);
    sample.labels = given;
    sample.n_locations = exporter->stack.count;
    sample.locations = exporter->stack.items;
    sample.n_values = 2;
    sample.values = (int64_t[]){(int64_t)time.runs, (int64_t)time.time_ns};
    part.n_samples = 1;
    part.samples = &(Pprof__Sample *){&sample};
    append(exporter, &part);
    exporter->stack.count = 0;
    exporter->time_ns += time.time_ns;
}

/* The graphs within a node have samples of their own. */
static void add_node(struct exporter *exporter, const struct graph_totals *sums, size_t index,
                     const uint8_t *parts)
{
    const struct graph *graph = sums->graph;
    const struct node *node = &graph->nodes.items[index];
    struct timed time = sums->nodes[index].time;
    EACH_ITEM (input, node->inputs) {
        const struct graph *inner = graph->operands.items[*input].subgraph;
        const struct graph_totals *own =
            inner && inner->is_nested ? totals_graph(exporter->totals, inner->id) : NULL;
        time.time_ns = excess_of(time.time_ns, own ? own->time.time_ns : 0);
    }
    push_frame(exporter, node->op);
    if (node->site)
        push_site(exporter, node->site);
    if (parts)
        push_frame(exporter, part_names[parts[index]]);
    AUTO_FREE char *layer = heap_format("layer %" PRIu64, node->layer);
    if (node->layer != ABSENT)
        push_frame(exporter, layer);
    add_sample(exporter, graph, node->device, time);
}

static void add_rest(struct exporter *exporter, const struct graph *graph, const char *name,
                     uint64_t device, struct timed time)
{
    if (!time.time_ns)
        return;
    push_frame(exporter, name);
    add_sample(exporter, graph, device, time);
}

static void add_graph(struct exporter *exporter, const struct graph_totals *sums)
{
    const struct graph *graph = sums->graph;
    AUTO_FREE uint8_t *parts = parts_find(graph);
    uint64_t counted_ns = 0;
    for (size_t i = 0; i < graph->nodes.count; i++) {
        counted_ns += sums->nodes[i].time.time_ns;
        if (sums->nodes[i].time.runs)
            add_node(exporter, sums, i, parts);
    }
    for (size_t i = 0; i < graph->splits.count; i++) {
        const struct split *split = &graph->splits.items[i];
        struct timed rest = sums->splits[i].time;
        bool is_shared = false;
        for (size_t k = split->first; k < split->first + split->count; k++) {
            rest.time_ns = excess_of(rest.time_ns, sums->nodes[k].time.time_ns);
            is_shared |= node_shares_split(&sums->nodes[k]);
        }
        rest.time_ns = is_shared ? rest.time_ns : 0;
        counted_ns += rest.time_ns;
        add_rest(exporter, graph, "(whole splits)", split->device, rest);
    }
    add_rest(exporter, graph, "(in no node)", ABSENT,
             (struct timed){.time_ns = excess_of(sums->time.time_ns, counted_ns)});
}

static void add_head(struct exporter *exporter)
{
    const struct model *model = exporter->totals->model;
    Pprof__ValueType count = PPROF__VALUE_TYPE__INIT, time = PPROF__VALUE_TYPE__INIT;
    Pprof__Profile part = PPROF__PROFILE__INIT;
    text_for(exporter, ""); /* The format wants it first. */
    count.type = place_of(exporter, "runs");
    count.unit = place_of(exporter, "count");
    time.type = place_of(exporter, "time");
    time.unit = place_of(exporter, "nanoseconds");
    part.n_sample_types = 2;
    part.sample_types = (Pprof__ValueType *[]){&count, &time};
    part.start_ns = (int64_t)zero_if_absent(model->started_realtime_ns);
    part.duration_ns = (int64_t)zero_if_absent(model_since_start(model, model->latest_ns));
    AUTO(texts_fini) struct texts warnings = warnings_of(exporter->totals);
    AUTO_FREE int64_t *comments = part.comments = heap_new(warnings.count, sizeof *comments);
    for (; part.n_comments < warnings.count; part.n_comments++)
        comments[part.n_comments] = place_of(exporter, warnings.items[part.n_comments]);
    append(exporter, &part);
}

static int write_gzipped(FILE *out, uint8_t *bytes, size_t size)
{
    z_stream stream = {.avail_in = (uInt)size};
    stream.next_in = bytes;
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return -ENOMEM;
    AUTO_FREE uint8_t *gzipped = stream.next_out =
        heap_resize(NULL, stream.avail_out = (uInt)deflateBound(&stream, size), 1);
    int result = deflate(&stream, Z_FINISH) == Z_STREAM_END ? 0 : -EIO;
    fwrite(gzipped, 1, stream.total_out, out);
    deflateEnd(&stream);
    return result;
}

static void text_fini(struct known_text *known)
{
    free(known->text);
}

int pprof_write(FILE *out, const struct dump_job *job)
{
    struct exporter exporter = {.totals = job->totals};
    add_head(&exporter);
    EACH_ITEM (sums, job->totals->graphs)
        add_graph(&exporter, *sums);
    if (job->totals->retired_runs)
        add_rest(&exporter, NULL, "(retired graphs)", ABSENT,
                 (struct timed){.time_ns = excess_of(job->totals->time_ns, exporter.time_ns)});
    int result = write_gzipped(out, exporter.bytes.items, exporter.bytes.count);
    HASH_TABLE_FREE(exporter.texts, text_fini);
    free(exporter.bytes.items);
    free(exporter.stack.items);
    return result;
}
