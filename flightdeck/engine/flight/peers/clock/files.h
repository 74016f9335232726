/* Sockets, pipes and other files: waiting for them, and telling the keeper which ports are used. */
#pragma once
#include "turns.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <sys/un.h>

enum { MOST_FILES = 1024, MEMORY_DEVICES = 1, RANDOM = 8, URANDOM = 9 };
enum { LOCK_RETRY = 5000 }; /* microseconds */

static const struct timespec AT_ONCE;
static bool is_random[MOST_FILES];

static void forget_file(int file) {
    if (file >= 0 && file < MOST_FILES) {
        is_random[file] = false;
    }
    for (int index = 0; index < connection_count; index++) {
        if (connections[index] == file) {
            connections[index] = connections[--connection_count];
        }
    }
}

/* Waiting for several. */

struct watched {
    struct pollfd *files;
    nfds_t count;
};

static int glance(struct watched *watched) {
    return REAL(syscall)(SYS_ppoll, watched->files, watched->count, &(struct timespec){0}, NULL, 0);
}

static bool is_any_ready(void *watched) {
    return glance(watched) != 0;
}

/* As `poll` does it. */
static int await_files(struct watched watched, struct wait wait) {
    wait.is_over = watched.count ? is_any_ready : NULL;
    wait.argument = &watched;
    for (;;) {
        int ready = glance(&watched);
        if (ready) {
            look(CLOCK_LOOK); /* a file that is always ready must not stop the clock */
            return ready;
        }
        enum outcome outcome = wait_for(wait);
        if (outcome != WOKEN) {
            return outcome == TIMED_OUT ? 0 : interruption();
        }
    }
}

static int64_t after_milliseconds(int length) {
    attach();
    return length < 0 ? NEVER : world->now + length * (SECOND / 1000);
}

/* By other names, as the headers declare that these never read their files. */
int poll_in_turn(struct pollfd *files, nfds_t count, int patience) __asm__("poll");
int ppoll_in_turn(struct pollfd *files, nfds_t count, const struct timespec *patience, const sigset_t *mask) __asm__("ppoll");

int poll_in_turn(struct pollfd *files, nfds_t count, int patience) {
    return await_files((struct watched){files, count}, (struct wait){.deadline = after_milliseconds(patience)});
}

int ppoll_in_turn(struct pollfd *files, nfds_t count, const struct timespec *patience, const sigset_t *mask) {
    return await_files((struct watched){files, count}, (struct wait){.deadline = after(patience), .mask = mask});
}

int pselect(int limit, fd_set *input, fd_set *output, fd_set *errors, const struct timespec *patience,
            const sigset_t *mask) {
    struct pollfd files[FD_SETSIZE];
    nfds_t count = 0;
    for (int file = 0; file < limit && file < FD_SETSIZE; file++) {
        short events = (input && FD_ISSET(file, input) ? POLLIN : 0) | (output && FD_ISSET(file, output) ? POLLOUT : 0) |
                       (errors && FD_ISSET(file, errors) ? POLLPRI : 0);
        if (events) {
            files[count++] = (struct pollfd){file, events, 0};
        }
    }
    if (ppoll_in_turn(files, count, patience, mask) < 0) {
        return -1;
    }
    return REAL(pselect)(limit, input, output, errors, &AT_ONCE, NULL);
}

int select(int limit, fd_set *input, fd_set *output, fd_set *errors, struct timeval *patience) {
    if (!patience) {
        return pselect(limit, input, output, errors, NULL, NULL);
    }
    struct timespec length;
    TIMEVAL_TO_TIMESPEC(patience, &length);
    int64_t deadline = after(&length);
    int ready = pselect(limit, input, output, errors, &length, NULL);
    length = timespec_of(deadline > world->now ? deadline - world->now : 0);
    TIMESPEC_TO_TIMEVAL(patience, &length);
    return ready;
}

static int await_events(int file, struct epoll_event *events, int most, struct wait wait) {
    for (;;) {
        int ready = await_files((struct watched){&(struct pollfd){file, POLLIN, 0}, 1}, wait);
        if (ready <= 0 || (ready = REAL(epoll_wait)(file, events, most, 0))) {
            return ready;
        }
    }
}

int epoll_pwait(int file, struct epoll_event *events, int most, int patience, const sigset_t *mask) {
    return await_events(file, events, most, (struct wait){.deadline = after_milliseconds(patience), .mask = mask});
}

int epoll_pwait2(int file, struct epoll_event *events, int most, const struct timespec *patience, const sigset_t *mask) {
    return await_events(file, events, most, (struct wait){.deadline = after(patience), .mask = mask});
}

int epoll_wait(int file, struct epoll_event *events, int most, int patience) {
    return epoll_pwait(file, events, most, patience, NULL);
}

/* Reading and writing. */

static bool is_blocking(int file, int flags) {
    return !(flags & MSG_DONTWAIT || fcntl(file, F_GETFL) & O_NONBLOCK);
}

