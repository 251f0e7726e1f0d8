// Regular addresses under a comparison of data; the arguments change with each launch.
//! buffer keys float 128 random 0 1
//! launch exchange global=128 local=32 keys uint:2 uint:1
//! launch exchange global=128 local=32 keys uint:4 uint:2
//! launch exchange global=128 local=64 keys uint:4 uint:1
//! launch exchange global=128 local=16 keys uint:128 uint:64
__kernel void exchange(__global float *keys, uint run, uint distance)
{
    uint i = get_global_id(0), partner = i ^ distance;
    if (partner < i)
        return;
    float mine = keys[i], theirs = keys[partner];
    bool ascending = (i & run) == 0;
    if ((mine > theirs) == ascending) {
        keys[i] = theirs;
        keys[partner] = mine;
    }
}
