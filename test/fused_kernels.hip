#include "fused_kernels.h"
