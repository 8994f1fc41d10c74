/* graphtap dump */
#include "cli/locate.h"
#include "cli/verbs.h"
#include "engine/analysis/ranking.h"

#include "engine/base/folder.h"
#include "engine/base/log.h"
#include "engine/base/options.h"
#include "engine/base/scope.h"
#include "engine/output/delivery.h"
#include "engine/output/files.h"
#include "engine/profile/spelling.h"

#include <ctype.h>
#include <inttypes.h>
#include <libgen.h>
#include <sys/stat.h>

static const char command[] = "graphtap dump";

static const char help[] =
    "usage: graphtap dump CAPTURE [-p PROFILE] [-f FORMAT] [--style S] [--graph N] [-o PATH]\n"
    "\n"
    "Makes dumps from a .gtap file, or from the folder that holds one.\n"
    "\n"
    "  -p, --profile PROFILE  a file or a built-in name; default: the one stored in the capture\n"
    "  -f, --format FORMAT    html, dot, svg, text, json, csv, trace, ggml or summary;\n"
    "                         default: all of the profile's dumps\n"
    "      --style S          placement or operands for a picture; ssa or table for text\n"
    "      --set KEYS         keys of a profile's dump, in place of its entry; can be repeated\n"
    "      --graph N          default for a format that holds one: the graph with the most time\n"
    "  -o, --output PATH      a file or a folder; default: standard output with -f,\n"
    "                         and else the capture's folder\n"
    "\n"
    "example:\n"
    "  graphtap dump out/llama-bench-4711 -f svg --set 'select: {layer: 3}' > layer.svg\n";

struct request {
    const char *profile, *output;
    int format, style; /* negative if not given */
    uint64_t graph;
    char *keys; /* YAML, each with a comma before it; or NULL */
};

static void request_fini(struct request *request)
{
    free(request->keys);
}

/* The word's place among `words`; or negative, after a complaint. */
static int word_option(const char *what, const char *const *words)
{
    for (int i = 0; words[i]; i++)
        if (strcasecmp(words[i], optarg) == 0)
            return i;
    AUTO_FREE char *advice = spelling_advice(optarg, words);
    log_line("unknown %s \"%s\"; %s", what, optarg, advice);
    return -1;
}

static bool graph_option(uint64_t *graph)
{
    char *end;
    *graph = strtoull(optarg, &end, 10);
    if (isdigit((unsigned char)*optarg) && !*end && *graph != ABSENT)
        return true;
    options_misuse(command, "--graph needs a graph's number, not \"%s\"", optarg);
    return false;
}

static bool take_option(int option, struct request *request)
{
    switch (option) {
    case 'p':
        request->profile = optarg;
        return true;
    case 'o':
        request->output = optarg;
        return true;
    case 'f':
        return (request->format = word_option("format", format_names)) >= 0;
    case 'S':
        return (request->style = word_option("style", style_names)) >= 0;
    case 'K': {
        AUTO_FREE char *earlier = request->keys;
        request->keys = heap_format("%s, %s", earlier ? earlier : "", optarg);
        return true;
    }
    case 'G':
        return graph_option(&request->graph);
    default:
        return false;
    }
}

static int check_request(struct request *request)
{
    if (request->style >= 0 && request->format < 0)
        request->format = format_has_style(FORMAT_DOT, request->style) ? FORMAT_DOT : FORMAT_TEXT;
    if (request->keys && request->format < 0)
        return options_misuse(command, "--set needs a format");
    if (request->style >= 0 && !format_has_style(request->format, request->style))
        return options_misuse(command, "%s has no style \"%s\"", format_names[request->format],
                              style_names[request->style]);
    if (request->format == FORMAT_BINARY)
        return options_misuse(command, "the binary dump is the capture itself");
    return 0;
}

/* The profile's own entry of that format and style; else a default one, which `*spare` then owns.
 */
static const struct profile_dump *entry_for(const struct request *request,
                                            const struct profile *profile, struct profile **spare)
{
    for (size_t i = 0; i < profile->dumps.count && !request->keys; i++) {
        const struct profile_dump *dump = profile_dump_at(profile, i);
        if ((int)dump->format == request->format &&
            (request->style < 0 || (int)dump->style == request->style))
            return dump;
    }
    AUTO_FREE char *text = heap_format("dumps: [{format: %s%s%s%s}]", format_names[request->format],
                                       request->style < 0 ? "" : ", style: ",
                                       request->style < 0 ? "" : style_names[request->style],
                                       request->keys ? request->keys : "");
    return profile_load_text("the command line", text, strlen(text), stderr, spare) < 0
               ? NULL
               : profile_dump_at(*spare, 0);
}

