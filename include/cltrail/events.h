/* What a replay yields: a kernel's sites and objects, and batches of events. Everything here is
 * owned by the library; a batch is valid only during the callback that receives it. */
#ifndef CLTRAIL_EVENTS_H
#define CLTRAIL_EVENTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CLTRAIL_KINDS(X)                                                                           \
    X(LOAD, "load")                                                                                \
    X(STORE, "store")                                                                              \
    X(ATOMIC, "atomic")                                                                            \
    X(BRANCH, "branch")                                                                            \
    X(BARRIER, "barrier")                                                                          \
    X(CALL, "call")                                                                                \
    X(RETURN, "return")                                                                            \
    X(MARK, "mark")

/* GENERIC describes sites only: each of their events names an object in a real space. */
#define CLTRAIL_SPACES(X)                                                                          \
    X(NONE, "")                                                                                    \
    X(GLOBAL, "global")                                                                            \
    X(LOCAL, "local")                                                                              \
    X(CONSTANT, "constant")                                                                        \
    X(IMAGE, "image")                                                                              \
    X(GENERIC, "generic")

/* The piece of syntax behind a site, where its kind leaves that open. */
#define CLTRAIL_FORMS(X)                                                                           \
    X(PLAIN, "")                                                                                   \
    X(IF, "if")                                                                                    \
    X(LOOP, "loop")  /* for and while: tested before each trip */                                  \
    X(DO_LOOP, "do") /* tested after each trip */                                                  \
    X(SWITCH, "switch")                                                                            \
    X(CONDITIONAL, "?:")                                                                           \
    X(AND, "&&") /* the outcome of the left operand */                                             \
    X(OR, "||")                                                                                    \
    X(ASYNC_COPY, "async copy") /* element e is moved by work-item e modulo the group's size */    \
    X(ASYNC_WAIT, "async wait") /* a barrier that orders only async copies */                      \
    X(SUB_GROUP, "sub-group")   /* a barrier for one sub-group */                                  \
    X(ATOMIC_LOAD, "atomic load")                                                                  \
    X(FLOAT_COORDINATES, "float coordinates") /* an image access; see cltrail_batch */             \
    X(ITEM_START,                                                                                  \
      "start") /* marks added by --device-clock; the value is the compute unit or -1 */            \
    X(ITEM_END, "end")

#define CLTRAIL_FAULTS(X)                                                                          \
    X(OVERFLOW, "signed overflow")                                                                 \
    X(DIVISION, "division by zero")                                                                \
    X(MUL24, "mul24 or mad24 operand out of range")                                                \
    X(UNSET, "unset variable")                                                                     \
    X(LOAD, "value loaded from out of bounds")

#define CLTRAIL_KIND_ENUM(id, name) CLTRAIL_KIND_##id,
#define CLTRAIL_SPACE_ENUM(id, name) CLTRAIL_SPACE_##id,
#define CLTRAIL_FORM_ENUM(id, name) CLTRAIL_FORM_##id,
#define CLTRAIL_FAULT_ENUM(id, name) CLTRAIL_FAULT_##id,
enum cltrail_kind { CLTRAIL_KINDS(CLTRAIL_KIND_ENUM) CLTRAIL_KIND_COUNT };
enum cltrail_space { CLTRAIL_SPACES(CLTRAIL_SPACE_ENUM) CLTRAIL_SPACE_COUNT };
enum cltrail_form { CLTRAIL_FORMS(CLTRAIL_FORM_ENUM) CLTRAIL_FORM_COUNT };
enum cltrail_fault { CLTRAIL_FAULTS(CLTRAIL_FAULT_ENUM) CLTRAIL_FAULT_COUNT };

const char *cltrail_kind_name(enum cltrail_kind kind);
const char *cltrail_space_name(enum cltrail_space space);
const char *cltrail_form_name(enum cltrail_form form);
const char *cltrail_fault_name(enum cltrail_fault fault);

enum { CLTRAIL_FENCE_LOCAL = 1, CLTRAIL_FENCE_GLOBAL = 2 };

struct cltrail_place {
    const char *file;
    uint32_t line;
};

/* A place in the source that makes events. A helper's sites are shared by all of its callers. */
struct cltrail_site {
    struct cltrail_place place;
    enum cltrail_kind kind;
    enum cltrail_form form;
    enum cltrail_space space;
    uint32_t size;        /* bytes accessed; an image's number of coordinates; a barrier's fences */
    bool probed;          /* it depends on a value that the device records */
    bool same_value;      /* a store of a value that is the same for every work-item of a launch */
    const char *function; /* the kernel or helper that holds it */
    const char *text;     /* the expression, macros expanded; a call's callee; a mark's name */
    uint32_t case_count;  /* a switch's labels, without default */
    const int64_t *cases;
};

