/* flightdeck's own turns with the baton. shared.py calls these. */
#include "baton.h"

static long futex(_Atomic uint32_t *word, int operation, uint32_t value, const struct timespec *patience) {
    return syscall(SYS_futex, word, operation, value, patience, NULL, 0);
}

/* Lets the programs run until `until`. Returns whether the baton came back within so many nanoseconds. */
bool take_turns(struct world *world, int64_t patience) {
    if (world->keeper_is_called) {
        if (world->port_use.port) { /* it came back between two calls, and the port must be ready first */
            return true;
        }
        int next = next_holder(world, KEEPER, 0);
        if (next == KEEPER) {
            return true;
        }
        world->keeper_is_called = false;
        hand_to(world, next);
    }
    if (!world->keeper_is_called) {
        futex(&world->keeper_is_called, FUTEX_WAIT, false, &(struct timespec){0, patience});
    }
    return world->keeper_is_called;
}

/* For a process that we are about to start. Returns its slot, or NOBODY if all are taken. */
int expect_process(struct world *world, int program) {
    struct thread *thread = reserve(world, program, getpid());
    if (!thread) {
        return NOBODY;
    }
    thread->is_new = true;
    return thread - world->threads;
}

static void take_back(struct world *world) {
    world->grip = NOBODY;
    world->holder = KEEPER;
    world->keeper_is_called = true;
    world->changes++;
}

/* Has the others go on without the holder. Returns false if that one has just come to wait after all. */
bool put_outside(struct world *world, int slot) {
    int32_t expected = slot;
    if (!atomic_compare_exchange_strong(&world->grip, &expected, NOBODY)) {
        return false;
    }
    world->threads[slot].is_called = false;
    world->threads[slot].state = OUTSIDE;
    take_back(world);
    return true;
}

/* For a process that has ended. */
void forget_process(struct world *world, pid_t process) {
    bool is_baton_free = world->holder == KEEPER || world->threads[world->holder].process == process;
    for (int slot = 0; slot < world->count; slot++) {
        if (world->threads[slot].process == process) {
            world->threads[slot].process = 0;
            world->threads[slot].state = FREE;
        }
    }
    world->deaths++;
    if (is_baton_free) {
        mark_signalled(world, 0);
        take_back(world);
    }
}

void note_signals(struct world *world) {
    mark_signalled(world, 0);
}
