/* graphtap doctor */
#include "cli/ask.h"
#include "cli/doctor/findings.h"
#include "cli/doctor/process.h"
#include "cli/run/child.h"
#include "cli/run/launch.h"
#include "cli/verbs.h"
#include "engine/base/log.h"
#include "engine/base/options.h"
#include "engine/base/scope.h"
#include "schemas/socket_path.h"

#include <ftw.h>
#include <sys/wait.h>

static void check_daemon(void)
{
    struct socket_choice choice = socket_choice_from_environment();
    struct sockaddr_un address = socket_choice_now(&choice);
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (connect(fd, (struct sockaddr *)&address, sizeof address) == 0)
        printf("daemon:    listening on %s\n", address.sun_path);
    else
        printf("daemon:    none on %s (%s); `graphtap run` needs none\n", address.sun_path,
               strerror(errno));
}

static bool check_installation(void)
{
    AUTO_FREE char *library = launch_find_library();
    AUTO_FREE char *dot = child_find("dot");
    if (library)
        printf("library:   %s\n", library);
    printf("Graphviz:  %s\n", dot ? dot : "not found; install it to draw the .dot files");
    check_daemon();
    fflush(stdout);
    return library != NULL;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static int check_command(char **argv)
{
    const char *parent = getenv("TMPDIR");
    AUTO_FREE char *scratch =
        heap_format("%s/graphtap-doctor-XXXXXX", parent && *parent ? parent : "/tmp");
    if (!mkdtemp(scratch)) {
        log_line("cannot make the folder %s: %s", scratch, strerror(errno));
        return 1;
    }
    struct launch launch = {"binary", scratch, argv, findings_write, stdout};
    bool ran = launch_run(&launch) == 0;
    nftw(scratch, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    if (ran && WIFEXITED(launch.wait_status) && WEXITSTATUS(launch.wait_status))
        log_line("the command failed with status %d", WEXITSTATUS(launch.wait_status));
    return !launch.captured;
}

int verb_doctor(int argc, char **argv)
{
    int option = options_next(argc, argv, &command_doctor);
    if (option != -1)
        return options_stop(&command_doctor, option);
    if (!check_installation())
        return 1;
    bool names_process = argc == 2 && ask_parse_pid(argv[1]) != ABSENT;
    if (names_process)
        return process_check(ask_parse_pid(argv[1]));
    return optind < argc ? check_command(argv + optind) : 0;
}
