#ifndef SELVAGE_WALLS_H
#define SELVAGE_WALLS_H
#endif
