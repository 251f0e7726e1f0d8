// Jumps forward, backward, and out of nested loops.
//! buffer grid int 256 random 0 20
//! buffer out int 64
//! launch find global=64 local=32 out grid
__kernel void find(__global int *out, __global const int *grid)
{
    int i = get_global_id(0), at = -1, wanted = i % 24, retries = 0;
    if (i % 7 == 0)
        goto done;
again:
    for (int y = 0; y < 3; y++) {
        for (int x = 0; x < 4; x++) {
            at = i + y * 16 + x;
            if (grid[at] == wanted)
                goto done;
        }
    }
    wanted /= 2;
    if (++retries < 3)
        goto again;
    at = 0;
done:
    out[i] = at < 0 ? -1 : grid[at + retries];
}
