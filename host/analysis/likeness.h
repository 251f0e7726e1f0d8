/* One kernel can have several replay programs: it may be built twice, and a launch may load an
 * index from the trace's copy of a buffer where another recorded it. Analyses take them as one. */
#ifndef CLTRAIL_ANALYSIS_LIKENESS_H
#define CLTRAIL_ANALYSIS_LIKENESS_H

#include <glib.h>

/* For a hash table of struct cltrail_kernel. Kernels are alike if they have the same name, sites,
 * objects and blocks, so that a number means the same in both. */
guint kernel_hash(const void *pointer);
gboolean kernels_alike(const void *left, const void *right);

#endif