static bool is_folder(const char *path)
{
    struct stat status;
    return path[strlen(path) - 1] == '/' || (stat(path, &status) == 0 && S_ISDIR(status.st_mode));
}

/* Writes `dump`, or all of the profile's if it is NULL, and lists the files on standard error. */
static int write_folder(const struct dump_job *job, const struct profile *profile,
                        const char *folder)
{
    int result = folder_prepare(folder);
    if (result < 0)
        return result;
    AUTO_FREE char *names = NULL;
    size_t size;
    struct delivery delivery = {job->model, folder, heap_stream(&names, &size), job->graph};
    result = job->dump ? deliver(&delivery, job->dump) : deliver_all(&delivery, profile);
    fclose(delivery.names);
    for (char *rest = names, *name; *(name = strsep(&rest, "\n"));)
        log_line("wrote %s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name);
    return result;
}

static int write_one(struct dump_job job, const char *path)
{
    bool by_graph = format_holds_one_graph(job.dump->format);
    if (by_graph && !job.graph) {
        struct graph_ranking heaviest = rank_graphs(job.model, 1);
        job.graph = heaviest.count ? heaviest.items[0] : NULL;
        free(heaviest.items);
    }
    if (by_graph && !job.graph) {
        log_line("the capture holds no graph%s",
                 model_is_complete(job.model) ? "" : "; it is incomplete");
        return -ENODATA;
    }
    warn_of_empty_selection(job.model, job.dump, job.graph);
    if (path && strcmp(path, "-") != 0)
        return dump_to_file(&job, path);
    if (job.dump->format == FORMAT_GGML && isatty(STDOUT_FILENO)) {
        log_line("a ggml file is binary; give it a name with -o");
        return -EINVAL;
    }
    int result = dump_writer_for(job.dump)->write(stdout, &job);
    if (result < 0 && result != DUMP_REFUSED)
        log_line("cannot make the dump: %s", strerror(-result));
    return result;
}

static int write_request(const struct request *request, const struct model *model,
                         const struct profile *profile, char *capture)
{
    struct dump_job job = {model};
    job.graph = model_graph(model, request->graph);
    if (request->graph != ABSENT && !job.graph) {
        log_line("there is no graph %" PRIu64 "; the capture has %zu, which `-f summary` lists",
                 request->graph, model->graphs.count);
        return -ENOENT;
    }
    if (request->format < 0)
        return write_folder(&job, profile, request->output ? request->output : dirname(capture));

    AUTO(profile_release) struct profile *spare = NULL;
    job.dump = entry_for(request, profile, &spare);
    if (!job.dump)
        return -EINVAL;
    return request->output && is_folder(request->output)
               ? write_folder(&job, profile, request->output)
               : write_one(job, request->output);
}

static int dump(const struct request *request, const char *argument)
{
    AUTO(profile_release) struct profile *profile = NULL;
    AUTO(model_release) struct model *model = NULL;
    if (request->profile && profile_load(request->profile, stderr, &profile) < 0)
        return -EINVAL;
    model = locate_and_load(argument, profile);
    if (!model)
        return -ENOENT;
    AUTO_FREE char *capture = heap_text(model->path);
    if (!model_is_complete(model))
        log_line("%s is %s; the dump has what could be read", capture,
                 model->damaged ? "damaged" : "incomplete");
    else if (!profile && !model->profile)
        log_line("this release cannot read the profile stored in %s; using the default one",
                 capture);
    if (!profile && !model->profile && profile_load("default", stderr, &profile) < 0)
        return -EINVAL;
    return write_request(request, model, profile ? profile : model->profile, capture);
}

int verb_dump(int argc, char **argv)
{
    static const struct option options[] = {
        {"profile", required_argument, NULL, 'p'}, {"format", required_argument, NULL, 'f'},
        {"style", required_argument, NULL, 'S'},   {"set", required_argument, NULL, 'K'},
        {"graph", required_argument, NULL, 'G'},   {"output", required_argument, NULL, 'o'},
        {"help", no_argument, NULL, 'h'},          {0}};
    AUTO(request_fini) struct request request = {.format = -1, .style = -1, .graph = ABSENT};
    for (int option; (option = options_next(argc, argv, ":p:f:o:h", options, command)) != -1;) {
        if (option == 'h')
            return fputs(help, stdout) < 0;
        if (!take_option(option, &request))
            return EXIT_USAGE;
    }
    if (optind == argc)
        return options_misuse(command, "no capture was given");
    if (optind + 1 < argc)
        return options_misuse(command, "one capture at a time, but \"%s\" is a second",
                              argv[optind + 1]);
    return check_request(&request) ? EXIT_USAGE : dump(&request, argv[optind]) < 0;
}
