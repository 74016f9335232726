/* Preloaded into stock PX4 with SIH, this makes its whole run a function of its input.
 *
 *  - Each thread is a fiber of the main one, and runs until it waits. They take turns in a fixed order.
 *  - Time passes only when all of them wait, and not between two commands of the start-up script.
 *  - When all wait and it has sent MAVLink or DDS, PX4 stands still until flightdeck answers.
 *
 * It starts with the control socket on stdin, MAVLink on stdout, and its console on stderr.
 */
#include "common.h"

#include <arpa/inet.h>
#include <semaphore.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/times.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

enum {
    SERIAL = CONTROL + 1,
    MOST_FIBERS = 256,
    MOST_KEYS = 32,
    BUFFER = 1 << 17,
    LOOK_AGAIN = 10000, /* microseconds between two looks at a real file that is waited for */
};
static const int64_t QUIET = 2000000000; /* nanoseconds after which even a silent simulator stops */

/* Clocks. PX4's own is SIH's, which sleeps on this one for as long as each of its steps lasts. */

int gettimeofday(struct timeval *restrict time, UNUSED void *restrict zone) {
    *time = (struct timeval){START + now / SECOND, now % SECOND / 1000};
    return 0;
}

int clock_settime(UNUSED clockid_t clock, UNUSED const struct timespec *time) {
    return 0;
}

/* A steady load of 10%. With none at all, a pre-arm check misses its report. */
clock_t times(struct tms *used) {
    clock_t ticks = 10 + now / (SECOND / 100);
    *used = (struct tms){.tms_utime = ticks / 10};
    return ticks;
}

int fsync(UNUSED int descriptor) {
    return 0;
}

/* Threads. PX4 keeps thread-local data, so each fiber borrows that of a real thread which never runs. */

static struct fiber {
    struct context context;
    stack_t stack;
    bool has_ended, is_detached;
    void *(*body)(void *);
    void *argument, *result, *locals;
    pthread_t id;
    char name[16];
    int64_t wakes_at;
    const void *awaits;
    uint64_t ticket; /* the lowest has waited longest */
} fibers[MOST_FIBERS] = {{.name = "main", .context.has_begun = true}};
static int count = 1, running;

/* On x86-64, the register FS points to them. */
static void use_locals(void *locals) {
    enum { HAS_WRFSBASE = 2, ARCH_SET_FS = 0x1002 };
    static int is_direct = -1;
    if (is_direct < 0) {
        is_direct = getauxval(AT_HWCAP2) & HAS_WRFSBASE;
    }
    if (is_direct) {
        __asm__ volatile("wrfsbase %0" ::"r"(locals) : "memory");
    } else {
        syscall(SYS_arch_prctl, ARCH_SET_FS, locals);
    }
}

static void all_wait(void);

/* The next in the round that is awake. If none is, time passes until one is. */
static int next_to_run(void) {
    int first = running + 1;
    for (;;) {
        for (int turn = first; turn < first + count; turn++) {
            int slot = turn < count ? turn : turn - count;
            if (fibers[slot].wakes_at <= now) {
                return slot;
            }
        }
        all_wait();
        first = 0;
    }
}

/* Gives the others their turns. Returns true once `awaited` is announced, or false at `moment`. */
static bool wait_for(const void *awaited, int64_t moment) {
    static uint64_t tickets;
    struct fiber *self = &fibers[running];
    self->awaits = awaited;
    self->wakes_at = moment;
    self->ticket = ++tickets;
    running = next_to_run();
    if (self != &fibers[running]) {
        use_locals(fibers[running].locals);
        switch_context(&self->context, &fibers[running].context);
    }
    bool was_announced = self->awaits != awaited;
    self->awaits = NULL;
    return was_announced;
}

/* Wakes the fiber that has waited longest for it, and returns whether there was one. */
static bool announce(const void *awaited) {
    struct fiber *first = NULL;
    for (struct fiber *fiber = fibers; fiber < fibers + count; fiber++) {
        if (fiber->awaits == awaited && (!first || fiber->ticket < first->ticket)) {
            first = fiber;
        }
    }
    if (!first) {
        return false;
    }
    first->awaits = NULL;
    first->wakes_at = now;
    return true;
}

