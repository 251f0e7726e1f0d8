// Assignments, increments and commas inside addresses, on variables and on memory.
//! buffer cursor int 64 random 0 3
//! buffer data int 1024 random 0 7
//! launch effects global=64 local=16 data cursor
__kernel void effects(__global int *data, __global int *cursor)
{
    int i = get_global_id(0), k = 0, j;
    __global int *row = data + 16 * i;
    row[k++] = 1;
    row[++k] += 2;
    row[j = k + 3]--;
    row[cursor[i]++] <<= 1;
    row[--cursor[i] + 8] |= row[(k += 2, k)];
    row[15] = row[14] = cursor[i] += 2;
    j = (row[13] = j) + 1;
    row[j] ^= row[row[12] %= 5];
    *row++ = 3;
    *++row -= 1;
}
