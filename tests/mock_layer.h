/* For a mock that is a layer: the entry point without which Khronos's loader skips it. */
#ifndef CLTRAIL_TESTS_MOCK_LAYER_H
#define CLTRAIL_TESTS_MOCK_LAYER_H

#include <CL/cl_layer.h>

cl_int clInitLayerWithProperties(cl_uint entries, const cl_icd_dispatch *target,
                                 cl_uint *entries_out, const cl_icd_dispatch **table_out,
                                 const cl_ulong *properties);

cl_int clInitLayerWithProperties(cl_uint entries, const cl_icd_dispatch *target,
                                 cl_uint *entries_out, const cl_icd_dispatch **table_out,
                                 const cl_ulong *)
{
    return clInitLayer(entries, target, entries_out, table_out);
}

#endif
