/* A program's functions and variables. Bodies are parsed only as calls reach them. */
#include "host/instrument/parse/parser.h"

#include <string.h>

struct definition {
    CXCursor cursor, body;
    struct translation *translation;
    bool started;
};

static guint hash_cursor(const void *cursor)
{
    return clang_hashCursor(*(const CXCursor *)cursor);
}

static gboolean equal_cursors(const void *a, const void *b)
{
    return (gboolean)clang_equalCursors(*(const CXCursor *)a, *(const CXCursor *)b);
}

static CXCursor *keep_cursor(CXCursor cursor)
{
    return memcpy(POOL_NEW(CXCursor, 1), &cursor, sizeof cursor);
}

static void refuse_errors(const struct translation *translation, size_t start, size_t end)
{
    for (size_t i = 0; i < translation->errors->len; i++) {
        struct parse_error error = g_array_index(translation->errors, struct parse_error, i);
        struct cltrail_place place = unit_place(translation->unit, error.offset);
        if (error.offset >= start && error.offset < end)
            refuse("clang cannot parse %s:%u: %s", place.file, place.line, error.message);
    }
}

struct variable *parse_variable(struct parser *parser, CXCursor declaration)
{
    CXCursor key = clang_getCanonicalCursor(declaration);
    struct variable *variable = g_hash_table_lookup(parser->variables, &key);
    if (variable)
        return variable;
    CXCursor definition = clang_getCursorDefinition(declaration);
    declaration = clang_Cursor_isNull(definition) ? declaration : definition;
    variable = POOL_NEW(struct variable, 1);
    g_hash_table_insert(parser->variables, keep_cursor(key), variable);
    variable->name = take_string(clang_getCursorSpelling(declaration));
    variable->unit = parser->translation->unit;
    variable->type = type_of(clang_getCursorType(declaration));
    /* libclang shows an array parameter as it was written. */
    if (clang_getCursorKind(declaration) == CXCursor_ParmDecl) {
        variable->type = decayed(variable->type);
        return variable;
    }
    variable->is_program_scope =
        clang_getCursorKind(clang_getCursorSemanticParent(declaration)) == CXCursor_TranslationUnit;
    CXCursor initialiser = clang_Cursor_getVarDeclInitializer(declaration);
    if (clang_Cursor_isNull(initialiser))
        return variable;
    variable->initialiser = parse_node(parser, initialiser);
    if (is_integer(variable->type) && variable->type->space == CLTRAIL_SPACE_CONSTANT)
        variable->has_value = evaluate(initialiser, &variable->value);
    return variable;
}

static void parse_function(struct parser *outer, struct function *function)
{
    struct definition *definition = function->cursor;
    if (definition->started && !function->body)
        refuse("%s is recursive", function->name);
    if (definition->started)
        return;
    definition->started = true;
    struct parser parser = *outer;
    g_autoptr(GHashTable) labels = g_hash_table_new(g_str_hash, g_str_equal);
    parser.translation = definition->translation;
    parser.function = function;
    parser.labels = labels;

    CXSourceRange extent = clang_getCursorExtent(definition->body);
    refuse_errors(parser.translation, offset_of(parser.translation, clang_getRangeStart(extent)),
                  offset_of(parser.translation, clang_getRangeEnd(extent)));
    function->result = type_of(clang_getCursorResultType(definition->cursor));
    function->parameter_count = (uint32_t)clang_Cursor_getNumArguments(definition->cursor);
    function->parameters = POOL_NEW(struct variable *, function->parameter_count);
    for (uint32_t i = 0; i < function->parameter_count; i++)
        function->parameters[i] =
            parse_variable(&parser, clang_Cursor_getArgument(definition->cursor, i));
    function->body = parse_node(&parser, definition->body);
}

static struct function *find_function(const struct parser *parser, CXCursor declaration)
{
    CXCursor definition = clang_getCursorDefinition(declaration);
    if (!clang_Cursor_isNull(definition))
        return g_hash_table_lookup(parser->functions, &definition);
    if (parser->tree.units->len == 1)
        return nullptr;
    return g_hash_table_lookup(parser->exported,
                               take_string(clang_Cursor_getMangling(declaration)));
}

struct function *parse_callee(struct parser *parser, CXCursor declaration)
{
    struct function *function = find_function(parser, declaration);
    if (function)
        parse_function(parser, function);
    return function;
}

