// Pointer arithmetic, casts, differences, comparisons, and a null argument.
//! buffer data int 1024 random 0 100
//! buffer out int 64
//! launch pointers global=64 local=16 out data null int:64
//! launch pointers global=64 local=16 out data data int:32
__kernel void pointers(__global int *out, __global const int *data, __global const int *optional,
                       int pitch)
{
    int i = get_global_id(0), sum = 0;
    __global const int *row = (__global const int *)((__global const char *)data + i * pitch);
    __global const int *end = row + 5, *largest = row;
    for (__global const int *at = row; at != end; at++)
        if (*at > *largest)
            largest = at;
    sum += data[largest - row] + end[-1] + 2 [row] + *(&row[3] - 1);
    sum += ((__global const uchar *)row)[5] + (int)((__global const long *)row)[1];
    __global const int(*matrix)[8] = (__global const int(*)[8])data;
    sum += matrix[i][i % 8];
    if (optional)
        sum += optional[i];
    if (largest < end - 2)
        sum++;
    out[i] = sum;
}
