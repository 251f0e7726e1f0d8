/* A libFuzzer target that takes its input for an app's build options, and for the value of each
 * option of a recording. */
#include "host/format/options.h"
#include "host/instrument/source/source.h"

#include <setjmp.h>

static jmp_buf refusal;
static GPtrArray *pool;

/* The instrumenter's own end the process, and keep their memory until then. */
void refuse(const char *, ...)
{
    longjmp(refusal, 1);
}

static char *pooled(char *text)
{
    g_ptr_array_add(pool, text);
    return text;
}

char *pool_text(const char *text, size_t size)
{
    return pooled(g_strndup(text, size));
}

char *pool_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return pooled(text);
}

static void release(struct build_options options)
{
    g_ptr_array_unref(options.preprocessor);
    g_string_free(options.kept, TRUE);
}

static void split_build_options(const char *text, bool keep_macro_quotes)
{
    struct build_options options = options_split(text, keep_macro_quotes);
    /* These go to clang's command line, where any other flag could make it run or write things. */
    for (guint i = 0; i < options.preprocessor->len; i++) {
        const char *flag = options.preprocessor->pdata[i];
        g_assert(flag[0] == '-' && flag[1] &&
                 (strchr("DUI", flag[1]) || g_str_has_prefix(flag, "-include")));
    }

    /* Nothing but a quote or a backslash can hide the option that follows. */
    struct build_options longer = options_split(pool_format("%s -DLAST", text), keep_macro_quotes);
    GPtrArray *flags = longer.preprocessor;
    g_assert(strpbrk(text, "\"\\") ||
             (flags->len && !strcmp(flags->pdata[flags->len - 1], "-DLAST")));
    release(longer);
    release(options);
}

static void read_recording_options(const char *text)
{
#define OPTION_SET(member, flag, variable, value_name, help)                                       \
    putenv(pool_format(variable "=%s", text));
    OPTIONS(OPTION_SET)
    struct options options;
    char message[64];
    options_from_environment(&options, message, sizeof message);
    const struct sampling *sample = &options.sample;
    g_assert(sample->first_launch <= sample->last_launch && sample->every > 0);
    g_assert(sample->group_share > 0 && sample->group_share <= 1);
    g_assert(!options.buffer || options.buffer >= 4096);
    options_select_kernel(&options, "a_kernel");
    options_describe_environment(message, sizeof message);
#define OPTION_UNSET(member, flag, variable, value_name, help) unsetenv(variable);
    OPTIONS(OPTION_UNSET)
}

/* A refusal leaves memory to the end of the process. */
const char *__asan_default_options(void);

const char *__asan_default_options(void)
{
    return "detect_leaks=0";
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    pool = g_ptr_array_new_with_free_func(g_free);
    const char *text = pool_text(size ? (const char *)data : "", size);
    read_recording_options(text);
    if (!setjmp(refusal))
        split_build_options(text, size % 2);
    g_ptr_array_unref(pool);
    return 0;
}
