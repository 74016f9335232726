/* A thread's side of the baton: joining the shared memory, the clocks, and the one way to wait. */
#pragma once
#include "baton.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/times.h>

#define UNUSED __attribute__((unused))
#define PER_THREAD static __thread __attribute__((tls_model("initial-exec")))

/* The C library's own functions. All are looked up at the first use of one, as a later look
 * would wait for the loader's lock, which a thread that has passed the baton on may hold. */
struct real {
    const char *name;
    void *found;
};
extern struct real __start_reals[] __attribute__((visibility("hidden"))), __stop_reals[] __attribute__((visibility("hidden")));

static void find_reals(void) {
    for (struct real *real = __start_reals; real < __stop_reals; real++) {
        real->found = dlsym(RTLD_NEXT, real->name);
    }
}

#define REAL(function) ({                                                                 \
    static volatile struct real real __attribute__((section("reals"))) = {#function, NULL}; \
    if (!real.found) {                                                                    \
        find_reals();                                                                     \
    }                                                                                     \
    (__typeof__(&function))real.found;                                                    \
})

enum {
    UPTIME = 1000, /* seconds that the monotonic clock shows at the vehicle's boot */
    MOST_CONNECTIONS = 64,
    /* A thread that polls and never sleeps would stop the clock. So its looks are charged, in microseconds, */
    CLOCK_LOOK = 1,
    EMPTY_LOOK = 100,
    FREE_LOOKS = 20000, /* once it has had this much of them since time last passed for it, */
    LOOKS_A_NAP = 1000, /* by a nap for each millisecond. */
};

static struct world *world;
static pid_t *process; /* in a page that a fork finds empty */
static int program;
static uint64_t random_state;
static char shared_variable[PATH_MAX], preload_variable[PATH_MAX];
static int connections[MOST_CONNECTIONS], connection_count; /* its TCP sockets */
PER_THREAD struct thread *self;
PER_THREAD int looks;

static void forget_timers(void);

static long futex(_Atomic uint32_t *word, int operation, uint32_t value, const struct timespec *patience) {
    return REAL(syscall)(SYS_futex, word, operation, value, patience, NULL, 0);
}

static int fail(int error) {
    errno = error;
    return -1;
}

static void give_up(const char *why) {
    dprintf(STDERR_FILENO, "flightdeck: %s. Use `clock: wall` for this program.\n", why);
    _exit(126);
}

/* From here on the flight goes at real time, and does not repeat. */
static void note_stray(const char *what) {
    if (!world->stray[0]) {
        world->stray_program = program;
        snprintf(world->stray, sizeof world->stray, "%s", what);
    }
}

/* Taking turns. Between `enter` and `leave` a thread has the baton, and nobody can take it away. */

static int own_slot(void) {
    return self - world->threads;
}

static void await_call(void) {
    while (!atomic_exchange(&self->is_called, false)) {
        futex(&self->is_called, FUTEX_WAIT, false, NULL);
    }
}

/* TCP holds data back until the earlier is acknowledged, which left alone takes wall time. */
static void acknowledge_connections(void) {
    for (int index = 0; index < connection_count; index++) {
        setsockopt(connections[index], IPPROTO_TCP, TCP_QUICKACK, &(int){1}, sizeof(int));
    }
}

static void leave(void) {
    world->grip = own_slot();
}

static struct thread *reserve_own(void) {
    struct thread *thread = reserve(world, program, *process);
    if (!thread) {
        give_up("the programs have too many threads");
    }
    return thread;
}

/* For a thread or a process that the C library has made behind our back. It comes when it comes. */
static void join_unannounced(void) {
    self = reserve_own();
    self->process = *process;
    self->id = gettid();
    self->is_new = false;
    note_stray("popen");
    self->state = READY;
    await_call();
}

