/* What the libraries for ArduPilot and PX4 share: the clock, the stacks, the stops and the forks.
 * link.py is the other end of the control socket. */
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

#define UNUSED __attribute__((unused))

enum {
    CONTROL = 200, /* the descriptor of the control socket, which a reboot keeps */
    STACK = 1 << 20,
};
static const int64_t SECOND = 1000000000;
static const int64_t NEVER = INT64_MAX;
static const int64_t START = 1750000000; /* the wall clock at boot, in seconds */

/* Each library defines these. */
static void take_serial(int serial);
static void quit(void);
static void name_stuck_thread(int signal);
static void sleep_until(int64_t moment);
static int await_signal(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t deadline);

static void tell(char what, const char *name) {
    char text[64];
    int length = snprintf(text, sizeof text, "%c%s", what, name);
    send(CONTROL, text, length, MSG_NOSIGNAL);
}

/* The clock. Every clock of the system reads the same. */

static int64_t now; /* nanoseconds since boot */

int clock_gettime(UNUSED clockid_t clock, struct timespec *time) {
    *time = (struct timespec){START + now / SECOND, now % SECOND};
    return 0;
}

static int64_t moment_of(const struct timespec *time) {
    if (time->tv_sec - START >= NEVER / SECOND) {
        return NEVER;
    }
    return (time->tv_sec - START) * SECOND + time->tv_nsec;
}

unsigned sleep(unsigned seconds) {
    sleep_until(now + seconds * SECOND);
    return 0;
}

int nanosleep(const struct timespec *length, UNUSED struct timespec *left) {
    sleep_until(now + length->tv_sec * SECOND + length->tv_nsec);
    return 0;
}

int clock_nanosleep(UNUSED clockid_t clock, int flags, const struct timespec *time, struct timespec *left) {
    if (!(flags & TIMER_ABSTIME)) {
        return nanosleep(time, left);
    }
    sleep_until(moment_of(time));
    return 0;
}

int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex) {
    return await_signal(condition, mutex, NEVER);
}

int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex, const struct timespec *until) {
    return await_signal(condition, mutex, moment_of(until));
}

int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex, UNUSED clockid_t clock,
                           const struct timespec *until) {
    return await_signal(condition, mutex, moment_of(until));
}

static int select_really(int limit, fd_set *input, fd_set *output, fd_set *errors, const struct timeval *wait) {
    struct timespec length = {0};
    if (wait) {
        TIMEVAL_TO_TIMESPEC(wait, &length);
    }
    return syscall(SYS_pselect6, limit, input, output, errors, wait ? &length : NULL, NULL);
}

/* Stacks, and switching between them. */

struct context {
    ucontext_t start; /* used only once, as each switch by it costs a system call */
    jmp_buf place;
    bool has_begun;
};

