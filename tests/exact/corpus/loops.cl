// Each kind of loop, with parts left out, break and continue, and none or one trip.
//! buffer data int 128 random 0 9
//! buffer out int 64
//! launch loops global=64 local=32 out data
__kernel void loops(__global int *out, __global const int *data)
{
    int i = get_global_id(0), sum = 0, k = 0;
    for (;;) {
        if (data[i + k] > 6 || k == 9)
            break;
        k++;
    }
    for (; k > 0;)
        sum += data[k--];
    for (k = i % 4;; k += 2)
        if (k > 4)
            break;
    do {
        if (data[k] & 1)
            continue;
        sum += data[k + 1];
    } while (++k < 9);
    for (int up = 0, down = i % 6; up < down; up++, down--)
        for (int inner = up; inner < data[down] / 3; inner++)
            sum += data[inner];
    while (k-- > i)
        ;
    out[i] = sum + data[k + 1];
}
