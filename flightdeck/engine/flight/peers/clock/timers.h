/* The timers that the kernel would keep: timerfd, timer_create, setitimer and alarm.
 * One thread of ours in each process fires them, and takes its turns like any other. */
#pragma once
#include "turns.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>

enum { MOST_TIMERS = 256, ALARM = 0 };

static struct timer {
    enum { UNUSED_TIMER, FILE_TIMER, EVENT_TIMER } kind;
    int file;
    struct sigevent event;
    bool is_armed;
    int64_t due, interval;
} timers[MOST_TIMERS];
static int timer_count = ALARM + 1;
static bool has_timer_thread;

static void forget_timers(void) {
    memset(timers, 0, sizeof timers);
    timers[ALARM] = (struct timer){EVENT_TIMER, .event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGALRM}};
    has_timer_thread = false;
}

static void fire(struct timer *timer) {
    uint64_t times = timer->interval ? 1 + (world->now - timer->due) / timer->interval : 1;
    struct sigevent event = timer->event;
    timer->due += times * timer->interval;
    timer->is_armed = timer->interval != 0;
    if (timer->kind == FILE_TIMER) {
        eventfd_write(timer->file, times);
    } else if (event.sigev_notify == SIGEV_THREAD) {
        event.sigev_notify_function(event.sigev_value);
    } else if (event.sigev_notify != SIGEV_NONE) {
        sigqueue(*process, event.sigev_signo, event.sigev_value);
        enter();
        mark_signalled(world, *process);
        leave();
    }
}

static void *keep_timers(UNUSED void *nothing) {
    for (;;) {
        struct timer *next = NULL;
        for (struct timer *timer = timers; timer < timers + timer_count; timer++) {
            if (timer->is_armed && (!next || timer->due < next->due)) {
                next = timer;
            }
        }
        if (next && next->due <= world->now) {
            fire(next);
        } else {
            wait_for((struct wait){.deadline = next ? next->due : NEVER, .awaited = timers});
        }
    }
    return NULL;
}

static void start_timer_thread(void) {
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    pthread_t handle;
    has_timer_thread = !pthread_create(&handle, NULL, keep_timers, NULL);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
}

static int read_timer(struct timer *timer, struct itimerspec *setting) {
    attach();
    int64_t left = timer->due > world->now ? timer->due - world->now : 1;
    *setting = (struct itimerspec){timespec_of(timer->interval), timespec_of(timer->is_armed ? left : 0)};
    return 0;
}

static int set_timer(struct timer *timer, bool is_absolute, const struct itimerspec *setting, struct itimerspec *before) {
    attach();
    if (before) {
        read_timer(timer, before);
    }
    timer->is_armed = nanoseconds(&setting->it_value) != 0;
    timer->due = is_absolute ? moment_of(&setting->it_value) : after(&setting->it_value);
    timer->interval = nanoseconds(&setting->it_interval);
    if (timer->is_armed && !has_timer_thread) {
        start_timer_thread();
    }
    announce(timers, 1, false);
    return 0;
}

static struct timer *new_timer(struct timer made) {
    attach();
    for (int index = ALARM + 1; index < MOST_TIMERS; index++) {
        if (timers[index].kind == UNUSED_TIMER) {
            timer_count = index < timer_count ? timer_count : index + 1;
            timers[index] = made;
            return &timers[index];
        }
    }
    give_up("a program has too many timers");
    return NULL;
}

/* A timerfd is an eventfd, which is read and polled in the same way. */

static struct timer *timer_of(int file) {
    for (struct timer *timer = timers; timer < timers + timer_count; timer++) {
        if (timer->kind == FILE_TIMER && timer->file == file) {
            return timer;
        }
    }
    return NULL;
}

static void forget_timer_file(int file) {
    struct timer *timer = timer_of(file);
    if (timer) {
        *timer = (struct timer){0};
    }
}

int timerfd_create(UNUSED int clock, int flags) {
    int file = eventfd(0, flags);
    if (file >= 0) {
        forget_timer_file(file);
        new_timer((struct timer){FILE_TIMER, .file = file});
    }
    return file;
}

int timerfd_settime(int file, int flags, const struct itimerspec *setting, struct itimerspec *before) {
    struct timer *timer = timer_of(file);
    if (!timer) {
        return fail(EINVAL);
    }
    if (glance(&(struct watched){&(struct pollfd){file, POLLIN, 0}, 1})) {
        eventfd_read(file, &(eventfd_t){0});
    }
    return set_timer(timer, flags & TFD_TIMER_ABSTIME, setting, before);
}

int timerfd_gettime(int file, struct itimerspec *setting) {
    return timer_of(file) ? read_timer(timer_of(file), setting) : fail(EINVAL);
}

int timer_create(UNUSED clockid_t clock, struct sigevent *restrict event, timer_t *restrict id) {
    attach();
    *id = new_timer((struct timer){EVENT_TIMER, .event = event ? *event : timers[ALARM].event});
    return 0;
}

int timer_settime(timer_t id, int flags, const struct itimerspec *restrict setting, struct itimerspec *restrict before) {
    return set_timer(id, flags & TIMER_ABSTIME, setting, before);
}

int timer_gettime(timer_t id, struct itimerspec *setting) {
    return read_timer(id, setting);
}

int timer_getoverrun(UNUSED timer_t id) {
    return 0;
}

int timer_delete(timer_t id) {
    *(struct timer *)id = (struct timer){0};
    return 0;
}

int getitimer(__itimer_which_t which, struct itimerval *setting) {
    if (which != ITIMER_REAL) {
        return REAL(getitimer)(which, setting);
    }
    struct itimerspec fine;
    read_timer(&timers[ALARM], &fine);
    TIMESPEC_TO_TIMEVAL(&setting->it_interval, &fine.it_interval);
    TIMESPEC_TO_TIMEVAL(&setting->it_value, &fine.it_value);
    return 0;
}

int setitimer(__itimer_which_t which, const struct itimerval *restrict setting, struct itimerval *restrict before) {
    if (which != ITIMER_REAL) {
        return REAL(setitimer)(which, setting, before);
    }
    if (before) {
        getitimer(which, before);
    }
    struct itimerspec fine;
    TIMEVAL_TO_TIMESPEC(&setting->it_interval, &fine.it_interval);
    TIMEVAL_TO_TIMESPEC(&setting->it_value, &fine.it_value);
    return set_timer(&timers[ALARM], false, &fine, NULL);
}

unsigned alarm(unsigned seconds) {
    struct itimerval before;
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {seconds, 0}}, &before);
    return before.it_value.tv_sec + (before.it_value.tv_usec != 0);
}
