// A loop that floats end, with a compound condition.
//! buffer out int 512
//! launch mandelbrot global=32,16 local=8,4 out int:60
__kernel void mandelbrot(__global int *out, int limit)
{
    float cx = get_global_id(0) * 0.0625f - 1.5f, cy = get_global_id(1) * 0.0625f;
    float x = 0, y = 0;
    int steps = 0;
    while (steps < limit && fma(x, x, y * y) < 4.0f) {
        float next = fma(x, x, fma(-y, y, cx));
        y = fma(2 * x, y, cy);
        x = next;
        steps++;
    }
    out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = steps;
}
