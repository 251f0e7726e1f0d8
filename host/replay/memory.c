/* What the replay knows of the launch's memory: arguments, stored buffers and addresses. */
#include "host/replay/machine.h"

#include <string.h>

const struct replay_argument *argument_of(struct replay *replay, uint32_t index)
{
    if (index >= replay->launch->argument_count)
        replay_stop(replay, CLTRAIL_REPLAY_DAMAGED);
    return &replay->launch->arguments[index];
}

IR_INLINE int64_t read_integer(enum ir_type type, const uint8_t *bytes)
{
    uint64_t value = 0;
    memcpy(&value, bytes, ir_type_bits(type) / 8);
    return ir_wrap(type, value);
}

static bool in_bounds(int64_t offset, enum ir_type type, uint64_t size)
{
    return offset >= 0 && (uint64_t)offset + ir_type_bits(type) / 8 <= size;
}

void run_argument(struct replay *replay, const struct ir_instruction *in)
{
    const struct replay_argument *argument = argument_of(replay, in->index);
    if (!argument->data || !in_bounds(in->immediate, in->type, argument->size))
        replay_stop(replay, CLTRAIL_REPLAY_DAMAGED);
    set_uniform(&replay->slots[in->slot],
                read_integer(in->type, (const uint8_t *)argument->data + in->immediate));
}

int64_t object_pointer(struct replay *replay, uint32_t object)
{
    const struct cltrail_object *info = &replay->program->kernel.objects[object];
    bool null = info->parameter >= 0 && info->space != CLTRAIL_SPACE_LOCAL &&
                argument_of(replay, (uint32_t)info->parameter)->null;
    return null ? 0 : ir_pointer(object + 1, 0);
}

/* The argument behind a tag; for a variable, one made up from its table. */
static struct replay_argument contents_of(struct replay *replay, uint32_t tag)
{
    const struct ir_program *program = replay->program;
    if (tag == 0 || tag > program->kernel.object_count)
        return (struct replay_argument){};
    int32_t parameter = program->kernel.objects[tag - 1].parameter;
    if (parameter >= 0)
        return *argument_of(replay, (uint32_t)parameter);
    const struct ir_object *object = &program->objects[tag - 1];
    return (struct replay_argument){.data = object->table, .size = object->table_size};
}

static void need_page(struct replay *replay, const struct replay_argument *contents,
                      uint64_t offset)
{
    uint64_t page = offset >> REPLAY_PAGE_SHIFT;
    if (!contents->present[page] && !contents->fetch(contents->context, page))
        replay_stop(replay, CLTRAIL_REPLAY_INCOMPLETE);
}

static void load_lanes(struct replay *replay, const struct ir_instruction *in,
                       const struct value *source, const int64_t *pointers, uint32_t count)
{
    struct value *result = &replay->slots[in->slot];
    int64_t *out = value_start_lanes(replay, result);
    enum ir_type type = in->type;
    uint32_t tag = 0;
    struct replay_argument contents = {};
    for (uint32_t i = 0; i < count; i++) {
        if (ir_pointer_tag(pointers[i]) != tag) {
            tag = ir_pointer_tag(pointers[i]);
            contents = contents_of(replay, tag);
            if (contents.size && !contents.data)
                replay_stop(replay, CLTRAIL_REPLAY_INCOMPLETE);
        }
        int64_t offset = ir_pointer_offset(pointers[i], tag);
        uint32_t fault = fault_at(source, i);
        if (fault || !contents.data || !in_bounds(offset, type, contents.size)) {
            out[i] = 0;
            value_set_fault(replay, result, i,
                            fault ? fault : fault_code(CLTRAIL_FAULT_LOAD, in->index));
            continue;
        }
        if (contents.present) {
            need_page(replay, &contents, (uint64_t)offset);
            need_page(replay, &contents, (uint64_t)offset + ir_type_bits(type) / 8 - 1);
        }
        out[i] = read_integer(type, (const uint8_t *)contents.data + offset);
    }
}

struct range {
    int64_t low, high;
};

LANE_LOOPS static struct range range_of(const int64_t *values, size_t count)
{
    struct range range = {INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < count; i++) {
        range.low = values[i] < range.low ? values[i] : range.low;
        range.high = values[i] > range.high ? values[i] : range.high;
    }
    return range;
}

IR_INLINE void gather(int64_t *restrict out, enum ir_type type, const uint8_t *data, uint32_t tag,
                      const int64_t *pointers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        out[i] = read_integer(type, data + ir_pointer_offset(pointers[i], tag));
}

