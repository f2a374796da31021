#include "assemble_kernels.h"
#include "solve_kernels.h"
