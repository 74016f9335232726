/* Preloaded into a user's program and all its children, this puts them on the vehicle's clock.
 * Each part replaces the C library's calls of one kind. */
#include "turns.h"

#include "files.h"
#include "locks.h"
#include "processes.h"
#include "random.h"
#include "timers.h"

/* C++ and Rust wait on futexes through this, and Python may draw its random numbers through it. */
long syscall(long number, ...) {
    va_list rest;
    va_start(rest, number);
    long words[6];
    for (int index = 0; index < 6; index++) {
        words[index] = va_arg(rest, long);
    }
    va_end(rest);
    int operation = words[1] & FUTEX_CMD_MASK;
    if (number == SYS_futex && (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET)) {
        const struct timespec *time = (void *)words[3];
        return await_futex((void *)words[0], words[2], operation == FUTEX_WAIT ? after(time) : moment_of(time));
    }
    if (number == SYS_futex && (operation == FUTEX_WAKE || operation == FUTEX_WAKE_BITSET)) {
        return announce((void *)words[0], words[2], !(words[1] & FUTEX_PRIVATE_FLAG));
    }
    if (number == SYS_getrandom) {
        return getrandom((void *)words[0], words[1], words[2]);
    }
    if (number == SYS_clock_gettime) {
        return clock_gettime(words[0], (void *)words[1]);
    }
    return REAL(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

int close(int file) {
    forget_timer_file(file);
    forget_file(file);
    return REAL(close)(file);
}

__attribute__((constructor)) static void begin(void) {
    attach();
}
