/* Random numbers, drawn from the run's seed. Each process has a sequence of its own. */
#pragma once
#include "turns.h"

#include <sys/random.h>

/* SplitMix64. */
static uint64_t draw(void) {
    uint64_t mixed = random_state += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31);
}

ssize_t getrandom(void *data, size_t size, UNUSED unsigned flags) {
    attach();
    for (size_t index = 0; index < size; index++) {
        ((uint8_t *)data)[index] = draw();
    }
    return size;
}

int getentropy(void *data, size_t size) {
    getrandom(data, size, 0);
    return 0;
}

void arc4random_buf(void *data, size_t size) {
    getrandom(data, size, 0);
}

uint32_t arc4random(void) {
    attach();
    return draw();
}

/* C++'s std::random_device, which would ask the processor. */
uint32_t random_device_value(void) __asm__("_ZNSt13random_device9_M_getvalEv");

uint32_t random_device_value(void) {
    return arc4random();
}

static ssize_t read_random(UNUSED void *cookie, char *data, size_t size) {
    return getrandom(data, size, 0);
}

FILE *fopen(const char *restrict path, const char *restrict mode) {
    if (strcmp(path, "/dev/urandom") == 0 || strcmp(path, "/dev/random") == 0) {
        return fopencookie(NULL, mode, (cookie_io_functions_t){.read = read_random});
    }
    return REAL(fopen)(path, mode);
}
