/* graphtap dump */
#include "cli/filter_options.h"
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

#include <inttypes.h>
#include <libgen.h>
#include <sys/stat.h>

static const char command[] = "graphtap dump";

struct request {
    const char *profile, *output;
    int format, style; /* negative if not given */
    struct filter filter;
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

static bool take_option(int option, struct request *request)
{
    switch (option) {
    case OPTION_PROFILE:
        request->profile = optarg;
        return true;
    case OPTION_OUTPUT:
        request->output = optarg;
        return true;
    case OPTION_FORMAT:
        return (request->format = word_option("format", format_names)) >= 0;
    case OPTION_STYLE:
        return (request->style = word_option("style", style_names)) >= 0;
    case OPTION_SET: {
        AUTO_FREE char *earlier = request->keys;
        request->keys = heap_format("%s, %s", earlier ? earlier : "", optarg);
        return true;
    }
    default:
        return filter_option_take(command, option, &request->filter);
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
    struct delivery delivery = {.analysis = job->analysis,
                                .folder = folder,
                                .names = heap_stream(&names, &size),
                                .only_graph = job->sums};
    result = job->dump ? deliver(&delivery, job->dump) : deliver_all(&delivery, profile);
    fclose(delivery.names);
    for (char *rest = names, *name; *(name = strsep(&rest, "\n"));)
        log_line("wrote %s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name);
    return result;
}

static int write_one(struct dump_job job, const char *path)
{
    bool by_graph = format_holds_one_graph(job.dump->format);
    if (by_graph && !job.sums) {
        struct graph_ranking heaviest = rank_graphs(job.totals, 1);
        job.sums = heaviest.count ? heaviest.items[0] : NULL;
        free(heaviest.items);
    }
    if (by_graph && !job.sums) {
        log_line("the capture holds no graph%s",
                 model_is_complete(job.totals->model) ? "" : "; it is incomplete");
        return -ENODATA;
    }
    warn_of_empty_selection(&job);
    if (path && strcmp(path, "-") != 0)
        return dump_to_file(&job, path);
    if (format_is_binary(job.dump->format) && isatty(STDOUT_FILENO)) {
        log_line("a %s file is binary; give it a name with -o", format_names[job.dump->format]);
        return -EINVAL;
    }
    int result = dump_writer_for(job.dump)->write(stdout, &job);
    if (result < 0 && result != DUMP_REFUSED)
        log_line("cannot make the dump: %s", strerror(-result));
    return result;
}

/* `one` is the dump that was asked for by its format; or NULL for all of the profile's. */
static int write_dumps(const struct request *request, const struct analysis *analysis,
                       const struct profile *profile, const struct profile_dump *one)
{
    const struct model *model = analysis->model;
    AUTO_FREE char *capture = heap_text(analysis->path);
    struct dump_job job = {.analysis = analysis,
                           .totals = analysis->totals,
                           .dump = one,
                           .sums = totals_graph(analysis->totals, request->filter.graph)};
    if (!model_is_complete(model))
        log_line("%s is %s; the dump has what could be read", capture,
                 model->damaged ? "damaged" : "incomplete");
    if (!one)
        return write_folder(&job, profile, request->output ? request->output : dirname(capture));
    return request->output && is_folder(request->output)
               ? write_folder(&job, profile, request->output)
               : write_one(job, request->output);
}

static int dump(const struct request *request, const char *argument)
{
    AUTO(profile_release) struct profile *given = NULL, *fallback = NULL, *spare = NULL;
    if (request->profile && profile_load(request->profile, stderr, &given) < 0)
        return -EINVAL;
    AUTO(analysis_release) struct analysis *analysis = locate_and_open(argument, &request->filter);
    if (!analysis)
        return -ENOENT;
    const struct profile *profile = given ? given : analysis->model->profile;
    if (!profile && (profile_load("default", stderr, &fallback) < 0 || !(profile = fallback)))
        return -EINVAL;
    const struct profile_dump *one =
        request->format < 0 ? NULL : entry_for(request, profile, &spare);
    if (request->format >= 0 && !one)
        return -EINVAL;
    for (size_t i = 0; i < (one ? 1 : profile->dumps.count); i++)
        dump_prepare(analysis, one ? one : profile_dump_at(profile, i));
    int result = analysis_run(analysis, request->filter, given);
    if (result == 0 && fallback && model_is_complete(analysis->model))
        log_line("this release cannot read the profile stored in %s; using the default one",
                 analysis->path);
    return result < 0 ? result : write_dumps(request, analysis, profile, one);
}

int verb_dump(int argc, char **argv)
{
    AUTO(request_fini) struct request request = {.format = -1, .style = -1, .filter = FILTER_NONE};
    for (int option; (option = options_next(argc, argv, &command_dump)) != -1;) {
        if (!take_option(option, &request))
            return options_stop(&command_dump, option);
    }
    if (optind == argc)
        return options_misuse(command, "no capture was given");
    if (optind + 1 < argc)
        return options_misuse(command, "one capture at a time, but \"%s\" is a second",
                              argv[optind + 1]);
    return check_request(&request) ? EXIT_USAGE : dump(&request, argv[optind]) < 0;
}
