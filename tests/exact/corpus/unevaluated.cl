// Expressions that look like accesses and are none.
//! buffer data int 128 iota
//! launch unevaluated global=32 local=16 data
struct pair {
    int first, rest[3];
};

__kernel void unevaluated(__global struct pair *data)
{
    int i = get_global_id(0);
    char room[sizeof(data[0].rest) / sizeof data->rest[0]];
    __global int *rest = data[i].rest;
    __global int *first = &data[i].first;
    __global int *same = &*first;
    int4 vector = 0;
    rest[sizeof room - 1] = sizeof(data[data[i].first]) + vec_step(vector);
    same[i - get_global_id(0)] = sizeof(*first);
}
