#include "cli/terminal.h"

#include "engine/analysis/analysis.h"
#include "engine/base/clocks.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

enum { QUIET_MS = 300, PERIOD_MS = 100, USUAL_HEIGHT = 50, LEAST_WIDTH = 40 };

static atomic_bool *is_allowed;

static bool is_capable(FILE *stream)
{
    const char *kind = getenv("TERM");
    return isatty(fileno(stream)) && !(kind && strcmp(kind, "dumb") == 0);
}

struct text_style terminal_style(FILE *stream, bool in_full)
{
    const char *refusal = getenv("NO_COLOR");
    struct winsize window = {0};
    ioctl(fileno(stream), TIOCGWINSZ, &window);
    return (struct text_style){.out = stream,
                               .width =
                                   window.ws_col ? (int)greatest_of(window.ws_col, LEAST_WIDTH) : 0,
                               .height = window.ws_row ? window.ws_row - 1U : USUAL_HEIGHT,
                               .in_colour = is_capable(stream) && !(refusal && *refusal),
                               .in_full = in_full};
}

/* It wipes its line with spaces, so that it needs no escape sequence. */
static void show_progress(double part, bool is_done)
{
    static uint64_t next_ms;
    static int width;
    uint64_t now_ms = monotonic_ns() / 1000000;
    if (is_done && width) {
        fprintf(stderr, "\r%*s\r", width, "");
        width = 0;
    }
    if (!next_ms)
        next_ms = now_ms + QUIET_MS;
    if (is_done || !atomic_load(is_allowed) || now_ms < next_ms)
        return;
    width = fprintf(stderr, "\r%s: replaying, %3.0f%%", program_invocation_short_name, 100 * part);
    next_ms = now_ms + PERIOD_MS;
}

void terminal_prepare_progress(void)
{
    if (is_allowed || !is_capable(stderr))
        return;
    void *shared =
        mmap(NULL, sizeof *is_allowed, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return;
    is_allowed = shared;
    analysis_progress = show_progress;
}

void terminal_allow_progress(void)
{
    terminal_prepare_progress();
    if (is_allowed)
        atomic_store(is_allowed, true);
}