/* NULL for an id that no fiber has. */
static struct fiber *fiber_of(pthread_t id) {
    for (struct fiber *fiber = fibers; fiber < fibers + count; fiber++) {
        if (fiber->id == id) {
            return fiber;
        }
    }
    return NULL;
}

int pthread_cancel(pthread_t id) {
    struct fiber *fiber = fiber_of(id);
    if (!fiber) {
        return ESRCH;
    }
    fiber->has_ended = true;
    fiber->awaits = NULL;
    fiber->wakes_at = NEVER;
    announce(fiber);
    return 0;
}

void pthread_exit(void *result) {
    fibers[running].result = result;
    pthread_cancel(fibers[running].id);
    for (;;) {
        wait_for(NULL, NEVER);
    }
}

static void run_fiber(void) {
    for (pthread_key_t key = 0; key < MOST_KEYS; key++) {
        pthread_setspecific(key, NULL); /* left by an earlier fiber in this slot */
    }
    pthread_exit(fibers[running].body(fibers[running].argument));
}

static sem_t lent;

static void *lend_locals(void *fiber) {
    ((struct fiber *)fiber)->locals = __builtin_thread_pointer();
    REAL(sem_post)(&lent);
    for (;;) {
        syscall(SYS_ppoll, NULL, 0, NULL, NULL, 0);
    }
    return NULL;
}

/* Gives a new slot its stack, its id and its thread-local data. */
static bool equip(struct fiber *fiber) {
    fiber->stack = new_stack();
    if (!fiber->stack.ss_sp) {
        return false;
    }
    sigset_t all, usual;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &usual);
    int failure = REAL(pthread_create)(&fiber->id, NULL, lend_locals, fiber);
    sigprocmask(SIG_SETMASK, &usual, NULL);
    while (!failure && REAL(sem_wait)(&lent)) {
        continue; /* it was interrupted by a signal */
    }
    return !failure;
}

int pthread_create(pthread_t *id, UNUSED const pthread_attr_t *attributes, void *(*body)(void *), void *argument) {
    struct fiber *fiber = &fibers[1];
    while (fiber < fibers + count && !(fiber->has_ended && fiber->is_detached)) {
        fiber++;
    }
    if (fiber == fibers + count) {
        if (count == MOST_FIBERS || !equip(fiber)) {
            return EAGAIN;
        }
        count++;
    }
    *fiber = (struct fiber){
        .body = body,
        .argument = argument,
        .name = "unnamed",
        .id = fiber->id,
        .locals = fiber->locals,
        .stack = fiber->stack,
    };
    prepare_context(&fiber->context, fiber->stack, run_fiber);
    *id = fiber->id;
    return 0;
}

int pthread_detach(pthread_t id) {
    struct fiber *fiber = fiber_of(id);
    if (!fiber) {
        return ESRCH;
    }
    fiber->is_detached = true;
    return 0;
}

int pthread_join(pthread_t id, void **result) {
    struct fiber *fiber = fiber_of(id);
    if (!fiber || fiber == fibers) {
        return ESRCH;
    }
    while (!fiber->has_ended) {
        wait_for(fiber, NEVER);
    }
    if (result) {
        *result = fiber->result;
    }
    return pthread_detach(id);
}

int pthread_setschedparam(UNUSED pthread_t id, UNUSED int policy, UNUSED const struct sched_param *priority) {
    return 0;
}

int pthread_setname_np(pthread_t id, const char *name) {
    struct fiber *fiber = fiber_of(id);
    if (!fiber) {
        return ESRCH;
    }
    snprintf(fiber->name, sizeof fiber->name, "%s", name);
    return 0;
}

int pthread_getname_np(pthread_t id, char *name, size_t size) {
    struct fiber *fiber = fiber_of(id);
    if (!fiber) {
        return ESRCH;
    }
    snprintf(name, size, "%s", fiber->name);
    return 0;
}

/* Even the shortest sleep lets time pass, or a loop of them would hold the clock for ever. */
static void sleep_until(int64_t moment) {
    wait_for(NULL, moment > now ? moment : now + 1);
}

int usleep(useconds_t microseconds) {
    sleep_until(now + microseconds * 1000LL);
    return 0;
}

