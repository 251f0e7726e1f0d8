#include "host/instrument/shadow/shadow.h"
#include "kernels/coding.h"

bool writes_stream(const struct draft *draft, const struct point *point)
{
    return point && point->probe != IR_NONE &&
           draft_probe(draft, point->probe)->coding >= IR_CODING_BITS;
}

static const char *as_integer(const struct type *type, const char *value)
{
    if (type->kind == TYPE_FLOAT)
        return pool_format("as_uint(%s)", value);
    if (type->kind != TYPE_POINTER)
        return value;
    bool generic = type->element->space == CLTRAIL_SPACE_GENERIC;
    return pool_format("ct_%saddress(%s)", generic ? "generic_" : "", value);
}

static void append_word(const struct draft *draft, GString *out, const struct ir_probe *probe,
                        uint32_t word, const char *value)
{
    uint32_t where = probe->where + word;
    switch (probe->coding) {
    case IR_CODING_COLUMN:
        g_string_append_printf(out, "ct_column(" STATE ", %u, %s), ", where, value);
        break;
    case IR_CODING_FLAG:
        g_string_append_printf(out, "ct_flag(" STATE ", %u, %u, %s), ", where, probe->shift, value);
        break;
    case IR_CODING_COUNT:
        g_string_append_printf(out, "ct_count(" STATE ", %u, %s ^ %u), ",
                               where - (draft->held_columns - draft->counters), value,
                               probe->shift);
        break;
    case IR_CODING_BITS:
        g_string_append_printf(out, "ct_bits(" STATE ", %u, %s & %uu), ", probe->bits, value,
                               (1U << probe->bits) - 1);
        break;
    default:
        g_string_append_printf(out, "ct_delta(" STATE ", %u, %s), ", where % CT_HISTORY, value);
    }
}

void append_record(const struct draft *draft, GString *out, const struct point *point,
                   const char *value)
{
    if (!point || point->probe == IR_NONE)
        return;
    const struct ir_probe *probe = draft_probe(draft, point->probe);
    value = as_integer(point->type, value);
    append_word(draft, out, probe, 0, pool_format("(uint)%s", value));
    if (probe->bits > 32)
        append_word(draft, out, probe, 1, pool_format("(uint)((ulong)%s >> 32)", value));
}

void append_check(GString *out, const struct point *point, const char *value)
{
    if (point->checked)
        g_string_append_printf(out, "ct_check(" STATE ", %u, (uint)%s), ", point->id,
                               as_integer(point->type, value));
}

/* As statements. */
void append_bases(const struct draft *draft, GString *out, const struct variable *variable)
{
    for (uint32_t i = 0; i < draft->objects->len; i++) {
        const struct draft_object *object = draft_object(draft, i);
        if (object->variable == variable && object->ir.base != IR_NONE)
            g_string_append_printf(out, " ct_base(" STATE ", %u, ct_address(%s%s));",
                                   object->ir.base, object->info.parameter < 0 ? "&" : "",
                                   variable->name);
    }
}
