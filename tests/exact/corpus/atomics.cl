// Every atomic function, with results that feed addresses. Each work-item has its own cells.
//! buffer cells int 256 random 0 15
//! buffer table int 64 iota
//! buffer floats float 64 random 0 1
//! buffer out int 64
//! launch atomics global=64 local=16 out cells table floats
__kernel void atomics(__global int *out, volatile __global int *cells, __global const int *table,
                      __global float *floats)
{
    volatile __global int *mine = cells + 4 * get_global_id(0);
    int sum = table[atomic_add(mine, 3)];
    sum += table[atomic_sub(mine, 1)] + table[atomic_inc(mine + 1)];
    sum += table[atomic_dec(&mine[1])] + table[atomic_xchg(&mine[2], 9)];
    if (atomic_min(mine + 3, 7) > 7)
        sum += atomic_max(mine + 3, 11);
    sum += atomic_and(mine, 14) + atomic_or(mine, 1) + atomic_xor(mine, 6);
    for (int guess = 0; atomic_cmpxchg(mine + 1, guess, 40) != guess;)
        guess++;
    atomic_xchg(floats + get_global_id(0), 2.0f);
    out[get_global_id(0)] = sum;
}
