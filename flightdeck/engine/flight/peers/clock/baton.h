/* The memory that flightdeck shares with the programs of one vehicle, and the rule for whose turn is next.
 *
 * Threads stay real, but only the one that holds the baton runs. It passes the baton on when it waits.
 * When all wait, the clock moves to the earliest deadline. It stops at `until`, and there the baton
 * goes back to flightdeck, the keeper. shared.py has the same structures. */
#pragma once
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE
#include <linux/futex.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { MOST_THREADS = 1024, MOST_PROGRAMS = 256, KEEPER = -1, NOBODY = -2 };
static const int64_t SECOND = 1000000000, NEVER = INT64_MAX;

enum state {
    FREE,
    RESERVED, /* for a thread or a process that is being made */
    READY,    /* to run, or running */
    WAITING,
    OUTSIDE, /* it blocked where we could not see it, and the others went on without it */
};

struct thread {
    _Atomic int32_t state;
    _Atomic uint32_t is_called; /* what it sleeps on while another has the baton */
    int32_t program, process, parent, id;
    int32_t is_new; /* its process has yet to load this library */
    int32_t is_signalled;
    int64_t deadline;
    const void *awaited;        /* an address that another thread announces */
    bool (*is_over)(void *);    /* or a test, which any thread of its process can make for it */
    void *argument;
    uint64_t tested_at, ticket; /* the lowest ticket has waited longest */
    pthread_t handle;
};

/* What a program is about to do with a port. The keeper gets the baton to prepare for it. */
struct port_use {
    int32_t program, port, is_tcp, is_call;
};

struct world {
    int64_t now, until;    /* nanoseconds since the vehicle's first boot */
    int64_t next_deadline; /* as of the last time that the keeper got the baton */
    int64_t epoch;         /* the date at that boot, in seconds */
    uint64_t seed;
    uint64_t changes;      /* rises whenever the outcome of a test may have changed */
    uint64_t tickets, turns, deaths, births;
    _Atomic int32_t holder;
    _Atomic int32_t grip;  /* the holder, while it runs its own code. Only then can the baton be taken from it. */
    _Atomic uint32_t keeper_is_called;
    _Atomic int32_t count; /* of the slots that have been used */
    struct port_use port_use;
    int32_t stray_program; /* the first that dealt with something outside the flight, */
    char stray[124];       /* and with what */
    uint64_t outputs[MOST_PROGRAMS]; /* the inodes of the pipes that take what they print */
    struct thread threads[MOST_THREADS];
};

/* The system call itself. Each library defines it. */
static long futex(_Atomic uint32_t *word, int operation, uint32_t value, const struct timespec *patience);

static struct thread *reserve(struct world *world, int program, pid_t parent) {
    for (int slot = 0; slot < MOST_THREADS; slot++) {
        struct thread *thread = &world->threads[slot];
        int32_t expected = FREE;
        if (atomic_compare_exchange_strong(&thread->state, &expected, RESERVED)) {
            *thread = (struct thread){.state = RESERVED, .program = program, .parent = parent, .deadline = NEVER};
            if (slot >= world->count) {
                world->count = slot + 1;
            }
            return thread;
        }
    }
    return NULL;
}

/* Those of one process, or of all if that is 0. They look for themselves whether a signal is pending. */
static void mark_signalled(struct world *world, pid_t process) {
    for (int slot = 0; slot < world->count; slot++) {
        struct thread *thread = &world->threads[slot];
        thread->is_signalled |= thread->state == WAITING && (!process || thread->process == process);
    }
}

/* A signal comes first, so that it goes to a process's main thread as it usually does. */
static int next_awake(struct world *world, int after) {
    int count = world->count;
    for (int slot = 0; slot < count; slot++) {
        if (world->threads[slot].state == WAITING && world->threads[slot].is_signalled) {
            return slot;
        }
    }
    for (int turn = 1; turn <= count; turn++) {
        int slot = (after + turn) % count;
        struct thread *thread = &world->threads[slot];
        if (thread->state == READY || (thread->state == WAITING && thread->deadline <= world->now)) {
            return slot;
        }
    }
    return NOBODY;
}

/* One of our process whose test succeeds, or else one of another process that has to make its own. */
static int next_by_test(struct world *world, pid_t process) {
    int elsewhere = NOBODY;
    for (int slot = 0; slot < world->count; slot++) {
        struct thread *thread = &world->threads[slot];
        if (thread->state != WAITING || !thread->is_over || thread->tested_at == world->changes) {
            continue;
        }
        if (thread->process != process) {
            elsewhere = elsewhere == NOBODY ? slot : elsewhere;
            continue;
        }
        thread->tested_at = world->changes;
        if (thread->is_over(thread->argument)) {
            thread->state = READY;
            return slot;
        }
    }
    return elsewhere;
}

static int64_t earliest_deadline(struct world *world) {
    int64_t earliest = NEVER;
    for (int slot = 0; slot < world->count; slot++) {
        struct thread *thread = &world->threads[slot];
        if (thread->state == WAITING && thread->deadline < earliest) {
            earliest = thread->deadline;
        }
    }
    return earliest;
}

/* `after` is the slot that has the baton, and `process` the one that this runs in. */
static int next_holder(struct world *world, int after, pid_t process) {
    for (;;) {
        int next = next_awake(world, after);
        if (next == NOBODY) {
            next = next_by_test(world, process);
        }
        if (next != NOBODY) {
            return next;
        }
        world->next_deadline = earliest_deadline(world);
        if (world->next_deadline > world->until) {
            world->now = world->until;
            return KEEPER;
        }
        world->now = world->next_deadline;
    }
}

static void hand_to(struct world *world, int slot) {
    _Atomic uint32_t *is_called = slot == KEEPER ? &world->keeper_is_called : &world->threads[slot].is_called;
    world->turns++;
    world->holder = slot;
    if (slot != KEEPER && world->threads[slot].is_new) {
        world->grip = slot; /* as it may never load the library */
    }
    *is_called = true;
    futex(is_called, FUTEX_WAKE, 1, NULL);
}