/* Returns whether the call can now be made without blocking. If not, errno is what it would have set. */
static bool await_file(int file, short event, int flags) {
    struct watched watched = {&(struct pollfd){file, event, 0}, 1};
    if (file < 0 || glance(&watched)) {
        return true;
    }
    if (!is_blocking(file, flags)) {
        look(EMPTY_LOOK);
        return true;
    }
    struct timeval limit = {0};
    getsockopt(file, SOL_SOCKET, event == POLLIN ? SO_RCVTIMEO : SO_SNDTIMEO, &limit, &(socklen_t){sizeof limit});
    struct timespec patience;
    TIMEVAL_TO_TIMESPEC(&limit, &patience);
    int ready = await_files(watched, (struct wait){.deadline = after(timerisset(&limit) ? &patience : NULL), .restarts = true});
    if (!ready) {
        errno = EAGAIN;
    }
    return ready > 0;
}

ssize_t read(int file, void *data, size_t size) {
    if (file >= 0 && file < MOST_FILES && is_random[file]) {
        return getrandom(data, size, 0);
    }
    return !size || await_file(file, POLLIN, 0) ? REAL(read)(file, data, size) : -1;
}

ssize_t readv(int file, const struct iovec *parts, int count) {
    return await_file(file, POLLIN, 0) ? REAL(readv)(file, parts, count) : -1;
}

ssize_t recvmsg(int file, struct msghdr *message, int flags) {
    return flags & MSG_ERRQUEUE || await_file(file, POLLIN, flags) ? REAL(recvmsg)(file, message, flags) : -1;
}

