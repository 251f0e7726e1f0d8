__kernel void mandelbrot(__global int *image, float width, int limit)
{
    int column = get_global_id(0), row = get_global_id(1), side = get_global_size(0);
    float cx = width * ((float)column / side - 0.7f), cy = width * ((float)row / side - 0.5f);
    float x = 0, y = 0;
    int steps = 0;
    while (steps < limit && x * x + y * y < 4) {
        float next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
        steps++;
    }
    image[row * side + column] = steps;
}
