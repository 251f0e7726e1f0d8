/* What the parts of the parser share. */
#ifndef CLTRAIL_INSTRUMENT_PARSER_H
#define CLTRAIL_INSTRUMENT_PARSER_H

#include "host/instrument/parse/tree.h"

#include <clang-c/Index.h>

/* translate.c */
struct translation {
    struct unit *unit;
    CXTranslationUnit clang;
    size_t prefix;  /* bytes of our own declarations before the unit's text */
    GArray *errors; /* struct parse_error */
};

struct parse_error {
    size_t offset;
    const char *message;
};

struct translation *translate(struct unit *unit);
size_t offset_of(const struct translation *translation, CXSourceLocation location);
const char *take_string(CXString string);
GArray *children_of(CXCursor cursor);

/* types.c */
const struct type *type_of(CXType clang);
const struct type *decayed(const struct type *type); /* an array as a pointer; else the same */

/* program.c */
struct parser {
    struct tree tree;
    GHashTable *functions; /* by the cursor of the definition */
    GHashTable *exported;  /* by mangled name */
    GHashTable *variables; /* by canonical cursor */
    struct translation *translation;
    struct function *function;
    GHashTable *labels; /* those seen so far in the function */
    unsigned depth;
};

struct function *parse_callee(struct parser *parser, CXCursor declaration);
struct variable *parse_variable(struct parser *parser, CXCursor declaration);

/* nodes.c */
struct node *parse_node(struct parser *parser, CXCursor cursor);
struct node *new_node(struct parser *parser, enum node_kind kind, CXCursor cursor);
void add_children(struct parser *parser, struct node *node, const CXCursor *cursors, size_t count);
bool evaluate(CXCursor cursor, int64_t *value);
void count_modification(struct node *lvalue, int change);

/* expressions.c */
struct node *parse_expression(struct parser *parser, CXCursor cursor, const CXCursor *children,
                              size_t count);

#endif
