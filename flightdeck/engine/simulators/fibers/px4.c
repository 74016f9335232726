/* Preloaded into stock PX4 with SIH, this makes its whole run a function of its input.
 *
 *  - Each thread is a fiber of the main one, and runs until it waits. They take turns in a fixed order.
 *  - Time passes only when all of them wait, and not between two commands of the start-up script.
 *  - When all wait and it has sent MAVLink, PX4 stands still until flightdeck answers.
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
};
static const int64_t QUIET = 2000000000; /* after which even a silent simulator stops */

/* Clocks. PX4's own is SIH's, which sleeps on this one for as long as each of its steps lasts. */

int gettimeofday(struct timeval *restrict time, void *restrict zone) {
    (void)zone;
    *time = (struct timeval){START + now / SECOND, now % SECOND / 1000};
    return 0;
}

int clock_settime(clockid_t clock, const struct timespec *time) { return (void)clock, (void)time, 0; }

/* A steady load of 10%. With none at all, a pre-arm check misses its report. */
clock_t times(struct tms *used) {
    clock_t ticks = 10 + now / (SECOND / 100);
    *used = (struct tms){.tms_utime = ticks / 10};
    return ticks;
}

int fsync(int descriptor) { return (void)descriptor, 0; }

/* Threads. PX4 keeps thread-local data, so each fiber borrows that of a real thread which never runs. */

static struct fiber {
    ucontext_t context; /* only starts it */
    jmp_buf place;
    bool begun, ended, detached;
    void *(*body)(void *), *argument, *result, *locals;
    pthread_t id;
    char name[16];
    int64_t wakes_at;
    const void *awaits;
    uint64_t ticket; /* the lowest has waited longest */
} fibers[MOST_FIBERS] = {{.name = "main", .begun = true}};
static int count = 1, running;

/* On x86-64, the register FS points to them. */
static void use_locals(void *locals) {
    enum { HAS_WRFSBASE = 2, ARCH_SET_FS = 0x1002 };
    static int is_direct = -1;
    if (is_direct < 0) is_direct = getauxval(AT_HWCAP2) & HAS_WRFSBASE;
    if (is_direct) __asm__ volatile("wrfsbase %0" ::"r"(locals) : "memory");
    else syscall(SYS_arch_prctl, ARCH_SET_FS, locals);
}

static void all_wait(void);

static int next_to_run(void) {
    for (int first = running + 1;; all_wait(), first = 0)
        for (int each = first; each < first + count; each++) {
            int slot = each < count ? each : each - count;
            if (fibers[slot].wakes_at <= now) return slot;
        }
}

static void switch_to(int next) {
    if (next == running || _setjmp(fibers[running].place)) return;
    struct fiber *fiber = &fibers[running = next];
    use_locals(fiber->locals);
    if (fiber->begun) _longjmp(fiber->place, 1);
    fiber->begun = true;
    setcontext(&fiber->context);
}

/* Gives the others their turns, and returns at `moment`, or once `awaited` is announced. */
static void wait_for(const void *awaited, int64_t moment) {
    static uint64_t tickets;
    struct fiber *self = &fibers[running];
    self->awaits = awaited, self->wakes_at = moment, self->ticket = ++tickets;
    switch_to(next_to_run());
    self->awaits = NULL;
}

/* To the fiber that has waited longest, if there is one. */
static bool announce(const void *awaited) {
    struct fiber *first = NULL;
    for (struct fiber *each = fibers; each < fibers + count; each++)
        if (each->awaits == awaited && (!first || each->ticket < first->ticket)) first = each;
    if (first) first->awaits = NULL, first->wakes_at = now;
    return first;
}

static struct fiber *fiber_of(pthread_t id) {
    int slot = count - 1;
    while (slot && fibers[slot].id != id) slot--;
    return &fibers[slot];
}

int pthread_cancel(pthread_t id) {
    struct fiber *fiber = fiber_of(id);
    fiber->ended = true, fiber->awaits = NULL, fiber->wakes_at = NEVER;
    announce(fiber);
    return 0;
}

void pthread_exit(void *result) {
    fibers[running].result = result;
    pthread_cancel(pthread_self());
    for (;;) wait_for(NULL, NEVER);
}

static void run_fiber(void) {
    for (pthread_key_t key = 0; key < MOST_KEYS; key++) pthread_setspecific(key, NULL); /* of an earlier one */
    pthread_exit(fibers[running].body(fibers[running].argument));
}

static sem_t lent;

static void *lend_locals(void *fiber) {
    ((struct fiber *)fiber)->locals = __builtin_thread_pointer();
    sem_post(&lent);
    for (;;) syscall(SYS_ppoll, NULL, 0, NULL, NULL, 0);
    return NULL;
}

