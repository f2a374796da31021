#ifndef SELVAGE_FUSED_H
#define SELVAGE_FUSED_H
#endif
