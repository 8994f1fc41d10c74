/* One message on the socket, with at most one descriptor. */
#pragma once

#include "schemas/wire.h"

#include <errno.h>
#include <stdalign.h>
#include <sys/socket.h>
#include <unistd.h>

/* `passed_fd` is sent along unless it is negative. */
static inline int message_send(int socket_fd, struct span bytes, int passed_fd)
{
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof passed_fd)] = {0};
    struct iovec part = {(void *)bytes.data, bytes.size};
    struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
    if (passed_fd >= 0) {
        message.msg_control = control;
        message.msg_controllen = sizeof control;
        struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
        rights->cmsg_level = SOL_SOCKET;
        rights->cmsg_type = SCM_RIGHTS;
        rights->cmsg_len = CMSG_LEN(sizeof passed_fd);
        memcpy(CMSG_DATA(rights), &passed_fd, sizeof passed_fd);
    }
    return sendmsg(socket_fd, &message, MSG_NOSIGNAL) < 0 ? -errno : 0;
}

/* Returns the size, which is 0 at the end. `*passed_fd` is the first descriptor that came, or
 * negative; any others are closed. */
static inline ssize_t message_receive(int socket_fd, void *bytes, size_t room, int *passed_fd)
{
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct iovec part = {bytes, room};
    struct msghdr message = {.msg_iov = &part,
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    *passed_fd = -1;
    ssize_t size = recvmsg(socket_fd, &message, MSG_CMSG_CLOEXEC);
    if (size < 0)
        return -errno;
    for (struct cmsghdr *head = CMSG_FIRSTHDR(&message); head; head = CMSG_NXTHDR(&message, head)) {
        bool rights = head->cmsg_level == SOL_SOCKET && head->cmsg_type == SCM_RIGHTS;
        for (size_t at = 0; rights && CMSG_LEN(at + sizeof(int)) <= head->cmsg_len;
             at += sizeof(int)) {
            int fd;
            memcpy(&fd, CMSG_DATA(head) + at, sizeof fd);
            if (*passed_fd < 0)
                *passed_fd = fd;
            else
                close(fd);
        }
    }
    return size;
}