static bool equip(struct fiber *fiber) {
    char *stack = mmap(NULL, STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (stack == MAP_FAILED) return false;
    mprotect(stack, 1, PROT_NONE); /* so that an overflow is a crash */
    fiber->context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK};
    sigset_t all, usual;
    sigfillset(&all), sigprocmask(SIG_SETMASK, &all, &usual);
    int failure = REAL(pthread_create)(&fiber->id, NULL, lend_locals, fiber);
    sigprocmask(SIG_SETMASK, &usual, NULL);
    while (!failure && sem_wait(&lent)) {}
    return !failure;
}

int pthread_create(pthread_t *id, const pthread_attr_t *unused, void *(*body)(void *), void *argument) {
    (void)unused;
    struct fiber *fiber = &fibers[1];
    while (fiber < fibers + count && !(fiber->ended && fiber->detached)) fiber++;
    if (fiber == fibers + count && (count == MOST_FIBERS || !equip(fiber))) return EAGAIN;
    count += fiber == fibers + count;
    *fiber = (struct fiber){.body = body, .argument = argument, .name = "unnamed", .id = *id = fiber->id,
                            .locals = fiber->locals, .context.uc_stack = fiber->context.uc_stack};
    getcontext(&fiber->context);
    makecontext(&fiber_of(*id)->context, run_fiber, 0);
    return 0;
}

int pthread_detach(pthread_t id) { return fiber_of(id)->detached = true, 0; }

int pthread_join(pthread_t id, void **result) {
    struct fiber *fiber = fiber_of(id);
    if (fiber == fibers) return ESRCH;
    while (!fiber->ended) wait_for(fiber, NEVER);
    if (result) *result = fiber->result;
    return pthread_detach(id);
}

int pthread_setschedparam(pthread_t id, int policy, const struct sched_param *priority) {
    return (void)id, (void)policy, (void)priority, 0;
}

int pthread_setname_np(pthread_t id, const char *name) {
    return snprintf(fiber_of(id)->name, sizeof fibers->name, "%s", name), 0;
}

int pthread_getname_np(pthread_t id, char *name, size_t size) {
    return snprintf(name, size, "%s", fiber_of(id)->name), 0;
}

int usleep(useconds_t microseconds) { return wait_for(NULL, now + 1000LL * microseconds + !microseconds), 0; }

unsigned sleep(unsigned seconds) { return wait_for(NULL, now + seconds * SECOND), 0; }

int pthread_mutex_trylock(pthread_mutex_t *mutex) {
    bool is_recursive = (mutex->__data.__kind & 3) == PTHREAD_MUTEX_RECURSIVE;
    if (mutex->__data.__count && !(is_recursive && mutex->__data.__owner == running)) return EBUSY;
    mutex->__data.__owner = running, mutex->__data.__count++;
    return 0;
}

int pthread_mutex_lock(pthread_mutex_t *mutex) {
    while (pthread_mutex_trylock(mutex)) mutex->__data.__nusers++, wait_for(mutex, NEVER), mutex->__data.__nusers--;
    return 0;
}

int pthread_mutex_unlock(pthread_mutex_t *mutex) {
    if (mutex->__data.__count && !--mutex->__data.__count && mutex->__data.__nusers) announce(mutex);
    return 0;
}

int pthread_cond_signal(pthread_cond_t *condition) { return announce(condition), 0; }

int pthread_cond_broadcast(pthread_cond_t *condition) {
    while (announce(condition)) {}
    return 0;
}

/* There is no timed wait, as PX4 builds its own from this one and SIH's clock. */
int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex) {
    pthread_mutex_unlock(mutex);
    wait_for(condition, NEVER);
    return pthread_mutex_lock(mutex);
}

/* MAVLink. PX4 believes in its UDP socket, but reads and writes these, which are exchanged at the stops. */

static struct buffer {
    char data[BUFFER];
    size_t size;
} input, output;
static int mavlink = -1, commands = -1;

int bind(int descriptor, __CONST_SOCKADDR_ARG address, socklen_t size) {
    int family = address.__sockaddr__->sa_family;
    if (family == AF_INET && mavlink < 0) return mavlink = descriptor, 0;
    if (family == AF_UNIX && commands < 0) commands = descriptor;
    return syscall(SYS_bind, descriptor, address.__sockaddr__, size);
}

ssize_t sendto(int descriptor, const void *data, size_t size, int flags, __CONST_SOCKADDR_ARG to, socklen_t length) {
    if (descriptor != mavlink) return syscall(SYS_sendto, descriptor, data, size, flags, to.__sockaddr__, length);
    if (output.size + size > BUFFER) return errno = ENOBUFS, -1;
    memcpy(output.data + output.size, data, size), output.size += size;
    return size;
}

ssize_t recvfrom(int descriptor, void *restrict data, size_t size, int flags, __SOCKADDR_ARG from, socklen_t *restrict length) {
    if (descriptor != mavlink) return syscall(SYS_recvfrom, descriptor, data, size, flags, from.__sockaddr__, length);
    if (size > input.size) size = input.size;
    memcpy(data, input.data, size), memmove(input.data, input.data + size, input.size -= size);
    if (from.__sockaddr__) *from.__sockaddr_in__ = (struct sockaddr_in){AF_INET, htons(14550), {htonl(INADDR_LOOPBACK)}, {0}};
    return size;
}

