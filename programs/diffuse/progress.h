/* One line on the job's terminal, if it has one, that says how far a long run has come. All are local. */
#ifndef PROGRESS_H
#define PROGRESS_H

#include "cli/cli.h"

void progress_start(void);

/* It shows nothing in the first second after the start, and then at most a few lines a second. */
void progress_show(const char *format, ...) CLI_PRINTF(1);

/* Call it before printing anything else. */
void progress_clear(void);

#endif
