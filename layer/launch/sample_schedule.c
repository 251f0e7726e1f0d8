#include "layer/launch/sample_schedule.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define AIMED_ERROR 0.008  /* a standard deviation of a kernel's totals */
#define ALARM_LEVEL 0.15   /* a change of durations that calls for a look; false alarms raise it */
#define DOUBTED_SHARE 0.02 /* of a run's time; false alarms do not raise it */
#define TELLING_LEVEL 0.08
#define FOLLOWER_WEIGHT 0.4
#define SPIKE_LEVEL 0.4

enum {
    GAP_GROWTH = 4,
    USUAL_GAP = 96,   /* the longest, until that is less than one part of the run in RUN_PARTS */
    STEADY_GAP = 160, /* the same, while vectors do not change at all */
    RUN_PARTS = 16,
    LONGEST_GAP = 1 << 16,
    EXPECTED_RUN = 500, /* nobody samples fewer launches */
    VARIANCE_MEMORY = 16,
    DISTURBED_LAUNCHES = 3, /* after a traced one, whose writing may slow them */
    /* Where gaps stay this short, vectors cost more than sampling saves. Then they are taken of
     * only a few launches, after each stretch that is traced whole. */
    FUTILE_GAP = 2,
    LOOKS_AFTER_STRETCH = 4,
    LONGEST_STRETCH = 256,
    STEADY_SPIKES = 3, /* equal distances in a row */
};

struct held_launch {
    uint64_t launch;
    float level;
};

/* With noise of variance v, tracing one launch in g leaves totals a variance of v g / run. */
static uint32_t longest_gap(const struct schedule *schedule, uint64_t run)
{
    bool is_steady = vector_distance(schedule->older.vector, schedule->newer.vector) < AIMED_ERROR;
    double gap =
        fmin(fmax(is_steady ? STEADY_GAP : USUAL_GAP, (double)run / RUN_PARTS), LONGEST_GAP);
    if (schedule->variance > 0)
        gap = fmin(gap, fmax(run, EXPECTED_RUN) * AIMED_ERROR * AIMED_ERROR / schedule->variance);
    if (schedule->surprises > 1)
        gap = fmin(gap, schedule->ended / (4.0 * (schedule->surprises - 1)));
    return (uint32_t)fmax(gap, 1);
}

/* Off by up to a quarter, so that gaps do not fall into step with a period of the app's. */
static void set_gap(struct schedule *schedule, uint32_t gap)
{
    uint64_t scatter = (schedule->launches * UINT64_C(0x9e3779b97f4a7c15)) >> 48;
    schedule->gap = gap;
    schedule->due = gap - gap / 4 + (uint32_t)((gap / 2 + 1) * scatter >> 16);
}

bool schedule_is_futile(struct schedule *schedule, uint64_t run)
{
    if (schedule->stretch_left) {
        schedule->stretch_left--;
        return true;
    }
    if (schedule->residuals < VARIANCE_MEMORY / 2 || schedule->since_traced ||
        schedule->launches < schedule->last_stretch + LOOKS_AFTER_STRETCH ||
        longest_gap(schedule, run) > FUTILE_GAP)
        return false;
    schedule->stretch = (uint32_t)fmin(2 * schedule->stretch + VARIANCE_MEMORY, LONGEST_STRETCH);
    schedule->stretch_left = schedule->stretch;
    schedule->last_stretch = schedule->launches;
    schedule->in_a_row = LOOKS_AFTER_STRETCH;
    return true;
}

bool schedule_next(struct schedule *schedule, uint64_t run)
{
    schedule->launches++;
    schedule->run = run;
    bool is_due = ++schedule->since_traced >= schedule->due;
    if (!is_due && schedule->alarm != ALARM_RAISED && !schedule->in_a_row)
        return false;
    schedule->in_a_row -= schedule->in_a_row > 0;
    if (schedule->alarm == ALARM_RAISED)
        schedule->alarm = ALARM_ANSWERED;
    if (is_due)
        set_gap(schedule,
                (uint32_t)fmin(fmax(GAP_GROWTH * schedule->gap, 1), longest_gap(schedule, run)));
    schedule->since_traced = 0;
    return true;
}

