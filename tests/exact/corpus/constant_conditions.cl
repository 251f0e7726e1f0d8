// Conditions that the compiler folds are branches all the same.
//! buffer data int 64 random 0 9
//! launch folded global=32 local=16 data
#define INCREMENT(x)                                                                               \
    do {                                                                                           \
        (x)++;                                                                                     \
    } while (0)

__kernel void folded(__global int *data)
{
    int i = get_global_id(0);
    if (sizeof(int) == 4) // oracle: no branches
        data[i] += 2;
    if (0) // oracle: no branches
        data[i] = 0;
    while (1) { // oracle: no branches
        INCREMENT(data[i]); // oracle: no branches
        if (data[i] > 7)
            break;
    }
}
