// A struct passed by value, and private structs that hold pointers.
//! buffer data int 512 iota
//! buffer out int 64
//! launch strided global=8,8 local=4,2 out data int:5,2,40,8
typedef struct {
    int offset;
    int strides[2];
    int width;
} layout;

typedef struct {
    __global const int *base;
    layout shape;
} view;

view view_of(__global const int *data, layout shape)
{
    view made = {data + shape.offset, shape};
    return made;
}

int element(const view *from, int x, int y)
{
    return from->base[x * from->shape.strides[0] + y * from->shape.strides[1]];
}

__kernel void strided(__global int *out, __global const int *data, layout shape)
{
    int x = get_global_id(0), y = get_global_id(1);
    view first = view_of(data, shape), second = first;
    second.base += 7;
    second.shape.strides[1] = 3;
    out[y * shape.width + x] = element(&first, x, y) + element(&second, y, x);
}
