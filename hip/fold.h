/* The kernels that reduce an array to a few partial results. */
#ifndef SLVI_HIP_FOLD_H
#define SLVI_HIP_FOLD_H

#include "runtime.h"

/* Loads the kernels onto the current device. */
slv_status slvi_hip_load_folds();

slv_status slvi_hip_fold(const slvi_fold *fold, slv_stream *stream);

#endif
