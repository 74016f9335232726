/* A little threaded program that does what the fibers library relies on SITL to do.
 * Each tenth step it writes a line to serial 0 and to its log. A line of input is an order. */
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <sys/select.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static unsigned mixed, timeouts;
static char order[64];

static int ordered(const char *word) { return !strcmp(order, word); }

/* Two of these race for `mixed`. */
static void *mix(void *factor) {
    for (;;) {
        pthread_mutex_lock(&lock);
        mixed = mixed * (size_t)factor + 1;
        while (ordered("deadlock")) usleep(1000);
        pthread_mutex_unlock(&lock);
        usleep(1000 * (size_t)factor);
    }
}

static void *poll_without_sleeping(void *unused) {
    for (int pipes[2];;) {
        pthread_mutex_lock(&lock);
        pthread_mutex_unlock(&lock);
        while (ordered("spin")) __asm__ volatile("" ::: "memory");
        if (ordered("block") && !pipe(pipes) && read(pipes[0], pipes, 1)) return unused;
    }
}

static void *wait_50_ms(void *unused) {
    pthread_mutex_t own = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&own);
    for (struct timespec until; !clock_gettime(CLOCK_REALTIME, &until);) {
        until.tv_nsec += 50000000;
        until.tv_sec += until.tv_nsec / 1000000000, until.tv_nsec %= 1000000000;
        timeouts += !!pthread_cond_timedwait(&never, &own, &until);
    }
    return unused;
}

static char given_stack[1 << 16];

/* As ArduPilot does, to find an overflow. */
static int was_written(const char *stack, size_t size) {
    for (size_t index = 0; index < size; index++)
        if (stack[index]) return 1;
    return 0;
}

static void start(const char *name, void *(*body)(void *), size_t argument) {
    pthread_t thread;
    pthread_attr_t attributes;
    char own_name[16];
    pthread_attr_init(&attributes);
    if (body == wait_50_ms) pthread_attr_setstack(&attributes, given_stack, sizeof given_stack);
    pthread_create(&thread, &attributes, body, (void *)argument);
    snprintf(own_name, sizeof own_name, "%s", name);
    pthread_setname_np(thread, own_name);
}

static int has_input(int descriptor) {
    fd_set asked;
    FD_ZERO(&asked);
    FD_SET(descriptor, &asked);
    return select(descriptor + 1, &asked, NULL, NULL, &(struct timeval){0}) > 0;
}

/* Sends itself two bytes through a port that was silent, and logs the step in which it sees each. */
static void use_a_port(int log, int step) {
    static int ends[2], seen;
    char byte = 0;
    if (ordered("port") && !ends[0] && !socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) && !has_input(ends[0]))
        send(ends[1], &byte, 1, 0);
    if (!ends[0] || !has_input(ends[0])) return;
    recv(ends[0], &byte, 1, 0);
    dprintf(log, "byte at %d\n", step);
    if (!seen++ && !has_input(ends[0])) send(ends[1], &byte, 1, 0);
}

int main(int count, char **words) {
    int log = open("log", O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
    lseek(log, 0, SEEK_END);
    DIR *scripts = opendir("scripts");
    for (struct dirent *each; scripts && (each = readdir(scripts));)
        if (*each->d_name != '.') dprintf(log, "%s ", each->d_name);
    start("three", mix, 3), start("seven", mix, 7);
    start("poller", poll_without_sleeping, 0), start("waiter", wait_50_ms, 0);
    for (int step = 1;; step++) {
        kill(getppid(), 0);
        use_a_port(log, step);
        if (step % 10) continue;
        char line[128];
        pthread_mutex_lock(&lock);
        int unread, size = sprintf(line, "%d %u %u %s\n", step, mixed, timeouts, order);
        pthread_mutex_unlock(&lock);
        if (write(1, line, size) < 0 || write(log, line, size) < 0) return errno;
        ioctl(1, TIOCOUTQ, &unread);
        memset(order, 0, sizeof order);
        if (has_input(0)) recv(0, order, sizeof order - 1, MSG_DONTWAIT);
        if (ordered("reboot")) execv(*words, words);
        if (ordered("stack") && was_written(given_stack, sizeof given_stack)) dprintf(log, "the given stack was used\n");
#ifdef WITH_A_BARRIER
        if (ordered("meet")) pthread_barrier_wait(&(pthread_barrier_t){0});
#endif
        if (ordered("fork") && !fork()) return count; /* as SITL can, so that a static build has it */
        if (ordered("crash")) raise(SIGSEGV);
    }
}