int pthread_mutex_trylock(pthread_mutex_t *mutex) {
    bool is_recursive = (mutex->__data.__kind & 3) == PTHREAD_MUTEX_RECURSIVE;
    if (mutex->__data.__count && !(is_recursive && mutex->__data.__owner == running)) {
        return EBUSY;
    }
    mutex->__data.__owner = running;
    mutex->__data.__count++;
    return 0;
}

int pthread_mutex_lock(pthread_mutex_t *mutex) {
    while (pthread_mutex_trylock(mutex)) {
        mutex->__data.__nusers++;
        wait_for(mutex, NEVER);
        mutex->__data.__nusers--;
    }
    return 0;
}

int pthread_mutex_unlock(pthread_mutex_t *mutex) {
    if (mutex->__data.__count == 0) {
        return 0;
    }
    mutex->__data.__count--;
    if (mutex->__data.__count == 0 && mutex->__data.__nusers) {
        announce(mutex);
    }
    return 0;
}

int pthread_cond_signal(pthread_cond_t *condition) {
    announce(condition);
    return 0;
}

int pthread_cond_broadcast(pthread_cond_t *condition) {
    while (announce(condition)) {
        continue;
    }
    return 0;
}

static int await_signal(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t deadline) {
    pthread_mutex_unlock(mutex);
    bool was_signalled = wait_for(condition, deadline);
    pthread_mutex_lock(mutex);
    return was_signalled ? 0 : ETIMEDOUT;
}

int sem_post(sem_t *semaphore) {
    announce(semaphore);
    return REAL(sem_post)(semaphore);
}

static int await_post(sem_t *semaphore, int64_t deadline) {
    while (sem_trywait(semaphore)) {
        if (!wait_for(semaphore, deadline)) {
            errno = ETIMEDOUT;
            return -1;
        }
    }
    return 0;
}

int sem_wait(sem_t *semaphore) {
    return await_post(semaphore, NEVER);
}

int sem_timedwait(sem_t *restrict semaphore, const struct timespec *restrict until) {
    return await_post(semaphore, moment_of(until));
}

/* MAVLink. PX4 believes in its UDP socket, but reads and writes these, which are exchanged at the stops. */

static struct buffer {
    char data[BUFFER];
    size_t size;
} input, output;
static int mavlink = -1;  /* the first internet socket that PX4 binds */
static int commands = -1; /* the first local one, on which it hears the start-up script */

int bind(int descriptor, __CONST_SOCKADDR_ARG address, socklen_t size) {
    int family = address.__sockaddr__->sa_family;
    if (family == AF_INET && mavlink < 0) {
        mavlink = descriptor;
        return 0;
    }
    if (family == AF_UNIX && commands < 0) {
        commands = descriptor;
    }
    return syscall(SYS_bind, descriptor, address.__sockaddr__, size);
}

static bool is_stop_due;

static bool has_a_cue(const void *data, size_t size) {
    for (int cue = 0; cue < cue_count; cue++) {
        if (memmem(data, size, cues[cue], CUE_SIZE)) {
            return true;
        }
    }
    return false;
}

ssize_t sendto(int descriptor, const void *data, size_t size, int flags, __CONST_SOCKADDR_ARG to, socklen_t length) {
    if (descriptor != mavlink) {
        return syscall(SYS_sendto, descriptor, data, size, flags, to.__sockaddr__, length);
    }
    if (output.size + size > BUFFER) {
        errno = ENOBUFS;
        return -1;
    }
    memcpy(output.data + output.size, data, size);
    output.size += size;
    is_stop_due |= !cue_count || has_a_cue(data, size) || output.size > BUFFER / 4;
    return size;
}

ssize_t recvfrom(int descriptor, void *restrict data, size_t size, int flags, __SOCKADDR_ARG from,
                 socklen_t *restrict length) {
    if (descriptor != mavlink) {
        return syscall(SYS_recvfrom, descriptor, data, size, flags, from.__sockaddr__, length);
    }
    if (size > input.size) {
        size = input.size;
    }
    memcpy(data, input.data, size);
    input.size -= size;
    memmove(input.data, input.data + size, input.size);
    if (from.__sockaddr__) {
        *from.__sockaddr_in__ = (struct sockaddr_in){AF_INET, htons(14550), {htonl(INADDR_LOOPBACK)}, {0}};
    }
    return size;
}

