/* Mutates a trace file block by block, so that most mutants reach the parser that is aimed at. The
 * variable FUZZ_PART names that: `program`, `record`, `timeline`, or another word for all. */
#include "host/format/blocks.h"

#include <glib.h>

enum { MAX_BLOCKS = 256 };

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

/* Each block's offset is that of its contents. */
static size_t list_blocks(const uint8_t *data, size_t size, struct block *blocks)
{
    size_t count = 0;
    for (size_t at = sizeof(struct file_header); count < MAX_BLOCKS && at + sizeof *blocks <= size;
         count++) {
        struct block *block = memcpy(&blocks[count], data + at, sizeof *blocks);
        block->offset = at + sizeof *blocks;
        at = block->offset + block->packed_size;
        if (block->magic != BLOCK_MAGIC || at > size)
            break;
    }
    return count;
}

/* Whether a block of that type has the key among its first `reach` bytes. */
static bool is_named(const uint8_t *data, const struct block *blocks, size_t count, uint64_t key,
                     enum block_type type, size_t reach)
{
    for (size_t i = 0; i < count; i++)
        if (blocks[i].type == type &&
            memmem(data + blocks[i].offset, MIN(blocks[i].packed_size, reach), &key, sizeof key))
            return true;
    return false;
}

static bool is_aimed_at(const char *part, const uint8_t *data, const struct block *blocks,
                        size_t count, const struct block *block)
{
    if (!strcmp(part, "program"))
        return is_named(data, blocks, count, block->key, BLOCK_DATA, sizeof block->key);
    if (!strcmp(part, "record"))
        return block->type == BLOCK_RESULTS ||
               is_named(data, blocks, count, block->key, BLOCK_RESULTS, SIZE_MAX);
    return strcmp(part, "timeline") != 0 || block->type == BLOCK_CHANNEL;
}

/* Its key stays, for `reseal` to find in the blocks that name it. */
static size_t mutate_contents(uint8_t *data, size_t size, size_t room, struct block block)
{
    uint8_t *contents = data + block.offset;
    size_t old = block.packed_size, rest = size - block.offset - old;
    g_autofree uint8_t *copy = memcpy(g_malloc0(old + room), contents, old);
    size_t mutated = LLVMFuzzerMutate(copy, old, old + room);
    block.packed_size = (uint32_t)(room ? mutated : old);
    memmove(contents + block.packed_size, contents + old, rest);
    memcpy(contents, copy, block.packed_size);
    memcpy(contents - sizeof block, &block, sizeof block);
    return size - old + block.packed_size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    const char *chosen_part = getenv("FUZZ_PART"), *part = chosen_part ? chosen_part : "file";
    struct block blocks[MAX_BLOCKS];
    const struct block *chosen[MAX_BLOCKS];
    size_t count = list_blocks(data, size, blocks), choices = 0;
    for (size_t i = 0; i < count; i++)
        if (blocks[i].packed_size && is_aimed_at(part, data, blocks, count, &blocks[i]))
            chosen[choices++] = &blocks[i];

    bool aimed = strcmp(part, "file") != 0; /* else at headers too */
    unsigned way = seed % 8;
    if (!choices || size > max_size || (!aimed && way == 0))
        return LLVMFuzzerMutate(data, size, max_size);
    const struct block *block = chosen[seed / 8 % choices];
    if (!aimed && way == 1) {
        size_t fields = offsetof(struct block, check) - offsetof(struct block, type);
        LLVMFuzzerMutate(data + block->offset - sizeof *block + offsetof(struct block, type),
                         fields, fields);
        return size;
    }
    /* Most changes of size only put what follows out of step. */
    return mutate_contents(data, size, way == 2 ? MIN(max_size - size, 256) : 0, *block);
}
