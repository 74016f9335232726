/* As much of PX4 as its fibers must serve: racing threads with data of their own, a start-up script
 * whose commands come over a socket, and MAVLink over UDP. With one argument it is such a command. */
#include <arpa/inet.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

static const struct sockaddr_un COMMANDS = {AF_UNIX, "commands"};
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned mixed;
static __thread unsigned own;
static FILE *notes;

static int milliseconds(void) {
    struct timeval time;
    gettimeofday(&time, NULL);
    return time.tv_sec % 1000 * 1000 + time.tv_usec / 1000;
}

static void *race(void *number) {
    for (own = (size_t)number;; usleep(1000 * own)) {
        pthread_mutex_lock(&lock);
        unsigned before = mixed;
        usleep(100);
        mixed = before * 31 + own;
        pthread_mutex_unlock(&lock);
        if (own != (size_t)number) abort();
    }
}

static void *serve(void *listening) {
    for (struct pollfd file = {(int)(size_t)listening, POLLIN, 0}; poll(&file, 1, -1);) {
        char command[32] = "";
        int client = accept(file.fd, NULL, NULL);
        if (read(client, command, sizeof command - 1) > 0) fprintf(notes, "%s@%d ", command, milliseconds());
        usleep(5000);
        shutdown(client, SHUT_RDWR), close(client);
    }
    return NULL;
}

static void *report(void *unused) {
    int link = socket(AF_INET, SOCK_DGRAM, 0);
    bind(link, (struct sockaddr *)&(struct sockaddr_in){.sin_family = AF_INET}, sizeof(struct sockaddr_in));
    for (;; usleep(20000)) {
        char order[32] = "";
        if (poll(&(struct pollfd){link, POLLIN, 0}, 1, 10)) recvfrom(link, order, sizeof order - 1, 0, NULL, NULL);
        pthread_t late;
        if (!strcmp(order, "land")) pthread_create(&late, NULL, race, (void *)7);
        while (!strcmp(order, "spin")) __asm__ volatile("");
        fprintf(notes, "\n%d %u %s", milliseconds(), mixed, order), fflush(notes);
        sendto(link, *order ? order : ".", *order ? strlen(order) : 1, 0, NULL, 0);
    }
    return unused;
}

int main(int count, char **words) {
    int channel = socket(AF_UNIX, SOCK_STREAM, 0);
    char rest;
    if (count == 2)
        return connect(channel, (struct sockaddr *)&COMMANDS, sizeof COMMANDS) ||
               write(channel, words[1], strlen(words[1])) < 0 || read(channel, &rest, 1);
    notes = fopen("log", "w");
    bind(channel, (struct sockaddr *)&COMMANDS, sizeof COMMANDS), listen(channel, 9);
    pthread_t thread;
    pthread_create(&thread, NULL, serve, (void *)(size_t)channel);
    for (size_t each = 1; each < 4; each++) pthread_create(&thread, NULL, race, (void *)each);
    if (system("/bin/sh ../../script.sh")) return 1;
    unlink(COMMANDS.sun_path);
    pthread_create(&thread, NULL, report, NULL);
    pthread_join(thread, NULL);
}
