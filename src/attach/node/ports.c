#include "attach/node/ports.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/intmap.h"

enum { STATE_LISTEN = 0x0A };

/* Sets the inodes of the process's sockets to 1. */
static bool list_sockets(const Process *process, IntMap *inodes, Error *error) {
    int folder = openat(process->folder, "fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *files = folder < 0 ? NULL : fdopendir(folder);
    if (!files)
        return process_is_alive(process) ? fail(error, "can't list its files: %m")
                                         : fail(error, "it exited");
    bool done = true;
    for (const struct dirent *file; done && (file = readdir(files));) {
        char target[64] = "";
        if (readlinkat(folder, file->d_name, target, sizeof target - 1) > 0 &&
            starts_with(target, "socket:["))
            done = intmap_put(inodes, strtoull(strchr(target, '[') + 1, NULL, 10), 1, error);
    }
    closedir(files);
    return done;
}

bool process_holds_socket(const Process *process, uint64_t inode) {
    IntMap inodes = {0};
    Error ignored;
    bool holds = list_sockets(process, &inodes, &ignored) && intmap_get(&inodes, inode);
    intmap_free(&inodes);
    return holds;
}

/* The kernel prints an address as the 32-bit words that it keeps in memory. Connecting to the
 * wildcard address reaches this machine. */
static void read_address(const char *hex, Port *port) {
    uint32_t words[4] = {0};
    for (size_t at = 0; at < strlen(hex) / 8; at++) sscanf(hex + 8 * at, "%8" SCNx32, &words[at]);
    if (strlen(hex) == 8) {
        port->address.v4 = (struct sockaddr_in){AF_INET, htons(port->number), {words[0]}};
    } else {
        port->address.v6 = (struct sockaddr_in6){AF_INET6, htons(port->number)};
        memcpy(&port->address.v6.sin6_addr, words, sizeof words);
    }
}

/* Listeners come first in these tables, which can go on for a million connections. */
static bool add_listeners(const Process *process, const char *table, Ports *ports, Error *error) {
    int fd = openat(process->folder, table, O_RDONLY | O_CLOEXEC);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
    if (!file) return true; /* a kernel without IPv6 has no table for it */
    bool done = true;
    for (char line[256], hex[33]; done && fgets(line, sizeof line, file);) {
        Port port = {0};
        unsigned state;
        if (sscanf(line, " %*u: %32[0-9A-F]:%" SCNx16 " %*s %x %*s %*s %*s %*s %*s %" SCNu64, hex,
                   &port.number, &state, &port.inode) != 4)
            continue;
        if (state != STATE_LISTEN) break;
        read_address(hex, &port);
        done = vec_push(ports, "ports", error, port);
    }
    fclose(file);
    return done;
}

bool ports_list(const Process *process, Ports *ports, Error *error) {
    IntMap inodes = {0};
    ports->count = 0;
    bool done = add_listeners(process, "net/tcp", ports, error) &&
                add_listeners(process, "net/tcp6", ports, error) &&
                list_sockets(process, &inodes, error);
    FOR_EACH (port, ports) port->is_own = intmap_get(&inodes, port->inode);
    intmap_free(&inodes);
    return done;
}

/* A socket stays in the namespace that it was made in, and only this thread goes there. */
static bool socket_beside(const Process *process, int family, int *fd, Error *error) {
    int ours = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);
    int theirs = openat(process->folder, "ns/net", O_RDONLY | O_CLOEXEC);
    struct stat here, there;
    bool apart =
        fstat(ours, &here) == 0 && fstat(theirs, &there) == 0 && here.st_ino != there.st_ino;
    *fd = -1;
    if (apart && setns(theirs, CLONE_NEWNET) != 0) {
        error_set(error,
                  "can't enter its network namespace: %m; run this as root, or in its container");
    } else {
        *fd = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (*fd < 0) error_set(error, "can't make a socket: %m");
        if (apart) setns(ours, CLONE_NEWNET);
    }
    if (ours >= 0) close(ours);
    if (theirs >= 0) close(theirs);
    return *fd >= 0;
}

bool ports_check_reach(const Process *process, Error *error) {
    int fd;
    if (!socket_beside(process, AF_INET, &fd, error)) return false;
    close(fd);
    return true;
}

bool port_connect(const Wait *wait, const Port *port, int *fd, Error *error) {
    if (!socket_beside(wait->process, port->address.any.sa_family, fd, error)) return false;
    int cause = connect(*fd, &port->address.any, sizeof port->address) == 0 ? 0 : errno;
    socklen_t size = sizeof cause;
    bool settled = cause != EINPROGRESS || wait_until_ready(wait, *fd, POLLOUT, error);
    if (settled && cause == EINPROGRESS) getsockopt(*fd, SOL_SOCKET, SO_ERROR, &cause, &size);
    /* Had the process let the port go meanwhile, another might have answered. */
    if (!cause && !process_holds_socket(wait->process, port->inode)) cause = ECONNREFUSED;
    if (!cause) return true;
    close(*fd);
    *fd = -1;
    return settled &&
           fail(error, "can't connect to its port %u: %s", port->number, strerror(cause));
}
