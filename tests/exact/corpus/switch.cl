// Fall-through, a default in the middle, nesting, and break and continue inside a switch.
//! buffer code char 256 random -2 6
//! buffer table int 16 iota
//! buffer out int 64
//! launch interpret global=64 local=16 out code table
enum opcode { NOTHING = -2, ADD = 0, DOUBLE, SKIP, NESTED = 5 };

__kernel void interpret(__global int *out, __global const char *code, __global const int *table)
{
    int i = get_global_id(0), value = 0;
    for (int step = 0; step < 4; step++) {
        switch (code[4 * i + step]) {
        case ADD:
            value += table[1];
        case DOUBLE:
            value *= 2;
            break;
        default:
            value += table[value & 15];
            break;
        case SKIP:
        case NOTHING:
            continue;
        case NESTED: {
            switch ((i + step) % 3) {
            case 1 + 1:
                value += table[7];
            }
        }
        }
        value += table[step];
    }
    switch (get_global_id(0) % 5) {
    case 0:
        return;
    case 3:
        value++;
    }
    out[i] = value;
}