static bool is_stream(int file) {
    int type = 0;
    getsockopt(file, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
    return type == SOCK_STREAM;
}

/* A read of such a UDP socket tells so only if it may block. */
static bool is_shut_down(int file) {
    struct pollfd watched = {file, POLLRDHUP, 0};
    return glance(&(struct watched){&watched, 1}) && watched.revents & POLLRDHUP;
}

ssize_t recvfrom(int file, void *restrict data, size_t size, int flags, __SOCKADDR_ARG from, socklen_t *restrict length) {
    bool wants_all = flags & MSG_WAITALL && !(flags & MSG_PEEK) && is_stream(file);
    size_t done = 0;
    for (;;) {
        ssize_t got = REAL(recvfrom)(file, (char *)data + done, size - done, flags | MSG_DONTWAIT, from, length);
        if (got < 0 && errno == EAGAIN && !is_blocking(file, flags)) {
            look(EMPTY_LOOK);
        } else if (got < 0 && errno == EAGAIN && is_shut_down(file)) {
            got = 0;
        } else if (got < 0 && errno == EAGAIN && await_file(file, POLLIN, flags)) {
            continue;
        }
        done += got > 0 ? got : 0;
        if (got <= 0 || !wants_all || done == size) {
            return done ? (ssize_t)done : got;
        }
    }
}

ssize_t recv(int file, void *data, size_t size, int flags) {
    return recvfrom(file, data, size, flags, (struct sockaddr *)NULL, NULL);
}

static void note_datagram(int file, const struct sockaddr *to);

ssize_t sendto(int file, const void *data, size_t size, int flags, __CONST_SOCKADDR_ARG to, socklen_t length) {
    note_datagram(file, to.__sockaddr__);
    look(CLOCK_LOOK); /* a program that only sends must not stop the clock */
    size_t done = 0;
    for (;;) {
        ssize_t sent = REAL(sendto)(file, (char *)data + done, size - done, flags | MSG_DONTWAIT, to, length);
        done += sent > 0 ? sent : 0;
        bool is_full = sent < 0 ? errno == EAGAIN : done < size;
        if (!is_full || !await_file(file, POLLOUT, flags) || !is_blocking(file, flags)) {
            return done ? (ssize_t)done : sent;
        }
    }
}

ssize_t send(int file, const void *data, size_t size, int flags) {
    return sendto(file, data, size, flags, (struct sockaddr *)NULL, 0);
}

ssize_t sendmsg(int file, const struct msghdr *message, int flags) {
    note_datagram(file, message->msg_name);
    return await_file(file, POLLOUT, flags) ? REAL(sendmsg)(file, message, flags) : -1;
}

/* A pipe is written in parts that cannot block. That to flightdeck may, as flightdeck then reads it. */
ssize_t write(int file, const void *data, size_t size) {
    attach();
    struct stat about;
    if (fstat(file, &about)) {
        return -1;
    }
    if (S_ISSOCK(about.st_mode)) {
        return send(file, data, size, 0);
    }
    if (!S_ISFIFO(about.st_mode) || about.st_ino == world->outputs[program] || !is_blocking(file, 0)) {
        return REAL(write)(file, data, size);
    }
    size_t done = 0;
    do {
        size_t part = size - done < PIPE_BUF ? size - done : PIPE_BUF;
        ssize_t written = await_file(file, POLLOUT, 0) ? REAL(write)(file, (char *)data + done, part) : -1;
        if (written < 0) {
            return done ? (ssize_t)done : -1;
        }
        done += written;
    } while (done < size);
    return done;
}

int flock(int file, int operation) {
    int failure;
    while ((failure = REAL(flock)(file, operation | LOCK_NB)) && errno == EWOULDBLOCK && !(operation & LOCK_NB)) {
        if (usleep(LOCK_RETRY)) {
            return -1;
        }
    }
    return failure;
}

/* What a build with _FORTIFY_SOURCE calls in their place. */

int __poll_chk(struct pollfd *files, nfds_t count, int patience, UNUSED size_t room) {
    return poll_in_turn(files, count, patience);
}

ssize_t __read_chk(int file, void *data, size_t size, UNUSED size_t room) {
    return read(file, data, size);
}

ssize_t __recv_chk(int file, void *data, size_t size, UNUSED size_t room, int flags) {
    return recv(file, data, size, flags);
}

ssize_t __recvfrom_chk(int file, void *data, size_t size, UNUSED size_t room, int flags, struct sockaddr *from,
                       socklen_t *length) {
    return recvfrom(file, data, size, flags, from, length);
}

/* Ports. */

static int port_of(const struct sockaddr *address) {
    bool has_port = address && (address->sa_family == AF_INET || address->sa_family == AF_INET6);
    return has_port ? ntohs(((const struct sockaddr_in *)address)->sin_port) : 0;
}

static void note_port(int file, const struct sockaddr *address, bool is_call) {
    if (port_of(address)) {
        enter();
        world->port_use = (struct port_use){program, port_of(address), is_stream(file), is_call};
        pass_to(KEEPER);
        leave();
    }
}

static void note_datagram(int file, const struct sockaddr *to) {
    static bool is_known[1 << 16];
    if (!is_known[port_of(to)]) {
        is_known[port_of(to)] = true;
        note_port(file, to, true);
    }
}

/* Takes from TCP all that goes by wall time: the gathering of small writes, and pacing. */
static void note_connection(int file) {
    int usual_error = errno;
    bool is_tcp = !setsockopt(file, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (is_tcp && connection_count < MOST_CONNECTIONS) {
        setsockopt(file, IPPROTO_TCP, TCP_CONGESTION, "reno", strlen("reno"));
        forget_file(file);
        connections[connection_count++] = file;
    }
    errno = usual_error;
}

static bool is_in_the_flight(pid_t other) {
    for (int slot = 0; slot < world->count; slot++) {
        if (world->threads[slot].state != FREE && world->threads[slot].process == other) {
            return true;
        }
    }
    return false;
}

int bind(int file, __CONST_SOCKADDR_ARG address, socklen_t length) {
    note_port(file, address.__sockaddr__, false);
    return REAL(bind)(file, address, length);
}

int connect(int file, __CONST_SOCKADDR_ARG address, socklen_t length) {
    attach();
    note_port(file, address.__sockaddr__, true);
    note_connection(file);
    int failure = REAL(connect)(file, address, length);
    struct ucred peer;
    if (!failure && address.__sockaddr__->sa_family == AF_UNIX &&
        !getsockopt(file, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) && !is_in_the_flight(peer.pid)) {
        const char *path = address.__sockaddr_un__->sun_path;
        char name[sizeof(struct sockaddr_un)];
        snprintf(name, sizeof name, "%c%.*s", path[0] ?: '@', (int)(length - sizeof(sa_family_t) - 1), path + 1);
        note_stray(name);
    }
    return failure;
}

int accept4(int file, __SOCKADDR_ARG address, socklen_t *restrict length, int flags) {
    int accepted = await_file(file, POLLIN, 0) ? REAL(accept4)(file, address, length, flags) : -1;
    if (accepted >= 0) {
        note_connection(accepted);
    }
    return accepted;
}

int accept(int file, __SOCKADDR_ARG address, socklen_t *restrict length) {
    return accept4(file, address, length, 0);
}

/* Opening. Random numbers come from the seed. A device or a named pipe leads out of the flight. */

static int open_at(int folder, const char *path, int flags, va_list rest) {
    mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
    attach();
    int file = REAL(syscall)(SYS_openat, folder, path, flags, mode);
    struct stat about;
    if (file < 0 || fstat(file, &about)) {
        return file;
    }
    bool is_device = S_ISCHR(about.st_mode);
    bool is_memory = is_device && major(about.st_rdev) == MEMORY_DEVICES;
    if (file < MOST_FILES) {
        is_random[file] = is_memory && (minor(about.st_rdev) == RANDOM || minor(about.st_rdev) == URANDOM);
    }
    if ((flags & O_ACCMODE) != O_WRONLY && !is_memory && (is_device || S_ISFIFO(about.st_mode))) {
        note_stray(path);
    }
    return file;
}

int open(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int file = open_at(AT_FDCWD, path, flags, rest);
    va_end(rest);
    return file;
}

int openat(int folder, const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int file = open_at(folder, path, flags, rest);
    va_end(rest);
    return file;
}

int open64(const char *path, int flags, ...) __attribute__((alias("open")));
int openat64(int folder, const char *path, int flags, ...) __attribute__((alias("openat")));
