/* Threads, and all that they wait for each other on. The locks stay the C library's own. */
#pragma once
#include "turns.h"

#include <semaphore.h>

struct start {
    struct thread *thread;
    void *(*body)(void *);
    void *argument;
    sigset_t mask;
};

static pthread_key_t farewell;

/* It asks to be called again until the last round, so that other destructors still run in its turn. */
static void end_thread(void *round) {
    if ((intptr_t)round < PTHREAD_DESTRUCTOR_ITERATIONS) {
        pthread_setspecific(farewell, (char *)round + 1);
        return;
    }
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    enter();
    ending_thread = self->id == *process ? 0 : self->id;
    int slot = own_slot();
    self->state = FREE;
    self = NULL;
    world->changes++;
    hand_to(world, next_holder(world, slot, *process));
}

static void make_farewell(void) {
    pthread_key_create(&farewell, end_thread);
}

static void end_in_turn(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_farewell);
    pthread_setspecific(farewell, (void *)1);
}

static void *run_thread(void *given) {
    struct start start = *(struct start *)given;
    self = start.thread;
    await_call();
    await_ending_thread();
    self->id = gettid();
    leave();
    free(given);
    end_in_turn();
    pthread_sigmask(SIG_SETMASK, &start.mask, NULL);
    return start.body(start.argument);
}

int pthread_create(pthread_t *handle, const pthread_attr_t *attributes, void *(*body)(void *), void *argument) {
    struct start *start = malloc(sizeof *start);
    if (!start) {
        return EAGAIN;
    }
    enter();
    struct thread *thread = reserve_own();
    thread->process = *process;
    leave();
    *start = (struct start){.thread = thread, .body = body, .argument = argument};
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    start->mask = usual;
    int failure = REAL(pthread_create)(handle, attributes, run_thread, start);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    if (failure) {
        free(start);
    } else {
        thread->handle = *handle;
    }
    thread->state = failure ? FREE : READY;
    return failure;
}

void pthread_exit(void *result) {
    end_in_turn(); /* which the main thread has not arranged yet */
    REAL(pthread_exit)(result);
    abort();
}

static struct thread *thread_of(pthread_t handle) {
    for (struct thread *thread = world->threads; thread < world->threads + world->count; thread++) {
        if (thread->state != FREE && thread->process == *process && thread->handle == handle) {
            return thread;
        }
    }
    return NULL;
}

static bool has_ended(void *handle) {
    return !thread_of((pthread_t)handle);
}

int pthread_timedjoin_np(pthread_t handle, void **result, const struct timespec *until) {
    struct wait wait = {.deadline = moment_of(until), .is_over = has_ended, .argument = (void *)handle};
    while (handle != pthread_self() && thread_of(handle)) {
        if (wait_for(wait) == TIMED_OUT) {
            return ETIMEDOUT;
        }
    }
    return REAL(pthread_join)(handle, result);
}

int pthread_join(pthread_t handle, void **result) {
    return pthread_timedjoin_np(handle, result, NULL);
}

static void interrupt(pthread_t handle, int how) {
    enter();
    struct thread *thread = thread_of(handle);
    if (thread && thread->state == WAITING) {
        thread->is_signalled = how;
    }
    leave();
}

int pthread_cancel(pthread_t handle) {
    interrupt(handle, -1); /* whether a signal is pending or not */
    return REAL(pthread_cancel)(handle);
}

int pthread_kill(pthread_t handle, int number) {
    interrupt(handle, true);
    return REAL(pthread_kill)(handle, number);
}

/* Locks. */

static bool is_unlocked(void *mutex) {
    return !(((pthread_mutex_t *)mutex)->__data.__lock & FUTEX_TID_MASK);
}

static int lock_by(pthread_mutex_t *mutex, const struct timespec *until) {
    int failure;
    while ((failure = pthread_mutex_trylock(mutex)) == EBUSY) {
        if (wait_for((struct wait){.deadline = moment_of(until), .is_over = is_unlocked, .argument = mutex}) == TIMED_OUT) {
            return ETIMEDOUT;
        }
    }
    return failure;
}

int pthread_mutex_lock(pthread_mutex_t *mutex) {
    return lock_by(mutex, NULL);
}

int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *until) {
    return lock_by(mutex, until);
}

int pthread_mutex_clocklock(pthread_mutex_t *mutex, UNUSED clockid_t clock, const struct timespec *until) {
    return lock_by(mutex, until);
}

static bool can_read(void *lock) {
    return !pthread_rwlock_tryrdlock(lock) && !pthread_rwlock_unlock(lock);
}

static bool can_write(void *lock) {
    return !pthread_rwlock_trywrlock(lock) && !pthread_rwlock_unlock(lock);
}

