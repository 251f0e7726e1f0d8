/* Runs a program so that the app cannot notice: it gets no SIGCHLD, and wait() finds no child. */
#ifndef CLTRAIL_LAYER_SPAWN_H
#define CLTRAIL_LAYER_SPAWN_H

struct spawn {
    char *const *arguments; /* the first is the program's path */
    char *const *environment;
    int input, output; /* its standard error goes nowhere */
    unsigned timeout_seconds;

    int error;  /* errno, if it could not be started */
    int status; /* as from waitpid */
    bool timed_out;
};

/* Returns when the program has ended or been killed. */
void spawn_and_wait(struct spawn *spawn);

#endif
