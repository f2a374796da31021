#include "progress.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>

#define QUIET_SECONDS 1.0
#define SECONDS_BETWEEN_LINES 0.2
enum { WIDTH = 60 };

static bool showing;
static double due;

/* mpirun hides from its ranks whether their output is a terminal or a log, so this goes to the terminal
 * itself. */
static void write_line(const char *text)
{
    FILE *terminal = cli_rank() == 0 ? fopen("/dev/tty", "w") : NULL;
    if (!terminal)
        return;
    signal(SIGTTOU, SIG_IGN);
    fprintf(terminal, "%-*s\r", WIDTH, text);
    fclose(terminal);
}

void progress_start(void)
{
    due = MPI_Wtime() + QUIET_SECONDS;
}

void progress_show(const char *format, ...)
{
    const double now = MPI_Wtime();
    if (now < due)
        return;
    char text[WIDTH];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    write_line(text);
    showing = true;
    due = now + SECONDS_BETWEEN_LINES;
}

void progress_clear(void)
{
    if (showing)
        write_line("");
    showing = false;
}