static void map_world(void) {
    const char *given = getenv("FLIGHTDECK_CLOCK"); /* the program's number, a colon and the path */
    int file = given ? REAL(syscall)(SYS_openat, AT_FDCWD, strchr(given, ':') + 1, O_RDWR) : -1;
    void *mapped = mmap(NULL, sizeof *world, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (mapped == MAP_FAILED) {
        give_up("the vehicle's clock cannot be reached");
    }
    REAL(syscall)(SYS_close, file);
    program = atoi(given);
    Dl_info library;
    dladdr(&world, &library);
    snprintf(shared_variable, PATH_MAX, "FLIGHTDECK_CLOCK=%s", given);
    snprintf(preload_variable, PATH_MAX, "LD_PRELOAD=%s", library.dli_fname);
    process = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(process, 1, MADV_WIPEONFORK);
    world = mapped;
}

/* The slot that its parent made for this process, or that it had before an exec.
 * One without a process is ours only if the parent has yet to enter us, so that is looked at last. */
static struct thread *slot_of_process(void) {
    struct thread *found = NULL, *nameless = NULL, *end = world->threads + world->count;
    for (struct thread *thread = world->threads; thread < end; thread++) {
        if (thread->state != FREE && thread->is_new && !thread->process && thread->parent == getppid()) {
            nameless = thread;
        }
    }
    atomic_thread_fence(memory_order_seq_cst);
    for (struct thread *thread = world->threads; thread < end; thread++) {
        bool is_ours = thread->state != FREE && thread->process == *process;
        if (is_ours && (!found || thread->is_new || thread - world->threads == world->holder)) {
            found = thread;
        }
    }
    return found ?: nameless;
}

static void enter(void);

/* In a new process, waits for its first turn. */
static void attach(void) {
    if (world && *process) {
        return;
    }
    if (!world) {
        map_world();
    }
    *process = getpid();
    forget_timers();
    self = slot_of_process();
    if (!self) {
        join_unannounced();
    } else {
        while (world->grip != own_slot() && self->state != OUTSIDE) {
            futex(&self->is_called, FUTEX_WAIT, false, NULL);
        }
        enter();
        self->is_called = self->is_new = false;
    }
    for (struct thread *thread = world->threads; thread < world->threads + world->count; thread++) {
        if (thread != self && thread->process == *process) {
            thread->state = FREE; /* an exec has ended it */
        }
    }
    self->id = *process;
    self->handle = pthread_self();
    random_state = world->seed + (++world->births << 32);
    leave();
}

static void enter(void) {
    attach();
    if (!self) {
        join_unannounced();
        return;
    }
    int32_t expected = own_slot();
    if (atomic_compare_exchange_strong(&world->grip, &expected, NOBODY)) {
        return;
    }
    while (self->state != OUTSIDE) {
        continue; /* the keeper is just putting it there */
    }
    self->is_new = false;
    self->state = READY;
    await_call();
    world->grip = NOBODY;
}

/* A thread that has passed the baton on for good may still be freeing its memory. */
static pid_t ending_thread;

static void await_ending_thread(void) {
    while (ending_thread && tgkill(*process, ending_thread, 0) == 0) {
        REAL(syscall)(SYS_sched_yield);
    }
    ending_thread = 0;
}

/* Returns when the baton has come back. */
static void pass_to(int next) {
    if (next != own_slot()) {
        hand_to(world, next);
        await_call();
        await_ending_thread();
    }
}

/* Waiting. */

enum outcome { WOKEN, TIMED_OUT, INTERRUPTED };

struct wait {
    int64_t deadline;
    const void *awaited;
    bool (*is_over)(void *);
    void *argument;
    const sigset_t *mask; /* the signals that are blocked meanwhile, if not the usual ones */
    bool restarts;        /* whether a handler with SA_RESTART leaves it waiting */
};

static bool is_interrupted(const sigset_t *blocked, bool restarts, bool *has_signal) {
    sigset_t pending;
    sigpending(&pending);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigismember(&pending, number) == 1 && !sigismember(blocked, number) && !sigaction(number, NULL, &action)) {
            *has_signal = true;
            bool is_handled = action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
            if (is_handled && !(restarts && action.sa_flags & SA_RESTART)) {
                return true;
            }
        }
    }
    return false;
}

/* Signals are blocked meanwhile, so that a handler runs only in its thread's turn. */
static enum outcome give_way(struct wait wait) {
    int usual_error = errno;
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    const sigset_t *blocked = wait.mask ?: &usual;
    bool has_signal = false;
    enum outcome outcome = WOKEN;
    enter();
    self->deadline = wait.deadline;
    self->awaited = wait.awaited;
    self->is_over = wait.is_over;
    self->argument = wait.argument;
    self->ticket = ++world->tickets;
    self->is_signalled = wait.mask != NULL;
    self->tested_at = ++world->changes;
    self->state = WAITING;
    while (self->state == WAITING && outcome == WOKEN && !has_signal) {
        pass_to(next_holder(world, own_slot(), *process));
        self->tested_at = world->changes;
        if (self->state == READY || (wait.is_over && wait.is_over(wait.argument))) {
            break;
        }
        if (self->is_signalled && (is_interrupted(blocked, wait.restarts, &has_signal) || self->is_signalled < 0)) {
            outcome = INTERRUPTED;
        } else if (wait.deadline <= world->now) {
            outcome = TIMED_OUT;
        }
        self->is_signalled = false;
    }
    self->state = READY;
    acknowledge_connections();
    leave();
    if (has_signal) {
        pthread_sigmask(SIG_SETMASK, blocked, NULL);
    }
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    errno = usual_error;
    return outcome;
}

static void look(int cost) {
    attach();
    if (self && (looks += cost) >= FREE_LOOKS + LOOKS_A_NAP) {
        looks = FREE_LOOKS;
        give_way((struct wait){.deadline = world->now + LOOKS_A_NAP * 1000});
    }
}

