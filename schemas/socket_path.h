/* Where the library, the daemon and the CLI meet. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define SOCKET_SYSTEM_PATH "/run/graphtap/socket"

/* Fills `address` with `prefix` and `suffix` joined. */
static inline int socket_address_set(struct sockaddr_un *address, const char *prefix,
                                     const char *suffix)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    size_t room = sizeof address->sun_path - 1;
    size_t first = strnlen(prefix, room), second = strnlen(suffix, room - first);
    memcpy(mempcpy(address->sun_path, prefix, first), suffix, second);
    return prefix[first] || suffix[second] ? -ENAMETOOLONG : 0;
}

/* The socket that GRAPHTAP_SOCKET names; -ENOENT if it is not set. */
static inline int socket_address_chosen(struct sockaddr_un *address)
{
    const char *path = secure_getenv("GRAPHTAP_SOCKET");
    return path && *path ? socket_address_set(address, path, "") : -ENOENT;
}

/* The socket of this user's own daemon; -ENOENT if the user has no runtime folder. */
static inline int socket_address_of_user(struct sockaddr_un *address)
{
    const char *folder = secure_getenv("XDG_RUNTIME_DIR");
    return folder && *folder ? socket_address_set(address, folder, "/graphtap/socket") : -ENOENT;
}

/* Where a client looks. `preferred` is empty if there is none, and `chosen` allows no other. */
struct socket_choice {
    struct sockaddr_un preferred;
    bool chosen;
};

static inline struct socket_choice socket_choice_from_environment(void)
{
    struct socket_choice choice;
    int result = socket_address_chosen(&choice.preferred);
    choice.chosen = result != -ENOENT;
    if (!choice.chosen)
        result = socket_address_of_user(&choice.preferred);
    if (result < 0)
        choice.preferred = (struct sockaddr_un){.sun_family = AF_UNIX};
    return choice;
}

static inline struct sockaddr_un socket_choice_now(const struct socket_choice *choice)
{
    struct sockaddr_un address = choice->preferred;
    if (!choice->chosen && access(address.sun_path, F_OK) < 0)
        socket_address_set(&address, SOCKET_SYSTEM_PATH, "");
    return address;
}
