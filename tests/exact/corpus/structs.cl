// Members, nested structs, arrays inside them, and copies of whole structs.
//! buffer bodies int 640 random 0 3
//! buffer copies int 640
//! launch structs global=64 local=16 copies bodies
typedef struct {
    int x, y;
} point;

typedef struct body {
    char tag;
    point corners[2];
    short weights[4];
    struct {
        int next;
        uint flags;
    } link;
    int spare;
} body;

__kernel void structs(__global body *copies, __global const body *bodies)
{
    int i = get_global_id(0);
    __global const body *mine = &bodies[i];
    copies[i] = bodies[mine->link.next];
    point corner = mine->corners[i & 1];
    copies[i].weights[corner.x] = (*mine).tag;
    copies[i].corners[1] = corner;
    body whole = bodies[corner.y];
    copies[i].link.flags += bodies[whole.corners[0].y].weights[2];
}
