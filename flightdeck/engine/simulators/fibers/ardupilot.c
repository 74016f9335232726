/* Makes the whole run of a stock ArduPilot SITL a function of its input. It is preloaded into a
 * dynamically linked one, and added to a copy of a static one together with static.c.
 *
 *  - Each thread is a fiber of the main one, and they take turns in the order of their creation.
 *  - Every clock and every wait counts physics steps.
 *  - After it has written to serial 0, SITL stands still until flightdeck answers.
 *  - While it stands, it can be forked.
 *
 * It starts with serial 0 on stdout and the control socket on stdin.
 */
#include "common.h"

enum {
    MOST_FIBERS = 64,
    UNLOCKS = 256,      /* end a turn, as the FFT's thread polls without ever sleeping */
    QUIET_STEPS = 2000, /* after which even a silent simulator stops */
    FULL_QUEUE = 1024,  /* bytes unread, at which SITL reads its input and asks again */
};

/* The clock counts physics steps. */

static int64_t step, alarm_at;

unsigned alarm(unsigned seconds) {
    alarm_at = seconds ? now + seconds * SECOND : 0;
    return 0;
}

/* Threads. Fiber 0 is the main one. */

static struct fiber {
    struct context context;
    stack_t own_stack; /* for a thread that brings none. It is kept for the next one in this slot. */
    void *(*body)(void *);
    void *argument;
    char name[16];
    int64_t wakes_at;
    pthread_cond_t *condition; /* that it waits on, until it is signalled */
    pthread_mutex_t *mutex;    /* that it waits for */
} fibers[MOST_FIBERS] = {{.name = "main", .context.has_begun = true}};
static int count = 1, running, unlocks;

static void switch_to(int next) {
    struct fiber *self = &fibers[running];
    running = next;
    unlocks = 0;
    switch_context(&self->context, &fibers[next].context);
}

static void give_turns(void) {
    for (int slot = 1; slot < count; slot++) {
        if (fibers[slot].wakes_at <= now) {
            switch_to(slot);
        }
    }
}

/* No physics step comes while the main fiber waits, so it moves the clock itself, by one step. */
static void wait_until(int64_t moment) {
    if (running) {
        fibers[running].wakes_at = moment;
        switch_to(0);
    } else {
        now += step;
        give_turns();
    }
}

/* The main fiber sleeps only to pace itself, which is flightdeck's job. */
static void sleep_until(int64_t moment) {
    if (running) {
        wait_until(moment);
    }
}

int usleep(useconds_t microseconds) {
    sleep_until(now + microseconds * 1000LL);
    return 0;
}

static void run_fiber(void) {
    fibers[running].body(fibers[running].argument);
    wait_until(NEVER);
}

/* ArduPilot gives each thread a stack, and watches that one for an overflow. */
static stack_t stack_for(struct fiber *fiber, const pthread_attr_t *attributes) {
    stack_t given = {0};
    if (attributes) {
        pthread_attr_getstack(attributes, &given.ss_sp, &given.ss_size);
    }
    if ((uintptr_t)given.ss_sp + given.ss_size != 0) {
        return given;
    }
    if (!fiber->own_stack.ss_sp) {
        fiber->own_stack = new_stack();
    }
    return fiber->own_stack;
}

int pthread_create(pthread_t *id, const pthread_attr_t *attributes, void *(*body)(void *), void *argument) {
    int slot = 1;
    while (slot < count && (fibers[slot].wakes_at != NEVER || fibers[slot].condition)) {
        slot++;
    }
    if (slot == MOST_FIBERS) {
        return EAGAIN;
    }
    struct fiber *fiber = &fibers[slot];
    stack_t stack = stack_for(fiber, attributes);
    if (!stack.ss_sp) {
        return EAGAIN;
    }
    *fiber = (struct fiber){.own_stack = fiber->own_stack, .body = body, .argument = argument, .name = "unnamed"};
    prepare_context(&fiber->context, stack, run_fiber);
    if (slot == count) {
        count++;
    }
    *id = (pthread_t)fiber;
    return 0;
}

pthread_t pthread_self(void) {
    return (pthread_t)&fibers[running];
}

int pthread_detach(UNUSED pthread_t id) {
    return 0;
}