static void take_serial(int serial) { dup3(serial, SERIAL, O_CLOEXEC), dup2(2, 1); }

/* Its destructors would wait for threads that get no more turns. */
static void quit(void) { fflush(NULL), _exit(0); }

static void exchange(void) {
    send(SERIAL, output.data, output.size, MSG_NOSIGNAL), output.size = 0;
    if (!stand_still()) return;
    ssize_t size = recv(SERIAL, input.data + input.size, BUFFER - input.size, MSG_DONTWAIT);
    if (size > 0) input.size += size, announce(&input);
}

/* The start-up script. Its commands come over a socket, one at a time, and between them the clock stands. */

static int script = -1; /* a pipe that closes when it ends */
static bool is_admitted, is_serving, in_shell;

int system(const char *command) {
    char line[2 * PATH_MAX];
    snprintf(line, sizeof line, "FLIGHTDECK_SHELL=1 LD_PRELOAD=%s %s", preload, command);
    int ends[2], status = -1;
    pid_t shell;
    if (pipe(ends)) return -1;
    bool has_begun = !posix_spawn(&shell, "/bin/sh", NULL, NULL, (char *[]){"sh", "-c", line, NULL}, environ);
    close(ends[1]), script = ends[0];
    if (has_begun) wait_for(&script, NEVER), waitpid(shell, &status, 0);
    close(ends[0]), script = -1;
    syscall(SYS_shutdown, commands, SHUT_RDWR); /* or a later command would wait for ever */
    return status;
}

pid_t fork(void) {
    /* The C library would hand the data of the lending threads, which a fork lacks, to new ones. */
    if (!in_shell) return syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    pid_t child = REAL(fork)();
    siginfo_t end;
    /* `ekf2 start &` would race with the next command. */
    while (child > 0 && waitid(P_PID, child, &end, WEXITED | WNOWAIT) && errno == EINTR) {}
    return child;
}

static int poll_really(struct pollfd *files, nfds_t size, bool waits) {
    return syscall(SYS_ppoll, files, size, waits ? NULL : &(struct timespec){0}, NULL, 0);
}

/* So PX4 ends its answer to a command. */
int shutdown(int descriptor, int how) {
    is_serving = false, announce(&commands);
    return syscall(SYS_shutdown, descriptor, how);
}

/* By another name, as some headers declare that poll never reads its files. */
int poll_in_turn(struct pollfd *files, nfds_t size, int milliseconds) __asm__("poll");

int poll_in_turn(struct pollfd *files, nfds_t size, int milliseconds) {
    int64_t deadline = milliseconds < 0 ? NEVER : now + milliseconds * (SECOND / 1000);
    if (size && files->fd == mavlink) {
        if (!input.size) wait_for(&input, deadline);
        return (files->revents = input.size ? POLLIN : 0) != 0;
    }
    for (int ready;;) {
        if (size && files->fd == commands) {
            ready = is_admitted + poll_really(files + 1, size - 1, false);
            files->revents = is_admitted ? POLLIN : 0, is_admitted = false;
            if (ready) return ready;
            wait_for(&commands, NEVER);
        } else {
            if ((ready = poll_really(files, size, false)) || now >= deadline) return ready;
            usleep(10000);
        }
    }
}

/* The `pxh>` shell. flightdeck does not record what is typed there, so it is told. */
int getc(FILE *file) {
    if (file != stdin) return fgetc(file);
    unsigned char typed;
    while (!poll_really(&(struct pollfd){0, POLLIN, 0}, 1, false) || read(0, &typed, 1) != 1) usleep(50000);
    tell('K', "");
    return typed;
}

static void name_stuck_thread(int number) { (void)number, tell('T', fibers[running].name); }

/* No fiber can run. Only here does anything come from outside, or time pass. */
static void all_wait(void) {
    static int64_t stopped_at;
    if (script >= 0 && !is_serving) {
        struct pollfd either[] = {{commands, POLLIN, 0}, {script, POLLIN, 0}};
        if (poll_really(either, 2, true) <= 0) return;
        is_admitted = is_serving = either->revents;
        announce(is_serving ? &commands : &script);
    } else if (script < 0 && (output.size || now >= stopped_at + QUIET)) {
        stopped_at = now, exchange();
    } else {
        now += QUIET;
        for (int each = 0; each < count; each++)
            if (fibers[each].wakes_at < now) now = fibers[each].wakes_at;
    }
}

__attribute__((constructor)) static void begin(int unused, char **words) {
    (void)unused;
    fix_addresses(words);
    if ((in_shell = getenv("FLIGHTDECK_SHELL"))) return;
    dup3(0, CONTROL, O_CLOEXEC), dup3(1, SERIAL, O_CLOEXEC), dup2(2, 0), dup2(2, 1);
    fibers->locals = __builtin_thread_pointer(), fibers->id = pthread_self();
    sem_init(&lent, 0, 0);
    greet();
}