/* A cursor's extent may leave out leading attributes, so look back from the name. */
static size_t specifiers_start(const struct unit *unit, size_t previous_end, size_t name)
{
    size_t start = unit_skip_space(unit, previous_end);
    for (size_t at = start; at < name; at = unit_skip_space(unit, unit_token_end(unit, at)))
        if (unit->text[at] == ';' || unit->text[at] == '}')
            start = unit_skip_space(unit, at + 1);
    return start;
}

static void add_definition(struct parser *parser, struct translation *translation, CXCursor cursor,
                           struct declaration *declaration)
{
    const struct unit *unit = translation->unit;
    g_autoptr(GArray) children = children_of(cursor);
    struct definition *definition = POOL_NEW(struct definition, 1);
    *definition = (struct definition){cursor, g_array_index(children, CXCursor, children->len - 1),
                                      translation, false};
    CXSourceRange extent = clang_getCursorExtent(definition->body);
    declaration->body_start = offset_of(translation, clang_getRangeStart(extent));
    declaration->body_end = offset_of(translation, clang_getRangeEnd(extent));

    struct function *function = POOL_NEW(struct function, 1);
    function->name = take_string(clang_getCursorSpelling(cursor));
    function->unit = translation->unit;
    function->name_offset = declaration->name;
    function->cursor = definition;
    function->is_kernel = g_regex_match_simple(
        "\\b(__)?kernel\\b", unit_excerpt(unit, declaration->start, declaration->name), G_REGEX_RAW,
        0);
    g_hash_table_insert(parser->functions, keep_cursor(cursor), function);
    if (parser->tree.units->len > 1 && clang_getCursorLinkage(cursor) == CXLinkage_External)
        g_hash_table_insert(parser->exported, (char *)take_string(clang_Cursor_getMangling(cursor)),
                            function);
}

/* Errors in the bodies of functions matter only once the kernel reaches them. */
static void scan_unit(struct parser *parser, struct unit *unit, GArray *cursors)
{
    struct translation *translation = translate(unit);
    g_autoptr(GArray) top = children_of(clang_getTranslationUnitCursor(translation->clang));
    size_t previous_end = 0, checked = 0;
    for (size_t i = 0; i < top->len; i++) {
        CXCursor cursor = g_array_index(top, CXCursor, i);
        CXSourceLocation location = clang_getCursorLocation(cursor);
        if (clang_getCursorKind(cursor) != CXCursor_FunctionDecl ||
            !clang_Location_isFromMainFile(location) || !offset_of(translation, location))
            continue;
        struct declaration declaration = {.unit = unit, .name = offset_of(translation, location)};
        if (declaration.name < previous_end)
            continue; /* a built-in, declared where it is first used */
        declaration.start = specifiers_start(unit, previous_end, declaration.name);
        previous_end = declaration.name;
        if (clang_isCursorDefinition(cursor)) {
            add_definition(parser, translation, cursor, &declaration);
            refuse_errors(translation, checked, declaration.body_start);
            previous_end = checked = declaration.body_end;
        }
        g_array_append_val(parser->tree.declarations, declaration);
        g_array_append_val(cursors, cursor);
    }
    refuse_errors(translation, checked, SIZE_MAX);
}

struct tree parse_kernel(GPtrArray *units, const char *name)
{
    g_autoptr(GHashTable) functions = g_hash_table_new(hash_cursor, equal_cursors);
    g_autoptr(GHashTable) variables = g_hash_table_new(hash_cursor, equal_cursors);
    g_autoptr(GHashTable) exported = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) cursors = g_array_new(false, false, sizeof(CXCursor));
    struct parser parser = {
        .tree = {.units = units,
                 .declarations = g_array_new(false, false, sizeof(struct declaration))},
        .functions = functions,
        .exported = exported,
        .variables = variables};
    for (size_t i = 0; i < units->len; i++)
        scan_unit(&parser, units->pdata[i], cursors);
    for (size_t i = 0; i < cursors->len; i++) {
        struct declaration *declaration =
            &g_array_index(parser.tree.declarations, struct declaration, i);
        declaration->function = find_function(&parser, g_array_index(cursors, CXCursor, i));
        if (declaration->body_end && declaration->function &&
            !strcmp(declaration->function->name, name))
            parser.tree.kernel = declaration->function;
    }
    if (!parser.tree.kernel)
        refuse("the source has no kernel named %s", name);
    parse_function(&parser, parser.tree.kernel);
    return parser.tree;
}
