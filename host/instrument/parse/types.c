/* libclang's types as ours. */
#include "host/instrument/parse/parser.h"

#include <string.h>

/* clang's LangAS, which clang_getAddressSpace returns. */
enum {
    LANG_GLOBAL = 1,
    LANG_LOCAL,
    LANG_CONSTANT,
    LANG_PRIVATE,
    LANG_GENERIC,
    LANG_DEVICE,
    LANG_HOST
};

static enum cltrail_space space_of(CXType type)
{
    switch (clang_getAddressSpace(type)) {
    case LANG_GLOBAL:
    case LANG_DEVICE:
    case LANG_HOST:
        return CLTRAIL_SPACE_GLOBAL;
    case LANG_LOCAL:
        return CLTRAIL_SPACE_LOCAL;
    case LANG_CONSTANT:
        return CLTRAIL_SPACE_CONSTANT;
    case LANG_GENERIC:
        return CLTRAIL_SPACE_GENERIC;
    default:
        return CLTRAIL_SPACE_NONE;
    }
}

static void make_scalar(struct type *type, enum type_kind kind, enum ir_type ir, const char *name)
{
    struct leaf *leaf = POOL_NEW(struct leaf, 1);
    leaf->type = type;
    type->kind = kind;
    type->ir = ir;
    type->name = name;
    type->leaves = leaf;
    type->leaf_count = 1;
    type->partial = false;
}

const struct type *integer_type(enum ir_type ir)
{
    static const char *const names[] = {"char", "uchar", "short", "ushort",
                                        "int",  "uint",  "long",  "ulong"};
    static struct type types[IR_TYPE_COUNT];
    if (!types[ir].name) {
        make_scalar(&types[ir], TYPE_INTEGER, ir, names[ir]);
        types[ir].size = ir_type_bits(ir) / 8;
    }
    return &types[ir];
}

static void make_integer(struct type *type, bool is_signed)
{
    if (type->size > 8)
        return;
    enum ir_type ir = 2 * g_bit_nth_lsf((gulong)type->size, -1) + !is_signed;
    make_scalar(type, TYPE_INTEGER, ir, integer_type(ir)->name);
}

static void make_pointer(struct type *type, const struct type *element)
{
    static const char *const spaces[CLTRAIL_SPACE_COUNT] = {[CLTRAIL_SPACE_NONE] = "__private",
                                                            [CLTRAIL_SPACE_GLOBAL] = "__global",
                                                            [CLTRAIL_SPACE_LOCAL] = "__local",
                                                            [CLTRAIL_SPACE_CONSTANT] = "__constant",
                                                            [CLTRAIL_SPACE_GENERIC] = "__generic"};
    const char *name = nullptr;
    if (element->name)
        name = pool_format("%s %s%s%s *", element->name, element->is_const ? "const " : "",
                           element->is_volatile ? "volatile " : "", spaces[element->space]);
    make_scalar(type, TYPE_POINTER, IR_U64, name);
    type->element = element;
}

const struct type *decayed(const struct type *type)
{
    if (type->kind != TYPE_ARRAY)
        return type;
    struct type *pointer = POOL_NEW(struct type, 1);
    make_pointer(pointer, type->element);
    return pointer;
}

static void add_leaves(struct type *type, const struct type *part, int64_t offset)
{
    if (!type->leaves)
        type->leaves = POOL_NEW(struct leaf, MAX_LEAVES);
    type->partial |= part->partial || type->leaf_count + part->leaf_count > MAX_LEAVES;
    if (type->leaf_count + part->leaf_count > MAX_LEAVES)
        return;
    for (uint32_t i = 0; i < part->leaf_count; i++)
        ((struct leaf *)type->leaves)[type->leaf_count++] =
            (struct leaf){offset + part->leaves[i].offset, part->leaves[i].type};
}

/* A canonical array holds the qualifiers of its elements. */
static const struct type *qualified_like(const struct type *type, const struct type *array)
{
    struct type *copy = POOL_NEW(struct type, 1);
    *copy = *type;
    copy->space = array->space;
    copy->is_const = array->is_const;
    copy->is_volatile = array->is_volatile;
    if (copy->kind == TYPE_ARRAY)
        copy->element = qualified_like(copy->element, array);
    return copy;
}