/* The usual case, where all lanes stay within one object whose pages are at hand. */
static bool load_at_once(struct replay *replay, enum ir_type type, struct value *result,
                         const int64_t *pointers)
{
    size_t count = replay->count;
    struct range range = range_of(pointers, count);
    uint32_t tag = ir_pointer_tag(range.low);
    struct replay_argument contents = contents_of(replay, tag);
    int64_t low = ir_pointer_offset(range.low, tag), high = ir_pointer_offset(range.high, tag);
    if (!contents.data || low < 0 || !in_bounds(high, type, contents.size))
        return false;
    uint64_t page = (uint64_t)low >> REPLAY_PAGE_SHIFT;
    uint64_t last_page = ((uint64_t)high + ir_type_bits(type) / 8 - 1) >> REPLAY_PAGE_SHIFT;
    if (contents.present && last_page - page > 4 * count)
        return false;
    for (; contents.present && page <= last_page; page++)
        if (!contents.present[page])
            return false;
    int64_t *out = value_start_lanes(replay, result);
#define GATHER_CASE(id, name)                                                                      \
    case IR_##id:                                                                                  \
        gather(out, IR_##id, contents.data, tag, pointers, count);                                 \
        return true;
    switch (type) {
        IR_TYPES(GATHER_CASE)
    default:
        return false;
    }
}

void run_load(struct replay *replay, const struct ir_instruction *in)
{
    struct value *source = &replay->slots[in->operands[0]], *result = &replay->slots[in->slot];
    if (is_uniform(source) && !source->has_faults) {
        load_lanes(replay, in, source, &source->affine.base, 1);
        uint32_t fault = fault_at(result, 0);
        set_uniform(result, result->lanes[0]);
        result->fault = fault;
    } else if (is_faulty(source) ||
               !load_at_once(replay, in->type, result, value_lanes(replay, source))) {
        load_lanes(replay, in, source, value_lanes(replay, source), replay->count);
    }
}

static int64_t extent_of(struct replay *replay, const struct ir_instruction *in, int64_t image)
{
    return ir_wrap(in->type, contents_of(replay, ir_pointer_tag(image)).extent[in->immediate]);
}

void run_extent(struct replay *replay, const struct ir_instruction *in)
{
    struct value *image = &replay->slots[in->operands[0]], *result = &replay->slots[in->slot];
    if (is_uniform(image)) {
        set_uniform(result, extent_of(replay, in, image->affine.base));
        return;
    }
    const int64_t *images = value_lanes(replay, image);
    int64_t *out = value_start_lanes(replay, result);
    for (uint32_t i = 0; i < replay->count; i++)
        out[i] = extent_of(replay, in, images[i]);
}

static uint64_t base_of(const struct replay *replay, uint32_t object)
{
    size_t base = replay->program->objects[object].base;
    if (base >= replay->base_count)
        return 0;
    return replay->bases[2 * base] | (uint64_t)replay->bases[2 * base + 1] << 32;
}

LANE_LOOPS bool have_one_tag(const int64_t *pointers, size_t count)
{
    uint32_t tag = ir_pointer_tag(pointers[0]), difference = 0;
    for (size_t i = 0; i < count; i++)
        difference |= ir_pointer_tag(pointers[i]) ^ tag;
    return !difference;
}

uint64_t pointer_address(const struct replay *replay, int64_t pointer)
{
    uint32_t tag = ir_pointer_tag(pointer), objects = replay->program->kernel.object_count;
    uint64_t offset = (uint64_t)ir_pointer_offset(pointer, tag);
    if (tag == 0 || tag > objects + replay->launch->allocation_count)
        return offset;
    if (tag > objects)
        return offset + replay->launch->allocations[tag - 1 - objects].address;
    return offset + base_of(replay, tag - 1);
}

struct candidate {
    uint32_t tag;
    uint64_t offset;
    bool inside; /* rather than just past the end */
};

/* Prefers memory that holds the address, and of that the one that starts nearest. */
static void consider(struct candidate *best, uint32_t tag, uint64_t offset, uint64_t size)
{
    bool inside = offset < size;
    if (offset > size || (best->tag && best->inside && (!inside || offset >= best->offset)))
        return;
    *best = (struct candidate){tag, offset, inside};
}

int64_t resolve_address(struct replay *replay, enum cltrail_space space, uint64_t address)
{
    const struct cltrail_kernel *kernel = &replay->program->kernel;
    if (space == CLTRAIL_SPACE_GENERIC && address & CT_LOCAL_TAG) {
        space = CLTRAIL_SPACE_LOCAL;
        address &= ~CT_LOCAL_TAG;
    }
    if (address == 0 && space != CLTRAIL_SPACE_LOCAL)
        return 0;
    struct candidate best = {};
    for (uint32_t i = 0; i < kernel->object_count; i++) {
        const struct cltrail_object *object = &kernel->objects[i];
        /* A CPU's to_global lets any pointer through. */
        bool fits = object->space == space ||
                    (space == CLTRAIL_SPACE_GENERIC && object->space != CLTRAIL_SPACE_CONSTANT);
        if (fits && replay->program->objects[i].base < replay->base_count)
            consider(&best, i + 1, address - base_of(replay, i),
                     object->parameter < 0 ? object->size : contents_of(replay, i + 1).size);
    }
    for (uint32_t i = 0; !best.inside && i < replay->launch->allocation_count; i++) {
        const struct cltrail_allocation *allocation = &replay->launch->allocations[i];
        if (space != CLTRAIL_SPACE_LOCAL && kernel->object_count + i + 1 < IR_PRIVATE_TAG)
            consider(&best, kernel->object_count + i + 1, address - allocation->address,
                     allocation->size);
    }
    if (best.tag)
        return ir_pointer(best.tag, (int64_t)best.offset);
    if (space == CLTRAIL_SPACE_GENERIC)
        return ir_pointer(IR_PRIVATE_TAG, 0);
    return (int64_t)(address & ((UINT64_C(1) << (IR_TAG_SHIFT - 1)) - 1));
}
