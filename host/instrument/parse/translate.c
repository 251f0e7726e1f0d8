/* Hands a unit to libclang. */
#include "host/instrument/parse/parser.h"

#include <string.h>

const char *take_string(CXString string)
{
    const char *text = clang_getCString(string);
    text = text ? pool_text(text, strlen(text)) : "";
    clang_disposeString(string);
    return text;
}

static enum CXChildVisitResult collect(CXCursor cursor, CXCursor, CXClientData children)
{
    enum CXCursorKind kind = clang_getCursorKind(cursor);
    if (!clang_isReference(kind) && !clang_isAttribute(kind))
        g_array_append_val(children, cursor);
    return CXChildVisit_Continue;
}

GArray *children_of(CXCursor cursor)
{
    GArray *children = g_array_new(false, false, sizeof(CXCursor));
    clang_visitChildren(cursor, collect, children);
    return children;
}

size_t offset_of(const struct translation *translation, CXSourceLocation location)
{
    unsigned offset;
    clang_getExpansionLocation(location, nullptr, nullptr, nullptr, &offset);
    return MIN(offset - MIN(offset, translation->prefix), translation->unit->size);
}

/* clang's as_TYPE is a macro, whose arguments have no usable extents. As a function, they do. */
static void declare_reinterpretations(GString *text, const struct unit *unit)
{
    static const char *const scalars[] = {"char", "uchar", "short", "ushort", "int",   "uint",
                                          "long", "ulong", "half",  "float",  "double"};
    static const char *const lengths[] = {"", "2", "3", "4", "8", "16"};
    size_t scalar_count = G_N_ELEMENTS(scalars) - !!strstr(unit->clang_arguments, "-cl_khr_fp64");
    g_autoptr(GRegex) pattern = g_regex_new("\\bas_((u?(char|short|int|long)|half|float|double)(2|"
                                            "3|4|8|16)?|size_t|ptrdiff_t|u?intptr_t)\\b",
                                            G_REGEX_RAW, 0, nullptr);
    g_autoptr(GHashTable) done = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    g_autoptr(GMatchInfo) match = nullptr;
    g_string_append(text, "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n");
    for (g_regex_match(pattern, unit->text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, nullptr)) {
        char *type = g_match_info_fetch(match, 1);
        if (!g_hash_table_add(done, type))
            continue;
        g_string_append_printf(text, "#undef as_%s\n", type);
        for (size_t i = 0; i < scalar_count * G_N_ELEMENTS(lengths); i++)
            g_string_append_printf(text, "__attribute__((overloadable)) %s as_%s(%s%s);\n", type,
                                   type, scalars[i / G_N_ELEMENTS(lengths)],
                                   lengths[i % G_N_ELEMENTS(lengths)]);
    }
}

static void run_clang(struct translation *translation, const GString *text, bool full_header)
{
    static CXIndex index;
    if (!index)
        index = clang_createIndex(0, 0);
    const char *arguments = pool_format(
        "%s\n-xcl\n-Wno-everything\n-ferror-limit=0\n-fbracket-depth=1024\n-Dasm=__asm__\n"
        "-Dtypeof=__typeof__\n-isystem\n%s%s",
        translation->unit->clang_arguments, tool_path("clang/include", CLANG_INCLUDE),
        full_header ? "\n-cl-no-stdinc\n-include\nopencl-c.h" : "");
    g_auto(GStrv) argv = g_strsplit(arguments, "\n", -1);
    struct CXUnsavedFile file = {"unit.cl", text->str, text->len};
    enum CXErrorCode status =
        clang_parseTranslationUnit2(index, file.Filename, (const char *const *)argv,
                                    (int)g_strv_length(argv), &file, 1, 0, &translation->clang);
    if (status != CXError_Success)
        refuse("libclang failed on the source (error %d)", status);

    g_array_set_size(translation->errors, 0);
    for (unsigned i = 0; i < clang_getNumDiagnostics(translation->clang); i++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(translation->clang, i);
        if (clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error) {
            struct parse_error error = {
                offset_of(translation, clang_getDiagnosticLocation(diagnostic)),
                take_string(clang_getDiagnosticSpelling(diagnostic))};
            g_array_append_val(translation->errors, error);
        }
        clang_disposeDiagnostic(diagnostic);
    }
}

struct translation *translate(struct unit *unit)
{
    g_autoptr(GString) text = g_string_new("void " MARK_FUNCTION "(__constant char *, long);\n");
    declare_reinterpretations(text, unit);
    struct translation *translation = POOL_NEW(struct translation, 1);
    translation->unit = unit;
    translation->prefix = text->len;
    translation->errors = g_array_new(false, false, sizeof(struct parse_error));
    g_string_append(text, unit->text);
    run_clang(translation, text, false);
    /* Vendors' built-ins are only in the full header, which takes far longer to read. */
    if (translation->errors->len)
        run_clang(translation, text, true);
    return translation;
}

bool unit_parses(struct unit *unit)
{
    return translate(unit)->errors->len == 0;
}