/* Memory that a kernel can reach by name: a parameter or a variable. */
struct cltrail_object {
    const char *name;
    enum cltrail_space space;
    int32_t parameter; /* its position among the kernel's parameters, or -1 for a variable */
    uint64_t size;     /* a variable's bytes; a parameter's are in the launch */
};

/* Straight-line code. A helper has its own blocks for each call of it. */
struct cltrail_block {
    uint32_t call; /* which call of a helper it belongs to; 0 for the kernel's own body */
    uint32_t float_operations; /* per execution by one work-item; a multiply-add is two */
    uint32_t place_count;
    const struct cltrail_place *places; /* the statements that start in it */
};

struct cltrail_kernel {
    const char *name;
    struct cltrail_place place;
    uint32_t site_count, object_count, block_count;
    const struct cltrail_site *sites;
    const struct cltrail_object *objects;
    const struct cltrail_block *blocks;
    uint32_t probe_count; /* values that the device records; 0 if the replay derives everything */
    const char *unseen;   /* accesses that no site covers (inline assembly, say), or "" */
};

/* Objects from cltrail_kernel.object_count on are the launch's shared-memory allocations, reached
 * through pointers loaded from memory. A pointer into none of them, or a null pointer, has no
 * object, and its offset is the address. */
#define CLTRAIL_NO_OBJECT UINT32_MAX

/* One site, executed in lockstep by some work-items of a work-group. */
struct cltrail_batch {
    uint32_t site;
    uint32_t object;
    uint32_t count;
    bool continued; /* the same execution as the last batch, whose lanes used another object */
    const uint16_t *lanes; /* linear local ids, x fastest, ascending */
    /* One per entry of lanes: an access's byte offset, a branch's outcome, a switch's or mark's
     * value, an image's x. Null for barriers, calls and returns. */
    const int64_t *values;
    const int64_t *y,
        *z; /* an image's other coordinates, or null; floats are given as their bits */
    const int64_t *times; /* a mark's device clock under --device-clock, or null */
    /* If set, values[i] is base plus the dot product of step and that work-item's local id. */
    bool affine;
    int64_t base, step[3];
    /* The same work-items as `lanes`, for the whole work-group: lane l is bit l % 64 of word l
     * / 64. */
    const uint64_t *mask;
    const uint64_t *taken; /* of a branch: those of them whose value is not 0; otherwise null */
};

/* Undefined behaviour whose result reached a site. The site's event follows, with a guess. */
struct cltrail_undefined {
    enum cltrail_fault fault;
    struct cltrail_place origin;
    uint32_t site;
    uint32_t lane; /* the first work-item affected */
};

/* Callbacks may be null. One that returns false ends the replay with CLTRAIL_REPLAY_STOPPED. */
struct cltrail_visitor {
    void *context;
    bool (*batch)(void *context, const struct cltrail_batch *batch);
    /* These work-items enter the loop whose condition is batch->site. Not an event. */
    bool (*loop)(void *context, const struct cltrail_batch *batch);
    bool (*undefined)(void *context, const struct cltrail_undefined *undefined);
    uint64_t *block_counts; /* if not null, one per block: executions by work-items are added */
    /* These work-items start block batch->site, which has float operations. Not an event. */
    bool (*arithmetic)(void *context, const struct cltrail_batch *batch);
};

#define CLTRAIL_REPLAY_RESULTS(X)                                                                  \
    X(OK, "replayed")                                                                              \
    X(VERIFIED, "replayed, and equal to the device's checksum")                                    \
    X(MISMATCH, "the replay disagrees with what the device recorded")                              \
    X(INCOMPLETE, "replayed only up to the first value that is not in the trace")                  \
    X(DAMAGED, "the recorded values are damaged")                                                  \
    X(TOO_LONG, "the replay ran past its limit of steps")                                          \
    X(NO_MEMORY, "out of memory")                                                                  \
    X(STOPPED, "stopped by the caller")

#define CLTRAIL_REPLAY_ENUM(id, name) CLTRAIL_REPLAY_##id,
enum cltrail_replay_result { CLTRAIL_REPLAY_RESULTS(CLTRAIL_REPLAY_ENUM) };

const char *cltrail_replay_result_text(enum cltrail_replay_result result);

#ifdef __cplusplus
}
#endif
#endif
