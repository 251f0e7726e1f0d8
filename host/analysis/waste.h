/* Finds where a profile's kernels waste the most, and ranks those places. */
#ifndef CLTRAIL_ANALYSIS_WASTE_H
#define CLTRAIL_ANALYSIS_WASTE_H

#include "host/analysis/profile.h"

#define WASTE_KINDS(X)                                                                             \
    X(UNCOALESCED, "uncoalesced", "uncoalesced access")                                            \
    X(BANK_CONFLICTS, "bank-conflicts", "bank conflicts")                                          \
    X(DIVERGENCE, "divergence", "divergent branch")                                                \
    X(UNEVEN_LOOP, "uneven-loop", "uneven loop")                                                   \
    X(REREADS, "rereads", "repeated reads")                                                        \
    X(CONTENTION, "atomic-contention", "contended atomic")                                         \
    X(CACHE_SETS, "cache-sets", "cache set conflicts")                                             \
    X(BARRIER_WAIT, "barrier-wait", "waiting at a barrier")                                        \
    X(UNEVEN_GROUPS, "uneven-groups", "uneven work-groups")                                        \
    X(SMALL_GROUPS, "small-groups", "work-groups too small")

#define WASTE_ENUM(id, name, title) WASTE_##id,
enum waste_kind { WASTE_KINDS(WASTE_ENUM) };

struct waste {
    enum waste_kind kind;
    const struct kernel_profile *kernel;
    const struct tally *tally; /* the worst of its sites; null if it is the whole kernel's */
    uint32_t sites;            /* of one line and object; for rereads, of one object */
    double steps;              /* in the units of a tally's cost */
    double share;              /* of the kernel's cost */
    double sectors;            /* moved by its sites */
};

/* An array of struct waste, the most steps first. It borrows the profile. */
GArray *waste_rank(const struct profile *profile);

/* The stride at which a site's accesses crowd into so few cache sets that they evict one another
 * before they are used again, or null. */
const struct stride *crowding_stride(const struct model *model, const struct kernel_profile *kernel,
                                     const struct tally *tally);

/* The local object that the kernel stores the most bytes in, or -1; and of those bytes, the share
 * that is never read. */
int32_t main_tile(const struct kernel_profile *kernel, double *unread_share);

#endif
