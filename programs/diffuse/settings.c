#include "settings.h"

#include "image/image.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { DEFAULT_STEPS = 1000, DEFAULT_MAX_STEPS = 10000, MAX_SPECIES = 10000, MAX_ASPECT = 1000 };

#define DEFAULT_TOLERANCE 1e-6
#define LEAST_STEPPED_DIFFUSIVITY 1e-6
#define MOST_STEPPED_DIFFUSIVITY 1e4

/* A cell's longest side over its shortest. */
static double aspect_of(const cli_list *spacing)
{
    const double *sides = spacing->values;
    return fmax(sides[0], fmax(sides[1], sides[2])) / fmin(sides[0], fmin(sides[1], sides[2]));
}

static void check_image_settings(const settings *run)
{
    cli_require(run->size.count == 3 || run->size.count == 0,
                "--size needs three numbers, as in 128,128,128");
    cli_require(run->crop.count == 6 || run->crop.count == 0,
                "--crop needs six numbers, as in 0,0,0,64,64,64");
    cli_require(run->spacing.count == 3, "--spacing needs three numbers, as in 1,1,2.5");
    cli_require(aspect_of(&run->spacing) <= MAX_ASPECT,
                "--spacing makes one side of a cell more than %d times another", MAX_ASPECT);
    const char *needs_image = run->pores.count     ? "pore"
                              : run->phases.count  ? "phase"
                              : run->raw_type >= 0 ? "raw"
                                                   : NULL;
    cli_require(run->image || !needs_image, "--%s needs --image", needs_image);
}

static void check_time_stepping(const settings *run)
{
    const char *needs_steady = run->axis == ALL_AXES          ? "--axis all"
                               : run->phases.count            ? "--phase"
                               : aspect_of(&run->spacing) > 1 ? "a --spacing with unequal sides"
                               : run->tolerance > 0           ? "--tolerance"
                               : run->max_steps > 0           ? "--max-steps"
                                                              : NULL;
    cli_require(!needs_steady, "%s needs --steady", needs_steady);
    for (const double *each = run->diffusivity.values;
         each < run->diffusivity.values + run->diffusivity.count; each++)
        cli_require(
            *each >= LEAST_STEPPED_DIFFUSIVITY && *each <= MOST_STEPPED_DIFFUSIVITY,
            "--diffusivity has %g, but time steps need a number from %g to %g, in cells squared a step",
            *each, LEAST_STEPPED_DIFFUSIVITY, MOST_STEPPED_DIFFUSIVITY);
}

static void check_and_complete(settings *run)
{
    check_image_settings(run);
    cli_require(!run->steady || run->steps < 0, "give --steady or --steps, not both");
    if (!run->steady)
        check_time_stepping(run);
    const char *extension = run->output ? strrchr(run->output, '.') : ".vti";
    cli_require(extension && strcmp(extension, ".vti") == 0,
                "--output is %s, but ParaView only opens it under a name that ends in .vti", run->output);
    const int given = run->diffusivity.count;
    run->nspecies = run->nspecies ? run->nspecies : given ? given : 1;
    cli_require(given <= 1 || given == run->nspecies,
                "--diffusivity has %d values for %" PRId64 " species; give one for each, or one for all",
                given, run->nspecies);
    run->steps = run->steps < 0 ? DEFAULT_STEPS : run->steps;
    run->max_steps = run->max_steps ? run->max_steps : DEFAULT_MAX_STEPS;
    run->tolerance = run->tolerance > 0 ? run->tolerance : DEFAULT_TOLERANCE;
}

void settings_read(int argc, char **argv, settings *run)
{
    static const char *const axes[] = {"x", "y", "z", "all", NULL}, *const wires[] = {"f64", "f32", NULL};
    static const char *const types[] = {"u8", "u16", "u16be", "i16", "i16be", NULL};
    *run = (settings){.steps = -1, .raw_type = -1, .spacing = {3, {1, 1, 1}}};
    const cli_option options[] = {
        {"image", "FILE", "TIFF, .npy, raw data, or a folder of slices (default: a pack of spheres)",
         .text = &run->image},
        {"size", "NX,NY,NZ", "cells along each axis of raw data or of the spheres (default: 64,64,64)",
         .list = &run->size, .whole = true, .least = 1, .most = IMAGE_MAX_SIDE},
        {"raw", "TYPE", "u8, u16, u16be, i16 or i16be (default: u8 or u16, by the file's length)",
         .integer = &run->raw_type, .choices = types},
        {"crop", "X,Y,Z,NX,NY,NZ", "use only this part: its first cell, counted from 0, and its size",
         .list = &run->crop, .whole = true, .most = IMAGE_MAX_SIDE},
        {"pore", "VALUES", "the values that mean pore, as in 0, 1,3, 0-89 or 90- (default: any but 0)",
         .texts = &run->pores},
        {"phase", "VALUES=D", "these values conduct D times as well as a pore; repeat it for each phase",
         .texts = &run->phases},
        {"spacing", "DX,DY,DZ", "a cell's length along each axis, in any unit (default: 1,1,1)",
         .list = &run->spacing, .least = 1e-30, .most = 1e30},
        {"axis", "x|y|z|all", "from the inlet, held at 1, to the outlet, held at 0 (default: x)",
         .integer = &run->axis, .choices = axes},
        {"periodic", NULL, "join opposite sides, in place of sealing them", .flag = &run->periodic},
        {"steady", NULL, "solve for the steady state, the tortuosity and the formation factor",
         .flag = &run->steady},
        {"tolerance", "E", "the most that those may be off, as a share of them (default: 1e-6)",
         .real = &run->tolerance, .least = 1e-12, .most = 0.1},
        {"max-steps", "N", "fail if --steady needs more iterations than this (default: 10000)",
         .integer = &run->max_steps, .least = 1, .most = 1e12},
        {"steps", "N", "run this many time steps from empty pores (default: 1000)", .integer = &run->steps,
         .most = 1e12},
        {"species", "K", "how many diffuse at once (default: 1)", .integer = &run->nspecies, .least = 1,
         .most = MAX_SPECIES},
        {"diffusivity", "LIST", "of each species, in cells squared a step (default: 1/4, 1/8, 1/12...)",
         .list = &run->diffusivity, .least = 1e-30, .most = 1e30},
        {"output", "FILE.vti", "write the concentrations for ParaView", .text = &run->output},
        {"json", "FILE", "write the results for scripts", .text = &run->json},
        {"wire", "f64|f32",
         "f32 halves time steps' messages; results then depend on the ranks (default: f64)",
         .integer = &run->wire, .choices = wires},
        {"no-graphs", NULL, "launch each step's kernels one by one", .flag = &run->no_graphs},
    };
    cli_start(argc, argv, "selvage-diffuse",
              "Finds a rock's tortuosity, or diffuses several species through its pores.", options,
              CLI_COUNT(options));
    check_and_complete(run);
}

char *settings_output_path(const settings *run, int axis)
{
    static const char *const endings[] = {"-x.vti", "-y.vti", "-z.vti"};
    const size_t length = strlen(run->output), size = length + sizeof "-x";
    char *path = cli_calloc((int64_t)size, 1);
    snprintf(path, size, "%.*s%s", (int)(length - strlen(".vti")), run->output,
             run->axis == ALL_AXES ? endings[axis] : ".vti");
    return path;
}
