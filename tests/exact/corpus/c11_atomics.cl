// C11 atomics with explicit orders and scopes.
//! needs -cl-std=CL3.0 __opencl_c_atomic_scope_device
//! options -cl-std=CL3.0
//! buffer keys int 64 random 0 7
//! buffer counts int 8
//! buffer cells int 64 random 0 5
//! launch count global=64 local=16 counts cells keys
#define RELAXED memory_order_relaxed
__kernel void count(__global atomic_int *counts, __global atomic_int *cells,
                    __global const int *keys)
{
    __local atomic_int total;
    int i = get_global_id(0);
    if (get_local_id(0) == 0)
        atomic_init(&total, 0);
    work_group_barrier(CLK_LOCAL_MEM_FENCE);
    atomic_fetch_add_explicit(&total, keys[i], RELAXED, memory_scope_work_group);
    work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group);
    int sum = atomic_load_explicit(&total, RELAXED, memory_scope_work_group);
    atomic_fetch_max_explicit(counts + (sum + keys[i]) % 8, i, RELAXED);
    int expected = 0;
    while (!atomic_compare_exchange_strong_explicit(cells + i, &expected, 9, RELAXED, RELAXED))
        ;
    atomic_store_explicit(cells + i, keys[expected], RELAXED);
}
