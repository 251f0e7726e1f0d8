/* Makes the checksums of a mutated trace right again, so that the mutation reaches the parsers. */
#ifndef CLTRAIL_TESTS_RESEAL_H
#define CLTRAIL_TESTS_RESEAL_H

#include <stddef.h>
#include <stdint.h>

/* Goes through the blocks for as long as their magic numbers are right. Where the key of a raw
 * block changes, later mentions of the old key change with it. */
void reseal(uint8_t *file, size_t size);

#endif
