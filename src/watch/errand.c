#include "watch/errand.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { AIDE_FD = 3 };

pid_t aide_start(Build *build, AideWork *work, int fd, const void *argument) {
    pid_t pid = fork();
    if (pid > 0)
        build->lost_track |= !intmap_put(&build->aides, (uint64_t)pid, true, &build->error);
    if (pid != 0) return pid;
    setsid();
    dup2(fd, AIDE_FD);
    int nothing = open("/dev/null", O_RDWR);
    for (int standard = 0; standard < AIDE_FD; standard++) dup2(nothing, standard);
    closefrom(AIDE_FD + 1);
    work(AIDE_FD, argument);
    _exit(0);
}

bool errand_start(Errand *errand, Build *build, AideWork *work, const void *argument) {
    int ends[2];
    *errand = (Errand){0};
    if (pipe2(ends, O_CLOEXEC) != 0) return false;
    errand->under_way = aide_start(build, work, ends[1], argument) > 0;
    errand->pipe = ends[0];
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    close(ends[1]);
    if (!errand->under_way) close(ends[0]);
    return errand->under_way;
}

bool errand_done(Errand *errand) {
    while (errand->under_way) {
        char piece[4096];
        ssize_t length = read(errand->pipe, piece, sizeof piece);
        if (length < 0 && errno == EAGAIN) return false;
        if (length > 0) {
            text_add_bytes(&errand->answer, piece, (size_t)length);
        } else {
            close(errand->pipe);
            errand->under_way = false;
        }
    }
    return true;
}

void errand_free(Errand *errand) {
    if (errand->under_way) close(errand->pipe);
    text_free(&errand->answer);
    errand->under_way = false;
}