static int ascending(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static float median(float *levels, size_t count)
{
    qsort(levels, count, sizeof *levels, ascending);
    return count ? levels[count / 2] : 0;
}

static float recent_level(const struct schedule *schedule)
{
    float levels[LEVEL_LAUNCHES];
    memcpy(levels, schedule->recent, sizeof levels);
    return median(levels, schedule->timed < LEVEL_LAUNCHES ? 0 : LEVEL_LAUNCHES);
}

/* A median, so that no single long launch counts. */
static float held_level(const struct schedule *schedule, size_t at)
{
    const struct held_launch *held = schedule->held;
    float before = held[at - (at > 0)].level;
    float after = held[at + (at + 1 < schedule->held_count)].level;
    return fmaxf(fminf(before, after), fminf(fmaxf(before, after), held[at].level));
}

/* How many of the launches between two representatives go to the older. In a drift it is half. A
 * step lies where one step fits the durations best, in the direction that the work took, if
 * durations tell anything. Those from just outside the gap count too; the later ones count less,
 * since they run while the representative is being written. */
static size_t older_share(const struct schedule *schedule)
{
    size_t between = schedule->between, share = between / 2;
    if (!schedule->older.position || !schedule->has_stepped)
        return schedule->older.position ? share : 0;
    double growth = vector_growth(schedule->older.vector, schedule->newer.vector);
    double count = schedule->older_level ? LEVEL_LAUNCHES : 0, sum = count * schedule->older_level;
    float following[LEVEL_LAUNCHES];
    size_t followers = 0;
    for (; between + followers < schedule->held_count && followers < LEVEL_LAUNCHES; followers++)
        following[followers] = schedule->held[between + followers].level;
    double all = count + (double)between + FOLLOWER_WEIGHT * (double)followers, best = 0;
    double total = sum + FOLLOWER_WEIGHT * (double)followers * median(following, followers);
    for (size_t i = 0; i < between; i++)
        total += held_level(schedule, i);
    for (size_t i = 0; i <= between && i < schedule->held_count; i++) {
        double step = count ? (total - sum) / (all - count) - sum / count : 0;
        step = fabs(growth) < SAME_BEHAVIOUR ? fabs(step) : growth > 0 ? step : -step;
        double fit = step * sqrt(count * (all - count));
        if (step >= TELLING_LEVEL && fit > best) {
            best = fit;
            share = i;
        }
        sum += held_level(schedule, i);
        count++;
    }
    return share;
}

static void settle_first(struct schedule *schedule, size_t count)
{
    if (!count)
        return;
    size_t older = older_share(schedule);
    for (size_t i = 0; i < count; i++)
        schedule->write(schedule->held[i].launch,
                        i < older ? schedule->older.launch : schedule->newer.launch);
    schedule->held_count -= count;
    memmove(schedule->held, schedule->held + count, schedule->held_count * sizeof *schedule->held);
    schedule->between = 0;
}

void schedule_settle(struct schedule *schedule)
{
    if (schedule->newer.position)
        settle_first(schedule, schedule->held_count);
}

/* A single long launch may be the machine's doing, but not if it comes back at a steady distance.
 * Then a whole period is traced, so that the vectors can show it too. */
static void watch_spikes(struct schedule *schedule, float level)
{
    if (!schedule->newer_level || level - schedule->newer_level < SPIKE_LEVEL)
        return;
    uint64_t distance = schedule->ended - schedule->last_spike;
    schedule->steady_spikes =
        distance == schedule->spike_distance ? schedule->steady_spikes + 1 : 1;
    schedule->spike_distance = distance;
    schedule->last_spike = schedule->ended;
    if (distance > 1 && distance <= USUAL_GAP && schedule->steady_spikes == STEADY_SPIKES &&
        schedule->ended >= 2 * schedule->last_row) {
        schedule->in_a_row = (uint32_t)distance + 1;
        schedule->last_row = schedule->ended;
    }
}

static void watch_level(struct schedule *schedule, float level)
{
    schedule->recent[schedule->timed++ % LEVEL_LAUNCHES] = level;
    float now = recent_level(schedule);
    if (!schedule->newer_level)
        schedule->newer_level = now;
    if (!now)
        return;
    /* A noisy machine can hide any change of level, but not the time that it adds up to. */
    double time = expf(now), expected = expf(schedule->newer_level),
           slack = TELLING_LEVEL * expected;
    schedule->total_time += time;
    schedule->excess = fmax(schedule->excess + time - expected - slack, 0);
    schedule->shortfall = fmax(schedule->shortfall + expected - time - slack, 0);
    double run_time =
        schedule->total_time / (double)schedule->timed * fmax(schedule->run, EXPECTED_RUN);
    if (schedule->alarm == ALARM_OFF &&
        (fabsf(now - schedule->newer_level) > ALARM_LEVEL * pow(1.5, schedule->false_alarms) ||
         fmax(schedule->excess, schedule->shortfall) > DOUBTED_SHARE * run_time))
        schedule->alarm = ALARM_RAISED;
}

void schedule_end_untraced(struct schedule *schedule, uint64_t launch, uint64_t ns)
{
    float level = ns ? logf(1.0f + ns) : 0;
    schedule->ended++;
    if (schedule->ended - schedule->newer.position > DISTURBED_LAUNCHES || !schedule->newer_level)
        watch_level(schedule, level);
    watch_spikes(schedule, level);
    if (schedule->held_count == schedule->held_room) {
        size_t room = 2 * schedule->held_room + 8;
        struct held_launch *held = reallocarray(schedule->held, room, sizeof *held);
        if (!held)
            return;
        schedule->held = held;
        schedule->held_room = room;
    }
    schedule->held[schedule->held_count++] = (struct held_launch){launch, level};
    if (schedule->held_count == schedule->between + LEVEL_LAUNCHES)
        settle_first(schedule, schedule->between);
}

/* A representative is judged once its successor is known. It is no noise if it lies between its
 * neighbours or equals one of them, for drifts and steps are followed. The least of three distances
 * is smaller than the noise, which the factor makes up for. */
static void judge_newer(struct schedule *schedule, const struct representative *next)
{
    const struct representative *older = &schedule->older, *newer = &schedule->newer;
    double share = (double)(newer->position - older->position) / (next->position - older->position);
    double residual = fmin(vector_distance_along(newer->vector, older->vector, next->vector, share),
                           fmin(vector_distance(newer->vector, older->vector),
                                vector_distance(newer->vector, next->vector)));
    schedule->residuals += schedule->residuals < VARIANCE_MEMORY;
    schedule->variance += (2 * residual * residual - schedule->variance) / schedule->residuals;
}

static double foresight_error(const struct schedule *schedule, const struct representative *next)
{
    const struct representative *older = &schedule->older, *newer = &schedule->newer;
    double distance = vector_distance(next->vector, newer->vector);
    if (!older->position)
        return distance;
    double share = (double)(next->position - older->position) / (newer->position - older->position);
    return fmin(distance, vector_distance_along(next->vector, older->vector, newer->vector, share));
}

bool schedule_end_traced(struct schedule *schedule, uint64_t launch, struct vector *vector,
                         uint64_t run)
{
    struct representative next = {launch, ++schedule->ended, vector};
    bool is_surprise =
        foresight_error(schedule, &next) > SAME_BEHAVIOUR + 3 * sqrt(schedule->variance);
    schedule->surprises += is_surprise;
    if (schedule->alarm == ALARM_ANSWERED) {
        schedule->false_alarms += vector_distance(vector, schedule->newer.vector) < SAME_BEHAVIOUR;
        schedule->alarm = ALARM_OFF;
    }
    if (schedule->older.position)
        judge_newer(schedule, &next);

    settle_first(schedule, schedule->between);
    free(schedule->older.vector);
    schedule->older = schedule->newer;
    schedule->older_level = schedule->newer_level;
    schedule->excess = schedule->shortfall = 0;
    schedule->newer = next;
    schedule->has_stepped = is_surprise;
    schedule->newer_level = recent_level(schedule);
    schedule->between = schedule->held_count;

    uint32_t longest = is_surprise ? 1 : longest_gap(schedule, run);
    if (schedule->gap > longest)
        set_gap(schedule, longest);
    return is_surprise;
}

void schedule_lose_traced(struct schedule *schedule)
{
    schedule->due = 0;
    schedule->alarm = ALARM_OFF;
}

void schedule_clear(struct schedule *schedule)
{
    free(schedule->older.vector);
    free(schedule->newer.vector);
    free(schedule->held);
}
