#include "host/ir/program.h"

#define NAME(id, name) name,
#define OP_INFO(id, name, class, operands) {name, class, operands},

const struct ir_op_info ir_ops[IR_OP_COUNT] = {IR_OPS(OP_INFO)};
const char *const ir_query_names[IR_QUERY_COUNT] = {IR_QUERIES(NAME)};

#define NAME_FUNCTION(function, type, LIST)                                                        \
    __attribute__((visibility("default"))) const char *function(enum type value)                   \
    {                                                                                              \
        static const char *const names[] = {LIST(NAME)};                                           \
        return (size_t)value < sizeof names / sizeof *names ? names[value] : "";                   \
    }

NAME_FUNCTION(cltrail_kind_name, cltrail_kind, CLTRAIL_KINDS)
NAME_FUNCTION(cltrail_space_name, cltrail_space, CLTRAIL_SPACES)
NAME_FUNCTION(cltrail_form_name, cltrail_form, CLTRAIL_FORMS)
NAME_FUNCTION(cltrail_fault_name, cltrail_fault, CLTRAIL_FAULTS)
NAME_FUNCTION(cltrail_replay_result_text, cltrail_replay_result, CLTRAIL_REPLAY_RESULTS)