/* Its lowest page cannot be written, so that an overflow is a crash. Its ss_sp is NULL if memory is short. */
static stack_t new_stack(void) {
    char *lowest = mmap(NULL, STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (lowest == MAP_FAILED) {
        return (stack_t){0};
    }
    mprotect(lowest, 1, PROT_NONE);
    return (stack_t){.ss_sp = lowest, .ss_size = STACK};
}

__attribute__((noinline)) static void prepare_context(struct context *context, stack_t stack, void (*run)(void)) {
    getcontext(&context->start);
    context->start.uc_stack = stack;
    context->has_begun = false;
    makecontext(&context->start, run, 0);
}

/* Returns when another switches back to `from`. */
static void switch_context(struct context *from, struct context *to) {
    if (_setjmp(from->place)) {
        return;
    }
    if (to->has_begun) {
        _longjmp(to->place, 1);
    }
    to->has_begun = true;
    setcontext(&to->start);
}

/* Forks. These descriptors come with the request for one. */

enum { ITS_CONTROL, ITS_SERIAL, ITS_CONSOLE, ITS_FOLDER, LIFELINE, REPORT, PASSED };

/* The folder is a copy of ours. Each open file goes on in its copy, at the same place.
 * PX4 also keeps /proc/meminfo open, and forks that shared it would move each other's place in it. */
static bool move_to(int folder) {
    static char old[PATH_MAX], path[PATH_MAX];
    if (!getcwd(old, sizeof old) || fchdir(folder)) {
        return false;
    }
    ssize_t length = strlen(old);
    for (int file = 3; file < CONTROL; file++) {
        char name[32];
        snprintf(name, sizeof name, "/proc/self/fd/%d", file);
        ssize_t size = readlink(name, path, sizeof path - 1);
        if (size <= 0) {
            continue;
        }
        path[size] = 0;
        bool is_ours = size > length && memcmp(path, old, length) == 0 && path[length] == '/';
        if (!is_ours && memcmp(path, "/proc/meminfo", sizeof "/proc/meminfo") != 0) {
            continue;
        }
        int copy = open(is_ours ? path + length + 1 : path, fcntl(file, F_GETFL));
        if (copy < 0) {
            return false;
        }
        lseek(copy, lseek(file, 0, SEEK_CUR), SEEK_SET);
        dup3(copy, file, fcntl(file, F_GETFD) ? O_CLOEXEC : 0);
        close(copy);
    }
    return true;
}

/* Has the kernel kill this process once the lifeline has no writer left. */
static void hang_on(int lifeline) {
    fcntl(lifeline, F_SETOWN, getpid());
    fcntl(lifeline, F_SETSIG, SIGKILL);
    fcntl(lifeline, F_SETFL, O_ASYNC | O_NONBLOCK);
    char byte;
    if (read(lifeline, &byte, 1) == 0) {
        _exit(1);
    }
}

static void report_the_end(pid_t simulator, const int *passed) {
    for (int file = 0; file <= CONTROL + 1; file++) {
        if (file != passed[LIFELINE] && file != passed[REPORT]) {
            close(file);
        }
    }
    int status;
    if (simulator > 0 && waitpid(simulator, &status, 0) > 0) {
        send(passed[REPORT], &status, sizeof status, MSG_NOSIGNAL);
    }
    _exit(0);
}

/* Returns in the new simulator. Between us stands a watcher that reports how the simulator ended.
 * The watcher dies with the lifeline, and the simulator with the watcher. */
static void branch(const int *passed) {
    setsid();
    pid_t watcher = getpid();
    hang_on(passed[LIFELINE]);
    pid_t simulator = fork();
    if (simulator) {
        report_the_end(simulator, passed);
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != watcher || !move_to(passed[ITS_FOLDER])) {
        _exit(1);
    }
    simulator = setsid();
    dup2(passed[ITS_CONTROL], CONTROL);
    dup2(passed[ITS_CONSOLE], STDERR_FILENO);
    take_serial(passed[ITS_SERIAL]);
    send(passed[REPORT], &simulator, sizeof simulator, MSG_NOSIGNAL);
    for (int index = 0; index < PASSED; index++) {
        close(passed[index]); /* or each fork of a fork would have fewer numbers left for its files */
    }
}

static void fork_on_request(struct cmsghdr *descriptors) {
    int passed[PASSED];
    memcpy(passed, CMSG_DATA(descriptors), sizeof passed);
    while (waitpid(-1, NULL, WNOHANG) > 0) {
        continue; /* earlier watchers that have ended */
    }
    if (fork() == 0) {
        branch(passed);
    }
    for (int index = 0; index < PASSED; index++) {
        close(passed[index]);
    }
}

enum { CUE_SIZE = 5, MOST_CUES = 2 };
static char cues[MOST_CUES][CUE_SIZE]; /* if there are any, flightdeck wants a stop only once one is written */
static int cue_count;
static int64_t stops_at = INT64_MAX; /* when flightdeck wants a stop, even if nothing has been written */

/* Waits until flightdeck lets the clock run on, and returns whether it has sent input.
 * We say S, or W at a stop that only flightdeck wanted, and the nanoseconds since the last stop.
 * It answers G to go on or I to go on with input, and in how many nanoseconds it wants a stop, or 0.
 * Or it answers F to fork, R and a seed for the random numbers, or Q to quit. */
static bool stand_still(bool is_only_wanted) {
    static int64_t stood_at;
    char word[1 + sizeof now] = {is_only_wanted ? 'W' : 'S'};
    memcpy(word + 1, &(int64_t){now - stood_at}, sizeof now);
    stood_at = now;
    send(CONTROL, word, sizeof word, MSG_NOSIGNAL);
    for (;;) {
        char order[1 + sizeof now + sizeof cues];
        _Alignas(struct cmsghdr) char room[CMSG_SPACE(PASSED * sizeof(int))];
        struct iovec part = {order, sizeof order};
        struct msghdr answer = {.msg_iov = &part, .msg_iovlen = 1, .msg_control = room, .msg_controllen = sizeof room};
        ssize_t size = recvmsg(CONTROL, &answer, 0);
        if (size < 0 && errno == EINTR) {
            continue;
        }
        if (size < 1 || order[0] == 'Q') {
            quit();
        } else if (order[0] == 'R') {
            unsigned seed;
            memcpy(&seed, order + 1, sizeof seed);
            srand(seed);
        } else if (order[0] == 'F') {
            fork_on_request((struct cmsghdr *)room);
        } else {
            int64_t wanted_in;
            memcpy(&wanted_in, order + 1, sizeof wanted_in);
            stops_at = wanted_in ? now + wanted_in : NEVER;
            cue_count = (size - 1 - sizeof now) / CUE_SIZE;
            memcpy(cues, order + 1 + sizeof now, sizeof cues);
            return order[0] == 'I';
        }
    }
}

/* Starting. */

/* Starts the program again with the same addresses as in every other run, where the system allows it. */
static void fix_addresses(char **words) {
    int persona = personality(0xffffffff);
    if (!(persona & ADDR_NO_RANDOMIZE) && personality(persona | ADDR_NO_RANDOMIZE) != -1) {
        execve(*words, words, environ);
    }
}

#ifndef IN_A_STATIC_PROGRAM
static char preload[PATH_MAX];

/* So that other programs which the firmware starts keep real threads. */
static void hide_preload(void) {
    snprintf(preload, sizeof preload, "%s", getenv("LD_PRELOAD"));
    unsetenv("LD_PRELOAD");
}
#endif

/* When the clock has stopped, flightdeck asks with SIGRTMAX which thread is to blame. */
static void greet(void) {
    sigaction(SIGRTMAX, &(struct sigaction){.sa_handler = name_stuck_thread, .sa_flags = SA_RESTART}, NULL);
    tell('H', "");
}
