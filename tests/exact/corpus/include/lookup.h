#ifndef LOOKUP_H
#define LOOKUP_H
#include "wrap.h"

int lookup(__global const int *table, int index)
{
    return table[WRAP(index)];
}
#endif
