/* A unit's shadow source: the coder, then the app's text with the kernel's functions rewritten and
 * the bodies of all others left out. */
#include "host/instrument/shadow/shadow.h"

#include <inttypes.h>
#include <string.h>

static const char coder_source[] = {
#embed "../../../kernels/device.h" suffix(, )
#embed "../../../kernels/layout.h" suffix(, )
#embed "../../../kernels/coding.h" suffix(, )
#embed "../../../kernels/coder.cl" suffix(, )
    0};

static uint32_t unit_number(const struct draft *draft, const struct unit *unit)
{
    guint number = 0;
    g_ptr_array_find(draft->tree.units, unit, &number);
    return number;
}

static void append_edge(const struct draft *draft, GString *out, int end)
{
    if (!draft->clock)
        return;
    g_string_append_printf(out, " ulong ct_time_ = %s; int ct_unit_ = %s; ", draft->clock,
                           draft->compute_unit ? draft->compute_unit : "0");
    append_record(draft, out, draft->edge_units[end], "ct_unit_");
    append_record(draft, out, draft->edge_clocks[end], "ct_time_");
    g_string_append(out, "(void)0;");
}

static void append_coder(const struct draft *draft, GString *out)
{
    const ct_shape *shapes = draft->summary.shapes;
    g_string_append_printf(
        out,
        "#ifdef CT_CHECKED\n#define CT_BASES %u\n#else\n#define CT_BASES %u\n#endif\n"
        "#define CT_PROBE_COLUMNS %u\n#define CT_HELD_COLUMNS %u\n"
        "#define CT_COUNTERS %u\n#define CT_HAS_STREAM %u\n",
        shapes[1].bases, shapes[0].bases, shapes[0].probe_columns, draft->held_columns,
        draft->counters, shapes[0].has_stream);
    /* A group that defers itself skips every barrier. */
    const struct node *body = draft->tree.kernel->body;
    if (body->may_skip_wait || (body->waits && shapes[0].has_stream))
        g_string_append(out, "#define CT_MAY_SKIP_BARRIERS\n");
    if (draft->clock && strstr(draft->clock, "ct_nvidia"))
        g_string_append(out, "#define CT_NVIDIA\n");
    g_string_append(out, coder_source);
    for (uint32_t i = 0; i < draft->tree.units->len; i++)
        g_string_append_printf(out, "void ct_unit_%u(ct_state *" STATE ");\n", i);
}

/* Comes after the app's text, where all of its types and variables are in scope. */
static void append_unit_function(const struct draft *draft, const struct unit *unit, GString *out)
{
    g_string_append_printf(out, "\nvoid ct_unit_%u(ct_state *" STATE ") {",
                           unit_number(draft, unit));
    for (uint32_t i = 0; i < draft->objects->len; i++) {
        const struct variable *variable = draft_object(draft, i)->variable;
        if (variable->is_program_scope && variable->unit == unit)
            append_bases(draft, out, variable);
    }
    for (uint32_t i = 0; draft->tree.units->len == 1 && i < draft->layouts->len; i++) {
        const struct type *record = draft->layouts->pdata[i];
        if (record->size)
            g_string_append_printf(
                out,
                " typedef char ct_same_size_on_the_device_%u[sizeof(%s) == %" PRId64 " ? 1 : -1];",
                i, record->name, record->size);
    }
    g_string_append(out, " }\n");
}

static void append_kernel_start(const struct draft *draft, GString *out)
{
    const struct function *kernel = draft->tree.kernel;
    g_string_append(out, " ct_state ct_own_, *" STATE " = &ct_own_; if (!ct_begin(" STATE
                         ", ct_work_, ct_piece_)) return; {");
    for (uint32_t i = 0; i < kernel->parameter_count; i++)
        append_bases(draft, out, kernel->parameters[i]);
    for (uint32_t i = 0; i < draft->tree.units->len; i++)
        g_string_append_printf(out, " ct_unit_%u(" STATE ");", i);
    append_edge(draft, out, false);
    g_string_append(out, " }");
}

