#include "daemon/listener.h"

#include "engine/base/folder.h"
#include "engine/base/scope.h"

#include <sys/socket.h>
#include <sys/stat.h>

static int new_socket(void)
{
    return socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

static int remove_stale(const struct sockaddr_un *address)
{
    struct stat status;
    if (lstat(address->sun_path, &status) < 0)
        return folder_prepare_shared_for(address->sun_path, 0755);
    if (!S_ISSOCK(status.st_mode))
        return -EEXIST;
    AUTO_CLOSE int fd = new_socket();
    if (connect(fd, (const struct sockaddr *)address, sizeof *address) == 0 ||
        errno != ECONNREFUSED)
        return -EADDRINUSE;
    return unlink(address->sun_path) < 0 ? -errno : 0;
}

int listener_open(const struct sockaddr_un *address)
{
    int result = remove_stale(address);
    if (result < 0)
        return result;
    AUTO_CLOSE int fd = new_socket();
    if (fd < 0 || bind(fd, (const struct sockaddr *)address, sizeof *address) < 0 ||
        listen(fd, SOMAXCONN) < 0)
        return -errno;
    return take_fd(&fd);
}
