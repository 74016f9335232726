/* Preloaded into stock ArduPilot SITL, this makes its whole run a function of its input.
 *
 *  - Each thread is a fiber of the main one, and they take turns in the order of their creation.
 *  - Every clock and every wait counts physics steps.
 *  - After it has written to serial 0, SITL stands still until flightdeck answers.
 *  - While it stands, it can be forked.
 *
 * It starts with serial 0 on stdout and the control socket on stdin. link.py is the other end.
 */
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE /* which forbids a jump to another stack */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    CONTROL = 200,      /* the descriptor of the control socket, which a reboot keeps */
    MOST_FIBERS = 64,
    STACK = 1 << 20,
    UNLOCKS = 256,      /* end a turn, as the FFT's thread polls without ever sleeping */
    QUIET_STEPS = 2000, /* after which even a silent simulator stops */
    FULL_QUEUE = 1024,  /* bytes unread, at which SITL reads its input and asks again */
};
static const int64_t SECOND = 1000000000, NEVER = INT64_MAX;
static const int64_t START = 1750000000; /* the wall clock at boot */

/* The clock, in nanoseconds since boot. */

static int64_t now, step, alarm_at;

int clock_gettime(clockid_t clock, struct timespec *time) {
    (void)clock;
    *time = (struct timespec){START + now / SECOND, now % SECOND};
    return 0;
}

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

/* flightdeck asks with this signal when the clock has stopped. */
static void name_stuck_thread(int number) {
    (void)number;
    pthread_mutex_t *awaited = fibers[0].mutex;
    char text[64];
    const char *name = fibers[awaited ? awaited->__data.__owner : running].name;
    send(CONTROL, text, snprintf(text, sizeof text, "%c%s", awaited ? 'L' : 'T', name), MSG_NOSIGNAL);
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

/* Forks. These descriptors come with the request for one. */

enum { ITS_CONTROL, ITS_SERIAL, ITS_CONSOLE, ITS_FOLDER, LIFELINE, REPORT, PASSED };

/* The folder is a copy of ours. Each open file goes on in its copy, at the same place. */
static bool move_to(int folder) {
    char old[PATH_MAX], path[PATH_MAX], name[32];
    if (!getcwd(old, sizeof old) || fchdir(folder)) return false;
    ssize_t length = strlen(old);
    for (int each = 3; each < CONTROL; each++) {
        snprintf(name, sizeof name, "/proc/self/fd/%d", each);
        ssize_t size = readlink(name, path, sizeof path - 1);
        if (size <= length || memcmp(path, old, length) || path[length] != '/') continue;
        path[size] = 0;
        int copy = open(path + length + 1, fcntl(each, F_GETFL));
        if (copy < 0) return false;
        lseek(copy, lseek(each, 0, SEEK_CUR), SEEK_SET);
        dup3(copy, each, fcntl(each, F_GETFD) ? O_CLOEXEC : 0);
        close(copy);
    }
    return true;
}

/* Returns in the new simulator. Between us stands a process that reports its id and then its
 * end, and that the kernel kills, and the simulator with it, when the lifeline is closed. */
static void branch(const int *passed) {
    setsid();
    pid_t watcher = getpid();
    struct pollfd lifeline = {passed[LIFELINE], POLLIN, 0};
    fcntl(lifeline.fd, F_SETOWN, watcher), fcntl(lifeline.fd, F_SETSIG, SIGKILL);
    fcntl(lifeline.fd, F_SETFL, O_ASYNC | O_NONBLOCK);
    if (!read(lifeline.fd, &lifeline.revents, 1)) _exit(1);
    int status, simulator = fork();
    if (simulator) {
        for (int each = 0; each <= CONTROL; each++)
            if (each != passed[LIFELINE] && each != passed[REPORT]) close(each);
        if (simulator > 0 && waitpid(simulator, &status, 0) > 0)
            send(passed[REPORT], &status, sizeof status, MSG_NOSIGNAL);
        _exit(0);
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != watcher || !move_to(passed[ITS_FOLDER])) _exit(1);
    simulator = setsid();
    dup2(passed[ITS_CONTROL], CONTROL), dup2(passed[ITS_CONSOLE], 2);
    dup2(passed[ITS_SERIAL], 0), dup2(passed[ITS_SERIAL], 1);
    send(passed[REPORT], &simulator, sizeof simulator, MSG_NOSIGNAL);
}

/* The stops. flightdeck answers G to go on, I if it has sent input too, F to fork, or Q to quit. */

static bool written, has_input = true;
static int quiet_steps;

static bool stop(void) {
    written = false, quiet_steps = 0;
    send(CONTROL, "S", 1, MSG_NOSIGNAL);
    for (;;) {
        char order;
        int passed[PASSED];
        _Alignas(struct cmsghdr) char room[CMSG_SPACE(sizeof passed)];
        struct iovec part = {&order, 1};
        struct msghdr answer = {.msg_iov = &part, .msg_iovlen = 1, .msg_control = room, .msg_controllen = sizeof room};
        ssize_t size = recvmsg(CONTROL, &answer, 0);
        if (size < 0 && errno == EINTR) continue;
        if (size != 1 || order == 'Q') exit(0);
        has_input |= order == 'I';
        if (order != 'F') return order == 'I';
        memcpy(passed, CMSG_DATA((struct cmsghdr *)room), sizeof passed);
        while (waitpid(-1, NULL, WNOHANG) > 0) {}
        if (!fork()) branch(passed);
        for (int each = 0; each < PASSED; each++) close(passed[each]);
    }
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

/* Starting, and rebooting. Other programs that SITL starts, such as gdb, keep real threads. */

static char preload[PATH_MAX];

int execv(const char *path, char *const *words) {
    setenv("LD_PRELOAD", preload, 1);
    return execve(path, words, environ);
}

__attribute__((constructor)) static void begin(int unused, char **words) {
    (void)unused;
    snprintf(preload, sizeof preload, "%s", getenv("LD_PRELOAD"));
    /* Lua seeds its hashes with addresses, which so decide the order of `pairs`. */
    int persona = personality(0xffffffff);
    if (!(persona & ADDR_NO_RANDOMIZE) && personality(persona | ADDR_NO_RANDOMIZE) != -1) execv(*words, words);
    unsetenv("LD_PRELOAD");
    if (fcntl(CONTROL, F_GETFD) < 0) dup2(0, CONTROL), dup2(1, 0);
    stdout = stderr; /* so that no text lands in the middle of a MAVLink frame */
    step = atoi(getenv("FLIGHTDECK_STEP_NS"));
    sigaction(SIGRTMAX, &(struct sigaction){.sa_handler = name_stuck_thread, .sa_flags = SA_RESTART}, NULL);
    sigset_t signals;
    sigemptyset(&signals), sigaddset(&signals, SIGALRM); /* blocked if its handler rebooted us */
    sigprocmask(SIG_UNBLOCK, &signals, NULL);
    send(CONTROL, "H", 1, MSG_NOSIGNAL);
}