/* DDS. Its client keeps a real socket, whose other end flightdeck reads and writes at the stops. */

static const int64_t GATHERING = 8000000; /* nanoseconds for which what it sends may wait, unless it does itself */
static int agent = -1;
static int64_t agent_due = INT64_MAX;

int connect(int descriptor, __CONST_SOCKADDR_ARG address, socklen_t size) {
    if (address.__sockaddr__->sa_family == AF_INET) {
        agent = descriptor;
    }
    return syscall(SYS_connect, descriptor, address.__sockaddr__, size);
}

ssize_t send(int descriptor, const void *data, size_t size, int flags) {
    if (descriptor == agent && agent_due == NEVER) {
        agent_due = now + GATHERING;
    }
    return syscall(SYS_sendto, descriptor, data, size, flags, NULL, 0);
}

static int poll_really(struct pollfd *files, nfds_t size, bool waits) {
    return syscall(SYS_ppoll, files, size, waits ? NULL : &(struct timespec){0}, NULL, 0);
}

static void take_serial(int serial) {
    dup3(serial, SERIAL, O_CLOEXEC);
    dup2(STDERR_FILENO, STDOUT_FILENO);
}

/* Its destructors would wait for threads that get no more turns. */
static void quit(void) {
    void (*write_counts)(void) = dlsym(RTLD_DEFAULT, "__gcov_dump");
    if (write_counts) {
        write_counts();
    }
    fflush(NULL);
    _exit(0);
}

static void exchange(bool is_only_wanted) {
    if (output.size) {
        send(SERIAL, output.data, output.size, MSG_NOSIGNAL);
    }
    output.size = 0;
    is_stop_due = false;
    agent_due = is_only_wanted ? agent_due : NEVER;
    bool has_input = stand_still(is_only_wanted);
    if (agent >= 0 && poll_really(&(struct pollfd){agent, POLLIN, 0}, 1, false)) {
        announce(&agent);
    }
    if (!has_input) {
        return;
    }
    ssize_t size = recv(SERIAL, input.data + input.size, BUFFER - input.size, MSG_DONTWAIT);
    if (size > 0) {
        input.size += size;
        announce(&input);
    }
}

/* The start-up script. Its commands come over a socket, one at a time, and between them the clock stands. */

static int script = -1; /* a pipe that closes when it ends */
static bool is_admitted, is_serving, in_shell;

int system(const char *command) {
    char line[2 * PATH_MAX];
    snprintf(line, sizeof line, "FLIGHTDECK_SHELL=1 LD_PRELOAD=%s %s", preload, command);
    int ends[2];
    if (pipe(ends)) {
        return -1;
    }
    pid_t shell;
    int failure = posix_spawn(&shell, "/bin/sh", NULL, NULL, (char *[]){"sh", "-c", line, NULL}, environ);
    close(ends[1]);
    script = ends[0];
    int status = -1;
    if (!failure) {
        wait_for(&script, NEVER);
        waitpid(shell, &status, 0);
    }
    close(script);
    script = -1;
    syscall(SYS_shutdown, commands, SHUT_RDWR); /* or a later command would wait for ever */
    return status;
}

pid_t fork(void) {
    if (!in_shell) {
        /* The C library would hand the data of the lending threads, which a fork lacks, to new ones. */
        return syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    }
    pid_t child = REAL(fork)();
    siginfo_t end;
    /* The shell waits for each child, as `ekf2 start &` would race with the next command. */
    while (child > 0 && waitid(P_PID, child, &end, WEXITED | WNOWAIT) && errno == EINTR) {
        continue;
    }
    return child;
}

/* So PX4 ends its answer to a command. */
int shutdown(int descriptor, int how) {
    is_serving = false;
    announce(&commands);
    return syscall(SYS_shutdown, descriptor, how);
}

/* The first file is the socket of commands, and the others are its connections. */
static int poll_commands(struct pollfd *files, nfds_t size) {
    for (;;) {
        int ready = is_admitted + poll_really(files + 1, size - 1, false);
        files->revents = is_admitted ? POLLIN : 0;
        is_admitted = false;
        if (ready) {
            return ready;
        }
        wait_for(&commands, NEVER);
    }
}

