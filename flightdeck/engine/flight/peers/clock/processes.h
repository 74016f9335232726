/* Child processes and signals. A process ends with the baton in its hand, and the keeper takes it from there. */
#pragma once
#include "turns.h"

#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>

static struct thread *expect_child(void) {
    enter();
    struct thread *child = reserve_own();
    child->is_new = true;
    leave();
    return child;
}

/* `made` is its process id, or below 1 if there is none. */
static void note_child(struct thread *child, pid_t made) {
    child->process = child->id = made > 0 ? made : 0;
    child->state = made > 0 ? READY : FREE;
}

pid_t fork(void) {
    struct thread *child = expect_child();
    pid_t made = REAL(fork)();
    if (made == 0) {
        attach();
    } else {
        note_child(child, made);
    }
    return made;
}

/* The real one would stop the parent where we cannot see it. */
pid_t vfork(void) {
    return fork();
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* These variables, and ours where they lack them. The caller frees the list. */
static char **with_the_clock(char *const *variables) {
    attach();
    int count = 0;
    while (variables && variables[count]) {
        count++;
    }
    char **all = calloc(count + 3, sizeof *all);
    bool has_preload = false;
    int kept = 0;
    for (int index = 0; index < count; index++) {
        has_preload |= starts_with(variables[index], "LD_PRELOAD=");
        if (!starts_with(variables[index], "FLIGHTDECK_CLOCK=")) {
            all[kept++] = variables[index];
        }
    }
    all[kept++] = shared_variable;
    all[kept] = has_preload ? NULL : preload_variable;
    return all;
}

static int become(__typeof__(&execve) exec, const char *path, char *const *words, char *const *variables) {
    char **all = with_the_clock(variables);
    enter();
    self->is_new = true;
    leave();
    exec(path, words, all);
    self->is_new = false;
    free(all);
    return -1;
}

int execve(const char *path, char *const *words, char *const *variables) {
    return become(REAL(execve), path, words, variables);
}

int execvpe(const char *name, char *const *words, char *const *variables) {
    return become(REAL(execvpe), name, words, variables);
}

int execv(const char *path, char *const *words) {
    return execve(path, words, environ);
}

int execvp(const char *name, char *const *words) {
    return execvpe(name, words, environ);
}

static int spawn(__typeof__(&posix_spawn) start, pid_t *id, const char *path, const posix_spawn_file_actions_t *actions,
                 const posix_spawnattr_t *attributes, char *const *words, char *const *variables) {
    char **all = with_the_clock(variables);
    struct thread *child = expect_child();
    pid_t made = 0;
    int failure = start(&made, path, actions, attributes, words, all);
    note_child(child, failure ? 0 : made);
    free(all);
    if (id) {
        *id = made;
    }
    return failure;
}

int posix_spawn(pid_t *id, const char *path, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attributes, char *const *words, char *const *variables) {
    return spawn(REAL(posix_spawn), id, path, actions, attributes, words, variables);
}

int posix_spawnp(pid_t *id, const char *name, const posix_spawn_file_actions_t *actions,
                 const posix_spawnattr_t *attributes, char *const *words, char *const *variables) {
    return spawn(REAL(posix_spawnp), id, name, actions, attributes, words, variables);
}

/* Waiting for a child. */

static bool has_another_died(void *deaths) {
    return world->deaths != (uintptr_t)deaths;
}

/* Returns whether to look for the child again. */
static bool await_a_death(int options) {
    if (options & WNOHANG) {
        look(EMPTY_LOOK);
        return false;
    }
    attach();
    struct wait wait = {.deadline = NEVER, .is_over = has_another_died, .argument = (void *)world->deaths, .restarts = true};
    return wait_for(wait) == WOKEN;
}

pid_t wait4(pid_t child, int *status, int options, struct rusage *usage) {
    pid_t found;
    while (!(found = REAL(wait4)(child, status, options | WNOHANG, usage))) {
        if (!await_a_death(options)) {
            return options & WNOHANG ? 0 : interruption();
        }
    }
    return found;
}

int waitid(idtype_t kind, id_t child, siginfo_t *about, int options) {
    for (;;) {
        about->si_pid = 0;
        int failure = REAL(waitid)(kind, child, about, options | WNOHANG);
        if (failure || about->si_pid) {
            return failure;
        }
        if (!await_a_death(options)) {
            return options & WNOHANG ? 0 : interruption();
        }
    }
}

pid_t wait3(int *status, int options, struct rusage *usage) {
    return wait4(-1, status, options, usage);
}

pid_t waitpid(pid_t child, int *status, int options) {
    return wait4(child, status, options, NULL);
}

pid_t wait(int *status) {
    return wait4(-1, status, 0, NULL);
}

int system(const char *command) {
    pid_t shell;
    int status = -1;
    if (!command) {
        return 1;
    }
    if (!posix_spawn(&shell, "/bin/sh", NULL, NULL, (char *[]){"sh", "-c", (char *)command, NULL}, environ)) {
        while (waitpid(shell, &status, 0) < 0 && errno == EINTR) {
            continue;
        }
    }
    return status;
}

/* Signals. */

/* Whoever it is for gets the next turn, and so has taken it by the time that this returns. */
int kill(pid_t target, int number) {
    if (!number) {
        return REAL(kill)(target, number);
    }
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    enter();
    mark_signalled(world, target > 0 ? target : 0);
    leave();
    int failure = REAL(kill)(target, number);
    give_way((struct wait){.deadline = world->now});
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return failure;
}

int killpg(pid_t group, int number) {
    return kill(-group, number);
}

static int await_signal(const sigset_t *mask) {
    while (wait_for((struct wait){.deadline = NEVER, .mask = mask}) != INTERRUPTED) {
        continue;
    }
    return interruption();
}

int sigsuspend(const sigset_t *mask) {
    return await_signal(mask);
}

int pause(void) {
    return await_signal(NULL);
}

static bool is_pending(void *wanted) {
    sigset_t pending;
    sigpending(&pending);
    sigandset(&pending, &pending, wanted);
    return !sigisemptyset(&pending);
}

int sigtimedwait(const sigset_t *wanted, siginfo_t *about, const struct timespec *patience) {
    struct wait wait = {.deadline = after(patience), .is_over = is_pending, .argument = (void *)wanted};
    for (;;) {
        int number = REAL(sigtimedwait)(wanted, about, &(struct timespec){0});
        if (number > 0 || errno != EAGAIN) {
            return number;
        }
        enum outcome outcome = wait_for(wait);
        if (outcome != WOKEN) {
            return outcome == TIMED_OUT ? fail(EAGAIN) : interruption();
        }
    }
}

int sigwaitinfo(const sigset_t *wanted, siginfo_t *about) {
    return sigtimedwait(wanted, about, NULL);
}

int sigwait(const sigset_t *wanted, int *number) {
    while ((*number = sigtimedwait(wanted, NULL, NULL)) < 0 && errno == EINTR) {
        continue;
    }
    return *number < 0 ? errno : 0;
}