static void append_body(const struct draft *draft, const struct function *function, GString *out)
{
    g_autoptr(GString) temporaries = g_string_new("{");
    g_autoptr(GString) body = g_string_new(nullptr);
    splice_body(&(struct splicer){draft, function, temporaries, 0, END_LABEL}, body);
    g_string_append(out, temporaries->str);
    if (function == draft->tree.kernel)
        append_kernel_start(draft, out);
    g_string_append(out, body->str);
    if (function == draft->tree.kernel)
        g_string_append(out, "; " END_LABEL ": CT_JOIN ct_finish(" STATE "); CT_JOIN ");
    g_string_append_c(out, '}');
}

/* Text that is left out keeps its directives, which may hold for what follows. */
static void append_directives(const struct unit *unit, size_t start, size_t end, GString *out)
{
    for (const char *at = unit->text + start;
         (at = memchr(at, '\n', (size_t)(unit->text + end - at)));) {
        g_string_append_c(out, *at++);
        if (g_str_has_prefix(pool_text(at, strcspn(at, "\n")), "#pragma OPENCL") ||
            !strncmp(at, "#undef", 6) || !strncmp(at, "#line", 5))
            g_string_append_len(out, at, (gssize)strcspn(at, "\n"));
    }
}

/* A real call would put the coder's state in memory, for the whole kernel. */
static bool wants_inlining(const struct draft *draft, const struct declaration *declaration)
{
    enum { MOST_OPERATIONS = 30000 }; /* beyond which it could slow the driver's compiler */
    return declaration->function != draft->tree.kernel && declaration->body_end &&
           ct_columns(draft->summary.shapes[0]) && draft->code->len <= MOST_OPERATIONS &&
           !strstr(declaration->unit->text, "noinline");
}

/* Returns where the unit's own text goes on. */
static size_t append_signature(const struct draft *draft, const struct declaration *declaration,
                               GString *out)
{
    const struct unit *unit = declaration->unit;
    const struct function *function = declaration->function;
    size_t open = unit_token_end(unit, declaration->name);
    while (unit->text[open] && unit->text[open] != '(')
        open++;
    size_t close = unit_find(unit, open + 1, ')'), start = declaration->start;
    bool is_entry = function == draft->tree.kernel;
    if (wants_inlining(draft, declaration))
        g_string_append(out, " CT_INLINE ");
    if (function->is_kernel && !is_entry) { /* only a plain function can take our state */
        append_directives(unit, start, declaration->name, out);
        g_string_append(out, "void ");
        start = declaration->name;
    }
    g_string_append_len(out, unit->text + start,
                        (gssize)((function->parameter_count ? close : open + 1) - start));
    g_string_append(out, function->parameter_count ? ", " : "");
    g_string_append(out, is_entry ? "__global uint *restrict ct_work_, ct_piece ct_piece_"
                                  : "ct_state *" STATE);
    return close;
}

GString *shadow_source(const struct draft *draft, const struct unit *unit)
{
    GString *out = g_string_new(nullptr);
    survey(draft, draft->tree.kernel->body);
    append_coder(draft, out);
    g_string_append(out, "CT_FUNCTION void ct_finish(ct_state *" STATE ") {");
    append_edge(draft, out, true);
    g_string_append(out, " ct_end(" STATE "); }\n");

    size_t at = 0;
    for (uint32_t i = 0; i < draft->tree.declarations->len; i++) {
        const struct declaration *declaration =
            &g_array_index(draft->tree.declarations, struct declaration, i);
        if (declaration->unit != unit || !declaration->function)
            continue;
        if (declaration->function->body) {
            g_string_append_len(out, unit->text + at, (gssize)(MAX(declaration->start, at) - at));
            at = append_signature(draft, declaration, out);
        }
        if (!declaration->body_end)
            continue;
        g_string_append_len(out, unit->text + at, (gssize)(declaration->body_start - at));
        if (declaration->function->body) {
            append_body(draft, declaration->function, out);
        } else {
            g_string_append_c(out, ';');
            append_directives(unit, declaration->body_start, declaration->body_end, out);
        }
        at = declaration->body_end;
    }
    g_string_append(out, unit->text + at);
    append_unit_function(draft, unit, out);
    return out;
}