static int share_by(pthread_rwlock_t *lock, bool writes, const struct timespec *until) {
    int failure;
    while ((failure = writes ? pthread_rwlock_trywrlock(lock) : pthread_rwlock_tryrdlock(lock)) == EBUSY) {
        struct wait wait = {.deadline = moment_of(until), .is_over = writes ? can_write : can_read, .argument = lock};
        if (wait_for(wait) == TIMED_OUT) {
            return ETIMEDOUT;
        }
    }
    return failure;
}

int pthread_rwlock_rdlock(pthread_rwlock_t *lock) {
    return share_by(lock, false, NULL);
}

int pthread_rwlock_wrlock(pthread_rwlock_t *lock) {
    return share_by(lock, true, NULL);
}

int pthread_rwlock_timedrdlock(pthread_rwlock_t *lock, const struct timespec *until) {
    return share_by(lock, false, until);
}

int pthread_rwlock_timedwrlock(pthread_rwlock_t *lock, const struct timespec *until) {
    return share_by(lock, true, until);
}

int pthread_spin_lock(pthread_spinlock_t *lock) {
    while (pthread_spin_trylock(lock)) {
        sched_yield();
    }
    return 0;
}

/* Conditions. Only their addresses are used. */

static int await_condition(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t deadline) {
    int failure = pthread_mutex_unlock(mutex);
    if (failure) {
        return failure;
    }
    enum outcome outcome = wait_for((struct wait){.deadline = deadline, .awaited = condition});
    failure = lock_by(mutex, NULL);
    pthread_testcancel();
    return failure ?: outcome == TIMED_OUT ? ETIMEDOUT : 0;
}

int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex) {
    return await_condition(condition, mutex, NEVER);
}

int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex, const struct timespec *until) {
    return await_condition(condition, mutex, moment_of(until));
}

int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex, UNUSED clockid_t clock,
                           const struct timespec *until) {
    return await_condition(condition, mutex, moment_of(until));
}

static bool is_between_processes(pthread_cond_t *condition) {
    return condition->__data.__wrefs & 1;
}

int pthread_cond_signal(pthread_cond_t *condition) {
    announce(condition, 1, is_between_processes(condition));
    return 0;
}

int pthread_cond_broadcast(pthread_cond_t *condition) {
    announce(condition, INT_MAX, is_between_processes(condition));
    return 0;
}

static long await_futex(uint32_t *word, uint32_t expected, int64_t deadline) {
    if (*word != expected) {
        return fail(EAGAIN);
    }
    enum outcome outcome = wait_for((struct wait){.deadline = deadline, .awaited = word, .restarts = true});
    return outcome == WOKEN ? 0 : fail(outcome == TIMED_OUT ? ETIMEDOUT : EINTR);
}

/* Semaphores and barriers. */

static bool is_posted(void *semaphore) {
    int value;
    return sem_getvalue(semaphore, &value) || value > 0;
}

static int take_by(sem_t *semaphore, const struct timespec *until) {
    while (sem_trywait(semaphore)) {
        struct wait wait = {.deadline = moment_of(until), .is_over = is_posted, .argument = semaphore, .restarts = true};
        enum outcome outcome = wait_for(wait);
        if (outcome != WOKEN) {
            return outcome == TIMED_OUT ? fail(ETIMEDOUT) : interruption();
        }
    }
    return 0;
}

int sem_wait(sem_t *semaphore) {
    return take_by(semaphore, NULL);
}

int sem_timedwait(sem_t *semaphore, const struct timespec *until) {
    return take_by(semaphore, until);
}

int sem_clockwait(sem_t *semaphore, UNUSED clockid_t clock, const struct timespec *until) {
    return take_by(semaphore, until);
}

struct barrier {
    uint32_t wanted, arrived, openings;
};

int pthread_barrier_init(pthread_barrier_t *given, UNUSED const pthread_barrierattr_t *attributes, unsigned count) {
    *(struct barrier *)given = (struct barrier){.wanted = count};
    return count ? 0 : EINVAL;
}

int pthread_barrier_destroy(UNUSED pthread_barrier_t *given) {
    return sched_yield(); /* so that those which it has woken are through */
}

int pthread_barrier_wait(pthread_barrier_t *given) {
    struct barrier *barrier = (struct barrier *)given;
    uint32_t openings = barrier->openings;
    if (++barrier->arrived == barrier->wanted) {
        barrier->arrived = 0;
        barrier->openings++;
        announce(&barrier->openings, INT_MAX, true);
        return PTHREAD_BARRIER_SERIAL_THREAD;
    }
    while (barrier->openings == openings) {
        await_futex(&barrier->openings, openings, NEVER);
    }
    return 0;
}
