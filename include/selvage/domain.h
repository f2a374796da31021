#ifndef SELVAGE_DOMAIN_H
#define SELVAGE_DOMAIN_H
#endif
