/* `cltrail-instrument show`: prints a kernel's intermediate forms, with no device at hand. */
#ifndef CLTRAIL_INSTRUMENT_SHOW_H
#define CLTRAIL_INSTRUMENT_SHOW_H

#define SHOW_USAGE                                                                                 \
    "show source|shadow|program FILE KERNEL [--record-all] [--stored] [BUILD-OPTION...]"

/* Takes the arguments after `show`, and returns the exit status. */
int show(int argc, char **argv);

#endif