int pthread_setname_np(pthread_t id, const char *name) {
    snprintf(((struct fiber *)id)->name, sizeof fibers->name, "%s", name);
    return 0;
}

/* Every mutex is recursive, as ArduPilot's are. */
int pthread_mutex_trylock(pthread_mutex_t *mutex) {
    if (mutex->__data.__count && mutex->__data.__owner != running) {
        return EBUSY;
    }
    mutex->__data.__owner = running;
    mutex->__data.__count++;
    return 0;
}

int pthread_mutex_lock(pthread_mutex_t *mutex) {
    while (pthread_mutex_trylock(mutex)) {
        fibers[running].mutex = mutex;
        wait_until(now);
    }
    fibers[running].mutex = NULL;
    return 0;
}

int pthread_mutex_unlock(pthread_mutex_t *mutex) {
    if (!mutex->__data.__count || mutex->__data.__owner != running) {
        return EPERM;
    }
    mutex->__data.__count--;
    if (mutex->__data.__count == 0 && running && ++unlocks == UNLOCKS) {
        wait_until(now);
    }
    return 0;
}

int pthread_cond_signal(pthread_cond_t *condition) {
    for (int slot = 0; slot < count; slot++) {
        if (fibers[slot].condition == condition) {
            fibers[slot].condition = NULL;
            fibers[slot].wakes_at = now;
            break;
        }
    }
    return 0;
}

int pthread_cond_broadcast(pthread_cond_t *condition) {
    for (int slot = 0; slot < count; slot++) {
        pthread_cond_signal(condition);
    }
    return 0;
}

static int await_signal(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t deadline) {
    struct fiber *self = &fibers[running];
    self->condition = condition;
    mutex->__data.__count--;
    while (self->condition && now < deadline) {
        wait_until(deadline);
    }
    int outcome = self->condition ? ETIMEDOUT : 0;
    self->condition = NULL;
    pthread_mutex_lock(mutex);
    return outcome;
}

static void name_stuck_thread(UNUSED int signal) {
    pthread_mutex_t *awaited = fibers[0].mutex;
    if (awaited) {
        tell('L', fibers[awaited->__data.__owner].name);
    } else {
        tell('T', fibers[running].name);
    }
}

/* Lua loads its scripts in the order of their folder, which differs between file systems.
 * So each call reads the whole folder, and returns the entry whose name comes next. */
struct dirent *readdir(DIR *folder) {
    static struct dirent latest[MOST_FIBERS], next;
    static _Alignas(struct dirent64) char entries[4096];
    int descriptor = dirfd(folder);
    struct dirent *last = &latest[descriptor % MOST_FIBERS];
    if (lseek(descriptor, 0, SEEK_CUR) == 0) {
        last->d_name[0] = 0;
    }
    lseek(descriptor, 0, SEEK_SET);
    next.d_name[0] = 0;
    for (long size; (size = syscall(SYS_getdents64, descriptor, entries, sizeof entries)) > 0;) {
        for (long offset = 0; offset < size;) {
            struct dirent64 *entry = (struct dirent64 *)(entries + offset);
            bool is_nearer = !next.d_name[0] || strcmp(entry->d_name, next.d_name) < 0;
            if (is_nearer && strcmp(entry->d_name, last->d_name) > 0) {
                next.d_ino = entry->d_ino;
                next.d_type = entry->d_type;
                memcpy(next.d_name, entry->d_name, strlen(entry->d_name) + 1);
            }
            offset += entry->d_reclen;
        }
    }
    if (!next.d_name[0]) {
        return NULL;
    }
    *last = next;
    return last;
}

/* Random numbers: the C library's own sequence, without the lock that only real threads need. */

#ifndef IN_A_STATIC_PROGRAM
static struct random_data *generator(void) {
    static struct random_data state;
    static char table[128];
    if (!state.state) {
        initstate_r(1, table, sizeof table, &state);
    }
    return &state;
}

long random(void) {
    int32_t number;
    random_r(generator(), &number);
    return number;
}

int rand(void) {
    int32_t number;
    random_r(generator(), &number);
    return number;
}

void srandom(unsigned seed) {
    srandom_r(seed, generator());
}

