/* Preloaded into stock ArduPilot SITL, this makes its whole run a function of its input.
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
    ucontext_t context; /* only starts it, as each switch of contexts costs a system call */
    jmp_buf place;
    bool begun;
    void *(*body)(void *), *argument;
    char name[16];
    int64_t wakes_at;
    pthread_cond_t *condition; /* that it waits on, until it is signalled */
    pthread_mutex_t *mutex;    /* that it waits for */
} fibers[MOST_FIBERS] = {{.name = "main", .begun = true}};
static int count = 1, running, unlocks;

static void switch_to(int next) {
    if (_setjmp(fibers[running].place)) return;
    running = next, unlocks = 0;
    if (fibers[running].begun) _longjmp(fibers[running].place, 1);
    fibers[running].begun = true;
    setcontext(&fibers[running].context);
}

static void give_turns(void) {
    for (int each = 1; each < count; each++)
        if (fibers[each].wakes_at <= now) switch_to(each);
}

/* No physics step comes while the main fiber waits, so it moves the clock itself. */
static void wait_until(int64_t moment) {
    if (running) {
        fibers[running].wakes_at = moment;
        switch_to(0);
    } else {
        now += step;
        give_turns();
    }
}

static void run_fiber(void) {
    fibers[running].body(fibers[running].argument);
    wait_until(NEVER);
}

int pthread_create(pthread_t *id, const pthread_attr_t *unused, void *(*body)(void *), void *argument) {
    (void)unused;
    int slot = 1;
    while (slot < count && (fibers[slot].wakes_at != NEVER || fibers[slot].condition)) slot++;
    if (slot == MOST_FIBERS) return EAGAIN;
    struct fiber *fiber = &fibers[slot];
    char *stack = fiber->context.uc_stack.ss_sp; /* of a thread that has ended */
    if (!stack) stack = mmap(NULL, STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (stack == MAP_FAILED) return EAGAIN;
    mprotect(stack, 1, PROT_NONE); /* so that an overflow is a crash */
    *fiber = (struct fiber){.body = body, .argument = argument, .name = "unnamed"};
    fiber->context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK};
    count += slot == count;
    *id = (pthread_t)fiber;
    getcontext(&fiber->context);
    makecontext(&((struct fiber *)*id)->context, run_fiber, 0);
    return 0;
}

pthread_t pthread_self(void) { return (pthread_t)&fibers[running]; }

int pthread_detach(pthread_t id) { return (void)id, 0; }

int pthread_setname_np(pthread_t id, const char *name) {
    snprintf(((struct fiber *)id)->name, sizeof fibers->name, "%s", name);
    return 0;
}

/* The main fiber sleeps only to pace itself, which is flightdeck's job. */
int usleep(useconds_t microseconds) {
    if (running) wait_until(now + microseconds * 1000LL);
    return 0;
}

/* Every mutex is recursive, as ArduPilot's are. */
int pthread_mutex_trylock(pthread_mutex_t *mutex) {
    if (mutex->__data.__count && mutex->__data.__owner != running) return EBUSY;
    mutex->__data.__owner = running, mutex->__data.__count++;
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
    if (!mutex->__data.__count || mutex->__data.__owner != running) return EPERM;
    if (!--mutex->__data.__count && running && ++unlocks == UNLOCKS) wait_until(now);
    return 0;
}

int pthread_cond_signal(pthread_cond_t *condition) {
    for (int each = 0; each < count; each++)
        if (fibers[each].condition == condition) {
            fibers[each].condition = NULL, fibers[each].wakes_at = now;
            break;
        }
    return 0;
}

int pthread_cond_broadcast(pthread_cond_t *condition) {
    for (int each = 0; each < count; each++) pthread_cond_signal(condition);
    return 0;
}

static int await_signal(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t deadline) {
    struct fiber *self = &fibers[running];
    self->condition = condition, mutex->__data.__count--;
    while (self->condition && now < deadline) wait_until(deadline);
    int outcome = self->condition ? ETIMEDOUT : 0;
    self->condition = NULL;
    pthread_mutex_lock(mutex);
    return outcome;
}

