#include "tests/format/fixture.h"

#include "host/format/trace_files.h"

#include <ftw.h>

char *directory;
GString *warnings;

static struct cltrail_trace *trace;
static const struct cltrail_launch *opened_launch;
static char **paths;

int fixture_set_up(void **)
{
    directory = g_dir_make_tmp("cltrail test é XXXXXX", nullptr);
    warnings = g_string_new(nullptr);
    return !directory;
}

static void close_trace(void)
{
    g_clear_pointer(&opened_launch, cltrail_launch_close);
    g_clear_pointer(&trace, cltrail_close);
}

static int remove_path(const char *path, const struct stat *, int, struct FTW *)
{
    return remove(path);
}

int fixture_tear_down(void **)
{
    close_trace();
    g_clear_pointer(&paths, trace_files_free);
    int result = nftw(directory, remove_path, 8, FTW_DEPTH | FTW_PHYS);
    g_free(directory);
    g_string_free(warnings, TRUE);
    return result;
}

static void collect(void *context, const char *message)
{
    g_string_append_printf(context, "%s\n", message);
}

struct cltrail_trace *open_trace(void)
{
    close_trace();
    g_string_truncate(warnings, 0);
    return trace = cltrail_open(directory, collect, warnings);
}

const struct cltrail_launch *open_launch(uint64_t number)
{
    cltrail_launch_close(opened_launch);
    opened_launch = cltrail_launch_open(trace, number);
    assert_non_null(opened_launch);
    return opened_launch;
}

const char *trace_file(void)
{
    if (!paths)
        paths = trace_files_find(directory, -1);
    return paths[0];
}

uint64_t trace_size(void)
{
    struct stat status;
    assert_int_equal(stat(trace_file(), &status), 0);
    return (uint64_t)status.st_size;
}

struct comparison {
    const struct sample *sample;
    uint64_t group, events;
};

static bool compare(void *context, const struct cltrail_batch *batch)
{
    struct comparison *comparison = context;
    for (uint32_t i = 0; i < batch->count; i++) {
        uint64_t item = comparison->group * SAMPLE_GROUP_ITEMS + batch->lanes[i];
        assert_int_equal(batch->values[i], sample_offset(comparison->sample, item));
    }
    comparison->events += batch->count;
    return true;
}

uint64_t count_true_events(const struct cltrail_launch *launch, const struct sample *sample)
{
    struct cltrail_replayer *replayer = cltrail_replayer_new();
    struct comparison comparison = {.sample = sample};
    for (;
         (comparison.group = cltrail_next_available(launch, comparison.group)) != CLTRAIL_NO_GROUP;
         comparison.group++)
        cltrail_replay(replayer, launch, comparison.group, CLTRAIL_ALL_LANES,
                       &(struct cltrail_visitor){&comparison, .batch = compare});
    cltrail_replayer_free(replayer);
    return comparison.events;
}

void assert_launch_is(uint64_t number, const struct sample *sample)
{
    const struct cltrail_launch *launch = open_launch(number);
    assert_int_equal(launch->status, CLTRAIL_STATUS_FINISHED);
    assert_int_equal(count_true_events(launch, sample), sample->groups * SAMPLE_GROUP_ITEMS);
}