static void make_sequence(struct type *type, enum type_kind kind, CXType clang)
{
    long long length = clang_getNumElements(clang);
    type->kind = kind;
    type->element = qualified_like(type_of(clang_getElementType(clang)), type);
    type->length = (uint32_t)CLAMP(length, 0, UINT32_MAX);
    type->partial = length < 0 || (uint64_t)length * MAX(type->element->leaf_count, 1) > MAX_LEAVES;
    for (uint32_t i = 0, count = type->partial ? 0 : type->length; i < count; i++)
        add_leaves(type, type->element, i * type->element->size);
    if (kind == TYPE_VECTOR && clang.kind == CXType_ExtVector)
        type->name = pool_format("%s%u", type->element->name, type->length);
}

static enum CXVisitorResult add_field(CXCursor field, CXClientData record)
{
    add_leaves(record, type_of(clang_getCursorType(field)),
               clang_Cursor_getOffsetOfField(field) / 8);
    return CXVisit_Continue;
}

static void make_record(struct type *type, CXType clang)
{
    CXCursor declaration = clang_getTypeDeclaration(clang);
    const char *name = take_string(clang_getTypeSpelling(clang_getCursorType(declaration)));
    type->kind = TYPE_RECORD;
    if (!strchr(name, '(') &&
        clang_getCursorKind(clang_getCursorSemanticParent(declaration)) == CXCursor_TranslationUnit)
        type->name = name;
    type->partial = clang_getCursorKind(declaration) == CXCursor_UnionDecl;
    if (!type->partial)
        clang_Type_visitFields(clang, add_field, type);
}

static void make_type(struct type *type, CXType clang)
{
    enum CXTypeKind kind = clang.kind;
    if (kind == CXType_Enum)
        kind = clang_getCanonicalType(clang_getEnumDeclIntegerType(clang_getTypeDeclaration(clang)))
                   .kind;
    if (kind == CXType_Void) {
        type->name = "void";
    } else if (kind == CXType_Bool) {
        make_scalar(type, TYPE_BOOL, IR_U8, "bool");
    } else if (kind >= CXType_Char_U && kind <= CXType_Int128) {
        make_integer(type, kind >= CXType_Char_S);
    } else if (kind == CXType_Float || kind == CXType_Double || kind == CXType_Half) {
        make_scalar(type, TYPE_FLOAT, IR_U64,
                    kind == CXType_Float    ? "float"
                    : kind == CXType_Double ? "double"
                                            : "half");
    } else if (kind >= CXType_OCLImage1dRO && kind <= CXType_OCLImage3dRW) {
        make_scalar(type, TYPE_IMAGE, IR_U64, nullptr);
    } else if (kind == CXType_OCLSampler) {
        type->kind = TYPE_SAMPLER;
    } else if (kind == CXType_Pointer) {
        make_pointer(type, type_of(clang_getPointeeType(clang)));
    } else if (kind == CXType_ExtVector || kind == CXType_Vector) {
        make_sequence(type, TYPE_VECTOR, clang);
    } else if (kind == CXType_ConstantArray || kind == CXType_IncompleteArray) {
        make_sequence(type, TYPE_ARRAY, clang);
    } else if (kind == CXType_Record) {
        make_record(type, clang);
    } else if (kind == CXType_Atomic) {
        const struct type *value = type_of(clang_Type_getValueType(clang));
        type->name = value->name ? pool_format("atomic_%s", value->name) : nullptr;
    }
}

const struct type *type_of(CXType clang)
{
    static GHashTable *known;
    if (!known)
        known = g_hash_table_new(nullptr, nullptr);
    clang = clang_getCanonicalType(clang);
    struct type *type = g_hash_table_lookup(known, clang.data[0]);
    if (type)
        return type;
    type = POOL_NEW(struct type, 1);
    type->partial = true;
    if (clang.kind == CXType_Invalid)
        return type;
    long long size = clang.kind == CXType_Void ? 1 : clang_Type_getSizeOf(clang);
    type->size = MAX(size, 0);
    type->space = space_of(clang);
    type->is_const = clang_isConstQualifiedType(clang);
    type->is_volatile = clang_isVolatileQualifiedType(clang);
    /* A record is entered first, since its fields may point back to it. */
    if (clang.kind == CXType_Record)
        g_hash_table_insert(known, clang.data[0], type);
    make_type(type, clang);
    g_hash_table_insert(known, clang.data[0], type);
    return type;
}