/* WOKEN may come without cause, so each caller looks again for what it wants. */
static enum outcome wait_for(struct wait wait) {
    attach();
    int64_t began = world->now;
    if (wait.deadline <= began) {
        look(EMPTY_LOOK);
        return TIMED_OUT;
    }
    enum outcome outcome = give_way(wait);
    if (world->now > began) {
        looks = 0;
    } else {
        look(CLOCK_LOOK); /* or two threads that wake each other would stop the clock */
    }
    return outcome;
}

static int interruption(void) {
    pthread_testcancel();
    return fail(EINTR);
}

/* Wakes those that have waited longest for this address, and returns how many.
 * Another process knows shared memory by another address, but at the same place in its page. */
static int announce(const void *address, int most, bool is_shared) {
    enum { PAGE = 4096 };
    enter();
    int woken = 0;
    for (; woken < most || is_shared; woken++) {
        struct thread *first = NULL;
        for (struct thread *thread = world->threads; thread < world->threads + world->count; thread++) {
            bool is_same = thread->process == *process
                               ? thread->awaited == address
                               : is_shared && thread->awaited && ((uintptr_t)thread->awaited ^ (uintptr_t)address) % PAGE == 0;
            if (thread->state == WAITING && is_same && (!first || thread->ticket < first->ticket)) {
                first = thread;
            }
        }
        if (!first) {
            break;
        }
        first->state = READY;
    }
    leave();
    return woken;
}

/* The clocks. */

static int64_t nanoseconds(const struct timespec *time) {
    return time->tv_sec >= NEVER / SECOND / 2 ? NEVER / 2 : time->tv_sec * SECOND + time->tv_nsec;
}

static struct timespec timespec_of(int64_t length) {
    return (struct timespec){length / SECOND, length % SECOND};
}

static int64_t after(const struct timespec *length) {
    attach();
    return length ? world->now + nanoseconds(length) : NEVER;
}

/* Of a time on either clock. No uptime is as large as half of the date. */
static int64_t moment_of(const struct timespec *time) {
    attach();
    if (!time) {
        return NEVER;
    }
    return nanoseconds(time) - (time->tv_sec > world->epoch / 2 ? world->epoch : UPTIME) * SECOND;
}

int clock_gettime(clockid_t clock, struct timespec *time) {
    look(CLOCK_LOOK);
    bool is_date = clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI;
    *time = timespec_of(world->now + (is_date ? world->epoch : UPTIME) * SECOND);
    return 0;
}

int gettimeofday(struct timeval *restrict time, UNUSED void *restrict zone) {
    struct timespec date;
    clock_gettime(CLOCK_REALTIME, &date);
    TIMESPEC_TO_TIMEVAL(time, &date);
    return 0;
}

time_t time(time_t *also) {
    struct timespec date;
    clock_gettime(CLOCK_REALTIME, &date);
    return also ? (*also = date.tv_sec) : date.tv_sec;
}

int timespec_get(struct timespec *time, int base) {
    clock_gettime(CLOCK_REALTIME, time);
    return base;
}

clock_t clock(void) {
    look(CLOCK_LOOK);
    return world->now / (SECOND / CLOCKS_PER_SEC);
}

clock_t times(struct tms *used) {
    look(CLOCK_LOOK);
    clock_t ticks = (world->now + UPTIME * SECOND) / (SECOND / sysconf(_SC_CLK_TCK));
    if (used) {
        *used = (struct tms){.tms_utime = ticks};
    }
    return ticks;
}

int sched_yield(void) {
    attach();
    give_way((struct wait){.deadline = world->now});
    look(EMPTY_LOOK);
    return 0;
}

int clock_nanosleep(UNUSED clockid_t clock, int flags, const struct timespec *time, struct timespec *left) {
    int64_t deadline = flags & TIMER_ABSTIME ? moment_of(time) : after(time);
    if (deadline <= world->now) {
        return sched_yield();
    }
    enum outcome outcome;
    while ((outcome = wait_for((struct wait){.deadline = deadline})) == WOKEN) {
        continue;
    }
    if (outcome == TIMED_OUT) {
        return 0;
    }
    if (left && !(flags & TIMER_ABSTIME)) {
        *left = timespec_of(deadline - world->now);
    }
    pthread_testcancel();
    return EINTR;
}

int nanosleep(const struct timespec *length, struct timespec *left) {
    return clock_nanosleep(CLOCK_MONOTONIC, 0, length, left) ? fail(EINTR) : 0;
}

int usleep(useconds_t microseconds) {
    struct timespec length = timespec_of(microseconds * 1000LL);
    return nanosleep(&length, NULL);
}

unsigned sleep(unsigned seconds) {
    struct timespec left = {0};
    nanosleep(&(struct timespec){seconds, 0}, &left);
    return left.tv_sec;
}
