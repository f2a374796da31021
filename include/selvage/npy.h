#ifndef SELVAGE_NPY_H
#define SELVAGE_NPY_H
#endif
