/* Prepares trace files for fuzzing.
 *
 *     fuzz-tool unpack FILE NEW_FILE     copies a trace with every block raw, as a seed
 *     fuzz-tool strip FILE NEW_FILE      the same without the timeline, which is slow to read
 *     fuzz-tool reseal FILE NEW_FILE     copies a mutated seed, with its checksums made right */
#include "host/format/block_reader.h"
#include "host/format/block_writer.h"
#include "tests/format/fuzz/reseal.h"

#include <err.h>
#include <glib.h>

static void unpack(const char *from, const char *to, bool with_timeline)
{
    struct block_file file;
    char error[BLOCK_FILE_ERROR_BYTES] = "";
    if (!block_file_peek(&file, from, error) || !block_file_list(&file))
        errx(EXIT_FAILURE, "%s %s", from, error);
    struct block_writer *out = block_writer_create(to, &file.header);
    if (!out)
        err(EXIT_FAILURE, "%s", to);
    struct codec codec = {};
    for (size_t i = 0; i < file.block_count; i++) {
        struct block block = file.blocks[i];
        if (block.type == BLOCK_CHANNEL && !with_timeline)
            continue;
        g_autofree void *contents = g_malloc(block.size + (size_t)1);
        if (block.type != BLOCK_STORED && !block_file_read(&file, &block, &codec, contents))
            errx(EXIT_FAILURE, "%s is damaged", from);
        block.codec = CODEC_RAW;
        block.filter = FILTER_NONE;
        block.packed_size = block.size;
        block_writer_add_packed(out, block, contents);
    }
    /* Unsealed: an index would hide the changes to blocks' headers. */
    block_writer_close(out, false);
    codec_release(&codec);
    block_file_close(&file);
}

static void copy_resealed(const char *from, const char *to)
{
    g_autofree char *contents = nullptr;
    gsize size;
    if (!g_file_get_contents(from, &contents, &size, nullptr))
        err(EXIT_FAILURE, "%s", from);
    reseal((uint8_t *)contents, size);
    if (!g_file_set_contents_full(to, contents, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600,
                                  nullptr))
        err(EXIT_FAILURE, "%s", to);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(2, "usage: unpack|strip|reseal FILE NEW_FILE");
    if (!strcmp(argv[1], "reseal"))
        copy_resealed(argv[2], argv[3]);
    else
        unpack(argv[2], argv[3], !strcmp(argv[1], "unpack"));
    return EXIT_SUCCESS;
}
