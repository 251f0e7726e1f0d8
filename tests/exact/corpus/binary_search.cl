// Addresses that follow from the outcomes of earlier comparisons.
//! buffer sorted int 1000 ascending 0 9
//! buffer keys int 128 random -10 5000
//! buffer found int 128
//! launch search global=128 local=64 found sorted keys int:1000
__kernel void search(__global int *found, __global const int *sorted, __global const int *keys,
                     int n)
{
    int key = keys[get_global_id(0)], low = 0, high = n;
    while (low < high) {
        int middle = (low + high) / 2;
        if (sorted[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    found[get_global_id(0)] = low;
}
