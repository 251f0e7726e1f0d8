#include "tests/format/fuzz/reseal.h"

#include "host/format/blocks.h"

#include <string.h>

static void replace_key(uint8_t *at, const uint8_t *end, uint64_t old, uint64_t key)
{
    while (old && (at = memmem(at, (size_t)(end - at), &old, sizeof old)))
        at = mempcpy(at, &key, sizeof key);
}

void reseal(uint8_t *file, size_t size)
{
    struct file_header header;
    if (size < sizeof header)
        return;
    memcpy(&header, file, sizeof header);
    header.check = file_header_check(&header);
    memcpy(file, &header, sizeof header);

    struct block block;
    for (size_t at = sizeof header; size - at >= sizeof block;) {
        memcpy(&block, file + at, sizeof block);
        uint8_t *contents = file + at + sizeof block;
        if (block.magic != BLOCK_MAGIC || block.packed_size > (size_t)(file + size - contents))
            return;
        if (block.codec == CODEC_RAW && block.type != BLOCK_STORED) {
            uint64_t old = block.key;
            block.size = block.packed_size;
            block.key = content_key(contents, block.size);
            if (block.key != old)
                replace_key(contents + block.size, file + size, old, block.key);
        }
        block.check = block_check(&block, at);
        memcpy(file + at, &block, sizeof block);
        at += sizeof block + block.packed_size;
    }
}
