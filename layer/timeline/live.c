#include "layer/timeline/live.h"

#include "host/format/options.h"
#include "layer/timeline/sensors.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum { PERIOD_NS = 1000 * 1000 * 1000, NAMES_SHOWN = 3 };

struct kernel_tally {
    const char *name; /* equal names share their address */
    uint64_t launches, ns;
    UT_hash_handle hh;
};

/* What has been logged since the last line. */
struct interval {
    struct kernel_tally *kernels;
    uint64_t launches, kernel_ns, transfers, transfer_ns, bytes;
};

static struct live {
    pthread_mutex_t lock;
    uint64_t started, shown;
    bool ended;
    struct interval interval;
} live;

void live_count(const struct command *command)
{
    if (!process_options()->live)
        return;
    uint64_t ns = command->times[TIME_END] - command->times[TIME_START];
    struct interval *interval = &live.interval;
    pthread_mutex_lock(&live.lock);
    if (kind_is_transfer(command->kind)) {
        interval->transfers++;
        interval->transfer_ns += ns;
        interval->bytes += command->amount;
    } else if (command->kind == KIND_KERNEL) {
        interval->launches++;
        interval->kernel_ns += ns;
        struct kernel_tally *tally;
        HASH_FIND_PTR(interval->kernels, &command->name, tally);
        if (!tally && (tally = calloc(1, sizeof *tally))) {
            tally->name = command->name;
            HASH_ADD_PTR(interval->kernels, name, tally);
        }
        if (tally) {
            tally->launches++;
            tally->ns += ns;
        }
    }
    pthread_mutex_unlock(&live.lock);
}

static int longest_first(const struct kernel_tally *a, const struct kernel_tally *b)
{
    return (a->ns < b->ns) - (a->ns > b->ns);
}

static void print_interval(struct interval *interval, FILE *line)
{
    fprintf(line, "%" PRIu64 " launches", interval->launches);
    if (interval->kernel_ns)
        fprintf(line, " in %.1f ms", interval->kernel_ns / 1e6);
    HASH_SORT(interval->kernels, longest_first);
    struct kernel_tally *tally = interval->kernels;
    HASH_CLEAR(hh, interval->kernels);
    for (int shown = 0; tally; shown++) {
        struct kernel_tally *next = tally->hh.next;
        if (shown < NAMES_SHOWN)
            fprintf(line, "%s%.40s x%" PRIu64, shown ? ", " : " (", tally->name, tally->launches);
        if (!next)
            fputs(shown < NAMES_SHOWN ? ")" : ", ...)", line);
        free(tally);
        tally = next;
    }
    fprintf(line, " | %" PRIu64 " transfers", interval->transfers);
    if (interval->bytes)
        fprintf(line, ", %.3g MB", interval->bytes / 1e6);
    if (interval->bytes && interval->transfer_ns)
        fprintf(line, " at %.3g GB/s", (double)interval->bytes / interval->transfer_ns);
    *interval = (struct interval){};
}

void live_show(bool last)
{
    if (!process_options()->live)
        return;
    char text[1024] = "";
    pthread_mutex_lock(&live.lock);
    uint64_t now = process_now();
    bool due = !live.ended && (last || now - live.shown >= PERIOD_NS);
    FILE *line = due ? fmemopen(text, sizeof text - 2, "w") : nullptr;
    if (line) {
        live.shown = now;
        live.ended = last;
        fprintf(line, "cltrail[%d] %5.1f s | ", getpid(), (now - live.started) / 1e9);
        print_interval(&live.interval, line);
        sensors_print(line);
        fclose(line);
    }
    pthread_mutex_unlock(&live.lock);

    size_t size = strlen(text);
    for (size_t i = 0; i < size; i++)
        if ((unsigned char)text[i] < ' ')
            text[i] = '?';
    text[size] = '\n';
    /* One write and no stdio, so that lines stay whole and the app's stream is left alone. */
    if (size && write(STDERR_FILENO, text, size + 1) < 0)
        return;
}

void live_reset(void)
{
    uint64_t now = process_now();
    live = (struct live){.lock = PTHREAD_MUTEX_INITIALIZER, .started = now, .shown = now};
}