/* By another name, as some headers declare that poll never reads its files. */
int poll_in_turn(struct pollfd *files, nfds_t size, int milliseconds) __asm__("poll");

int poll_in_turn(struct pollfd *files, nfds_t size, int milliseconds) {
    int64_t deadline = milliseconds < 0 ? NEVER : now + milliseconds * (SECOND / 1000);
    if (size && files->fd == mavlink) {
        if (!input.size) {
            wait_for(&input, deadline);
        }
        files->revents = input.size ? POLLIN : 0;
        return input.size != 0;
    }
    if (size && files->fd == commands) {
        return poll_commands(files, size);
    }
    for (;;) {
        int ready = poll_really(files, size, false);
        if (ready || now >= deadline) {
            return ready;
        }
        if (size && files->fd == agent) {
            agent_due = agent_due == NEVER ? NEVER : now;
            wait_for(&agent, deadline);
        } else {
            usleep(LOOK_AGAIN);
        }
    }
}

/* What a build with _FORTIFY_SOURCE calls in its place. */
int __poll_chk(struct pollfd *files, nfds_t size, int milliseconds, UNUSED size_t room) {
    return poll_in_turn(files, size, milliseconds);
}

int select(int limit, fd_set *readable, fd_set *writable, fd_set *errors, struct timeval *wait) {
    int64_t deadline = wait ? now + wait->tv_sec * SECOND + wait->tv_usec * 1000 : NEVER;
    fd_set *sets[] = {readable, writable, errors};
    fd_set asked[3];
    for (int index = 0; index < 3; index++) {
        if (sets[index]) {
            asked[index] = *sets[index];
        }
    }
    for (;;) {
        int ready = select_really(limit, readable, writable, errors, &(struct timeval){0});
        if (ready || now >= deadline) {
            return ready;
        }
        usleep(LOOK_AGAIN);
        for (int index = 0; index < 3; index++) {
            if (sets[index]) {
                *sets[index] = asked[index];
            }
        }
    }
}

/* The `pxh>` shell. flightdeck does not record what is typed there, so it is told. */
int getc(FILE *file) {
    if (file != stdin) {
        return fgetc(file);
    }
    unsigned char typed;
    while (!poll_really(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, false) || read(STDIN_FILENO, &typed, 1) != 1) {
        usleep(50000);
    }
    tell('K', "");
    return typed;
}

/* What an unoptimised build calls in its place. */
int getchar(void) {
    return getc(stdin);
}

static void name_stuck_thread(UNUSED int signal) {
    tell('T', fibers[running].name);
}

/* Waits until the start-up script sends its next command, or ends. */
static void await_the_script(void) {
    struct pollfd either[] = {{commands, POLLIN, 0}, {script, POLLIN, 0}};
    if (poll_really(either, 2, true) > 0) {
        is_serving = either[0].revents;
        is_admitted = is_serving;
        announce(is_serving ? &commands : &script);
    }
}

/* No fiber can run. Only here does anything come from outside, or time pass. */
static void all_wait(void) {
    static int64_t stopped_at;
    if (script >= 0 && !is_serving) {
        await_the_script();
    } else if (script < 0 && (is_stop_due || now >= agent_due || now >= stopped_at + QUIET)) {
        stopped_at = now;
        exchange(false);
    } else if (script < 0 && now >= stops_at) {
        exchange(true);
    } else {
        now += QUIET;
        for (int slot = 0; slot < count; slot++) {
            if (fibers[slot].wakes_at < now) {
                now = fibers[slot].wakes_at;
            }
        }
    }
}

__attribute__((constructor)) static void begin(UNUSED int word_count, char **words) {
    fix_addresses(words);
    hide_preload();
    in_shell = getenv("FLIGHTDECK_SHELL");
    if (in_shell) {
        return;
    }
    dup3(STDIN_FILENO, CONTROL, O_CLOEXEC);
    dup3(STDOUT_FILENO, SERIAL, O_CLOEXEC);
    dup2(STDERR_FILENO, STDIN_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    fibers[0].locals = __builtin_thread_pointer();
    fibers[0].id = pthread_self();
    sem_init(&lent, 0, 0);
    greet();
}