int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex) {
    return await_signal(condition, mutex, NEVER);
}

int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex, const struct timespec *until) {
    return await_signal(condition, mutex, (until->tv_sec - START) * SECOND + until->tv_nsec);
}

static void name_stuck_thread(int number) {
    (void)number;
    pthread_mutex_t *awaited = fibers[0].mutex;
    tell(awaited ? 'L' : 'T', fibers[awaited ? awaited->__data.__owner : running].name);
}

/* Lua loads its scripts in the order of their folder, which differs between file systems. */
struct dirent *readdir(DIR *folder) {
    static struct dirent latest[MOST_FIBERS];
    struct dirent *(*next)(DIR *) = dlsym(RTLD_NEXT, "readdir");
    struct dirent *last = &latest[dirfd(folder) % MOST_FIBERS], least = {0};
    if (!telldir(folder)) last->d_name[0] = 0;
    rewinddir(folder);
    for (struct dirent *each; (each = next(folder));)
        if (strcmp(each->d_name, last->d_name) > 0 && (!*least.d_name || strcmp(each->d_name, least.d_name) < 0))
            least.d_ino = each->d_ino, least.d_type = each->d_type, strcpy(least.d_name, each->d_name);
    return *least.d_name ? (*last = least, last) : NULL;
}

/* The stops. */

static bool written, has_input = true;
static int quiet_steps;

static void take_serial(int serial) { dup2(serial, 0), dup2(serial, 1); }

static void quit(void) { exit(0); }

static bool stop(void) {
    written = false, quiet_steps = 0;
    bool was_sent_input = stand_still();
    has_input |= was_sent_input;
    return was_sent_input;
}

ssize_t write(int descriptor, const void *data, size_t size) {
    written |= descriptor == 1;
    return syscall(SYS_write, descriptor, data, size);
}

/* SITL asks after each wait how much of its output is unread. The gate stops it there too. */
int ioctl(int descriptor, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    int *answer = va_arg(rest, int *);
    va_end(rest);
    if (descriptor != 1 || request != TIOCOUTQ) return syscall(SYS_ioctl, descriptor, request, answer);
    *answer = written && !running && stop() ? FULL_QUEUE : 0;
    return 0;
}

/* SITL looks for input in each physics step, though it comes only at a stop. */
int select(int limit, fd_set *input, fd_set *output, fd_set *errors, struct timeval *wait) {
    static int (*next)(int, fd_set *, fd_set *, fd_set *, struct timeval *);
    if (!next) next = dlsym(RTLD_NEXT, "select");
    bool is_glance = limit <= 2 && input && !output && !errors && wait && !timerisset(wait);
    if (is_glance && !has_input) {
        FD_ZERO(input);
        return 0;
    }
    int ready = next(limit, input, output, errors, wait);
    if (is_glance) has_input = ready;
    return ready;
}

/* SITL asks in each physics step whether its parent is alive. */
int kill(pid_t process, int number) {
    if (number || running) return syscall(SYS_kill, process, number);
    now += step;
    if (alarm_at && now >= alarm_at) alarm_at = 0, syscall(SYS_kill, getpid(), SIGALRM);
    give_turns();
    if (++quiet_steps == QUIET_STEPS) stop();
    return 0;
}

/* Starting, and rebooting. */

int execv(const char *path, char *const *words) {
    setenv("LD_PRELOAD", preload, 1);
    return execve(path, words, environ);
}

__attribute__((constructor)) static void begin(int unused, char **words) {
    (void)unused;
    fix_addresses(words); /* Lua seeds its hashes with them, so they decide the order of `pairs` */
    if (fcntl(CONTROL, F_GETFD) < 0) dup2(0, CONTROL), dup2(1, 0);
    stdout = stderr; /* so that no text lands in the middle of a MAVLink frame */
    step = atoi(getenv("FLIGHTDECK_STEP_NS"));
    sigset_t signals;
    sigemptyset(&signals), sigaddset(&signals, SIGALRM); /* blocked if its handler rebooted us */
    sigprocmask(SIG_UNBLOCK, &signals, NULL);
    greet();
}
