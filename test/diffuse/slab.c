/* slab FILE.vti STEPS D...: compares selvage-diffuse's output for an all-pore image with the analytic
 * solution for a slab that starts empty, with its faces held at 1 and 0. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TOLERANCE 1e-3

static double analytic(double x, double time)
{
    double concentration = 1 - x;
    for (int n = 1; n < 2000; n++)
        concentration -= 2 / (n * M_PI) * sin(n * M_PI * x) * exp(-n * n * M_PI * M_PI * time);
    return concentration;
}

static const char *after(const char *text, const char *words)
{
    const char *found = strstr(text, words);
    if (!found) {
        fprintf(stderr, "the file has no %s\n", words);
        exit(EXIT_FAILURE);
    }
    return found + strlen(words);
}

int main(int argc, char **argv)
{
    static char text[1 << 22];
    FILE *file = argc > 3 ? fopen(argv[1], "rb") : NULL;
    if (!file)
        return EXIT_FAILURE;
    size_t size = fread(text, 1, sizeof text - 1, file);
    fclose(file);
    const long length = strtol(after(text, "WholeExtent=\"0 "), NULL, 10);
    int failures = 0;
    for (int k = 0; k < argc - 3; k++) {
        char name[32];
        snprintf(name, sizeof name, "Name=\"species%d\"", k);
        const char *array =
            after(text, "\"raw\">\n_") + strtol(after(after(text, name), "offset=\""), NULL, 10);
        uint64_t bytes;
        memcpy(&bytes, array, sizeof bytes);
        double time = strtod(argv[2], NULL) * strtod(argv[3 + k], NULL) / (double)(length * length),
               worst = 0;
        const long compared = array + bytes < text + size ? (long)(bytes / 8) : 0;
        for (long cell = 0; cell < compared; cell++) {
            double found;
            memcpy(&found, array + 8 + 8 * cell, sizeof found);
            double error = fabs(found - analytic(((double)(cell % length) + 0.5) / (double)length, time));
            worst = error <= worst ? worst : isnan(error) ? INFINITY : error;
        }
        printf("species %d: largest error %.2g\n", k, worst);
        failures += !(compared > 0 && worst < TOLERANCE);
    }
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