void srand(unsigned seed) {
    srandom_r(seed, generator());
}
#endif

/* The stops. */

static const fd_mask SERIAL = 1 << STDIN_FILENO | 1 << STDOUT_FILENO;
static fd_mask silent; /* the descriptors that are known to have no input */
static bool has_written;
static int quiet_steps;

static void take_serial(int serial) {
    dup2(serial, STDIN_FILENO);
    dup2(serial, STDOUT_FILENO);
}

static void quit(void) {
    exit(0);
}

/* Returns whether flightdeck has sent input. */
static bool stop_for_input(bool is_only_wanted) {
    bool was_sent_input = stand_still(is_only_wanted);
    silent &= was_sent_input ? 0 : SERIAL;
    return was_sent_input;
}

static bool stop(void) {
    has_written = false;
    quiet_steps = 0;
    return stop_for_input(false);
}

ssize_t write(int descriptor, const void *data, size_t size) {
    has_written |= descriptor == STDOUT_FILENO;
    return syscall(SYS_write, descriptor, data, size);
}

/* SITL asks after each wait how much of its output is unread. The gate stops it there too. */
int ioctl(int descriptor, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    int *answer = va_arg(rest, int *);
    va_end(rest);
    if (descriptor != STDOUT_FILENO || request != TIOCOUTQ) {
        return syscall(SYS_ioctl, descriptor, request, answer);
    }
    *answer = has_written && !running && stop() ? FULL_QUEUE : 0;
    return 0;
}

/* SITL looks for input in each physics step, though serial 0 gets it only at a stop.
 * A port that has never had any, such as that for RC, is looked at once between two stops. */
int select(int limit, fd_set *input, fd_set *output, fd_set *errors, struct timeval *wait) {
    static fd_mask were_used;
    bool is_glance = limit <= NFDBITS && input && !output && !errors && wait && !timerisset(wait);
    fd_mask asked = is_glance ? input->fds_bits[0] : 0;
    if (is_glance && !(asked & ~silent)) {
        input->fds_bits[0] = 0;
        return 0;
    }
    int ready = select_really(limit, input, output, errors, wait);
    if (ready == 0) {
        silent |= asked & (SERIAL | ~were_used);
    } else {
        were_used |= asked;
    }
    return ready;
}

/* SITL asks in each physics step whether its parent is alive. */
int kill(pid_t process, int signal) {
    if (signal || running) {
        return syscall(SYS_kill, process, signal);
    }
    now += step;
    if (alarm_at && now >= alarm_at) {
        alarm_at = 0;
        syscall(SYS_kill, getpid(), SIGALRM);
    }
    give_turns();
    if (++quiet_steps == QUIET_STEPS) {
        stop();
    } else if (now >= stops_at && !has_written) {
        stop_for_input(true);
    }
    return 0;
}

/* Starting, and rebooting. */

static void begin(char **words) {
    fix_addresses(words); /* Lua seeds its hashes with them, so they decide the order of `pairs` */
    if (fcntl(CONTROL, F_GETFD) < 0) {
        dup2(STDIN_FILENO, CONTROL);
        dup2(STDOUT_FILENO, STDIN_FILENO);
    }
    stdout = stderr; /* so that no text lands in the middle of a MAVLink frame */
    step = atoi(getenv("FLIGHTDECK_STEP_NS"));
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGALRM); /* which is blocked if its handler rebooted us */
    sigprocmask(SIG_UNBLOCK, &signals, NULL);
    greet();
}

#ifdef IN_A_STATIC_PROGRAM
extern void displaced_constructor(int, char **, char **);

/* The C library's own would look for this thread behind what our pthread_self returns. */
int raise(int signal) {
    return syscall(SYS_kill, getpid(), signal);
}

/* Takes the place of the program's first constructor. */
void fibers_constructor(int word_count, char **words, char **environment) {
    begin(words);
    displaced_constructor(word_count, words, environment);
}
#else
__attribute__((constructor)) static void fibers_constructor(UNUSED int word_count, char **words) {
    begin(words);
    hide_preload();
}

/* SITL reboots by starting itself again. */
int execv(const char *path, char *const *words) {
    setenv("LD_PRELOAD", preload, 1);
    return execve(path, words, environ);
}
#endif
