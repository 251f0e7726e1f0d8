/* The timeline's blocks, written and read. */
#include "host/format/timeline/decoder.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static const struct record_type call = {
    ROLE_CALL, "clTest enqueue status:status name:text made:+event[] seen:time value:bytes"};

static struct record record;

static struct encoder *new_encoder(void)
{
    struct encoder *encoder = calloc(1, sizeof *encoder);
    assert_non_null(encoder);
    encoder->thread = 77;
    encoder->weight = 2.5;
    return encoder;
}

static void add(struct encoder *encoder, uint64_t i, size_t length)
{
    static uint64_t items[5000];
    static char bytes[10000];
    for (size_t j = 0; j < length && j < 5000; j++)
        items[j] = (i + j) * UINT64_C(0x9E3779B97F4A7C15);
    assert_true(encoder_start(encoder, &call, 1000 * i, 1000 * i + i % 7));
    encode_number(encoder, 0 - i);
    encode_text(encoder, i % 2 ? "odd" : nullptr);
    encode_list(encoder, items, sizeof *items, length, length);
    encode_time(encoder, 5 * i);
    encode_bytes(encoder, bytes, 2 * length, 2 * length);
}

static struct timeline_block *fill(size_t length, uint64_t most, uint64_t *count)
{
    struct encoder *encoder = new_encoder();
    *count = 0;
    do
        add(encoder, ++*count, length);
    while (!encoder_is_full(encoder) && *count < most);
    struct timeline_block *block = encoder_seal(encoder);
    assert_null(encoder_seal(encoder));
    free(encoder);
    return block;
}

static void records_come_back_as_written(void **)
{
    uint64_t count, begin, end, i = 0;
    struct timeline_block *block = fill(3, UINT64_MAX, &count);
    assert_int_equal(block->calls, count);
    assert_int_equal(block->tag, 1001);
    struct decoder *decoder = decoder_new(block->data, block->size);
    while (decoder_peek(decoder, &begin, &end)) {
        assert_true(decoder_next(decoder, &record));
        i++;
        assert_true(begin == 1000 * i && record.begin == begin && record.end == begin + i % 7);
        assert_true(record.thread == 77 && record.weight == 2.5);
        assert_int_equal(record.schema->role, ROLE_ENQUEUE);
        assert_int_equal(record.schema->fields[2].effect, EFFECT_CREATE);
        assert_int_equal(record.values[0].number, 0 - i);
        assert_string_equal(i % 2 ? record.values[1].bytes : "odd", "odd");
        assert_true(i % 2 || !record.values[1].bytes);
        assert_int_equal(record.values[2].items[2], (i + 2) * UINT64_C(0x9E3779B97F4A7C15));
        assert_int_equal(record_field(&record, "seen")->number, 5 * i);
    }
    assert_int_equal(i, count);
    decoder_free(decoder);
    free(block);
}

static void long_fields_keep_their_true_length(void **)
{
    uint64_t count;
    struct timeline_block *block = fill(5000, UINT64_MAX, &count);
    struct decoder *decoder = decoder_new(block->data, block->size);
    for (uint64_t i = 0; i < count; i++) {
        assert_true(decoder_next(decoder, &record));
        assert_true(record.values[2].number == 5000 && record.values[2].kept == FIELD_MAX_ITEMS);
        assert_true(record.values[4].number == 10000 && record.values[4].kept == FIELD_MAX_BYTES);
    }
    decoder_free(decoder);
    free(block);
}

static enum record_role role_of(const char *schema)
{
    struct encoder *encoder = new_encoder();
    assert_true(encoder_start(encoder, &(struct record_type){0, schema}, 1, 2));
    for (const char *at = schema; (at = strchr(at + 1, ':'));)
        encode_number(encoder, 0);
    struct timeline_block *block = encoder_seal(encoder);
    struct decoder *decoder = decoder_new(block->data, block->size);
    enum record_role role = decoder_next(decoder, &record) ? record.schema->role : ROLE_UNKNOWN + 1;
    decoder_free(decoder);
    free(block);
    free(encoder);
    return role;
}

static void later_versions_may_add_fields_and_roles(void **)
{
    assert_int_equal(role_of("fake_clock fake_clock device:number more:hex"), ROLE_FAKE_CLOCK);
    assert_int_equal(role_of("fake_clock fake_clock other:number"), ROLE_UNKNOWN);
    assert_int_equal(role_of("novel novel status:status"), ROLE_UNKNOWN);
    assert_int_equal(role_of("clTest call"), ROLE_UNKNOWN);
}

static void names_that_could_be_markup_are_refused(void **)
{
    assert_int_equal(role_of("cl\"Test call status:status"), ROLE_UNKNOWN + 1);
    assert_int_equal(role_of("clTest call status:status <b>:number"), ROLE_UNKNOWN + 1);
    assert_int_equal(role_of("clTest call status:status a:text[]"), ROLE_UNKNOWN + 1);
}

/* Each copy is allocated to size, so that the sanitizers see any read past it. */
static void damaged_blocks_end_early_and_in_bounds(void **)
{
    uint64_t count, begin, end, refusals = 0;
    struct timeline_block *block = fill(3, 20, &count);
    for (size_t change = 0; change < 9 * block->size; change++) {
        size_t at = change / 9, size = change % 9 == 8 ? at : block->size, read = 0;
        uint8_t *copy = memcpy(malloc(size + !size), block->data, size);
        if (at < size)
            copy[at] ^= 1 << change % 9;
        struct decoder *decoder = decoder_new(copy, size);
        while (decoder && decoder_peek(decoder, &begin, &end) && decoder_next(decoder, &record))
            assert_true(++read <= size && record.begin <= record.end);
        assert_true(size == block->size || read < count);
        refusals += read < count;
        decoder_free(decoder);
        free(copy);
    }
    assert_true(refusals > block->size);
    free(block);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_come_back_as_written),
        cmocka_unit_test(long_fields_keep_their_true_length),
        cmocka_unit_test(later_versions_may_add_fields_and_roles),
        cmocka_unit_test(names_that_could_be_markup_are_refused),
        cmocka_unit_test(damaged_blocks_end_early_and_in_bounds),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
