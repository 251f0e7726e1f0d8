/* Which of a series of like launches to trace, and which traced one stands for each of the others.
 * Gaps between traced launches grow while their vectors can be foreseen. The others' durations
 * show when to look again early, and where in a gap a change lay. */
#ifndef CLTRAIL_LAYER_SAMPLE_SCHEDULE_H
#define CLTRAIL_LAYER_SAMPLE_SCHEDULE_H

#include "layer/launch/sample_vector.h"

/* Vectors nearer than this count as one behaviour. */
#define SAME_BEHAVIOUR 0.05

enum { LEVEL_LAUNCHES = 5 };

typedef void stand_in_writer(uint64_t launch, uint64_t representative);

struct representative {
    uint64_t launch, position; /* among the launches that have ended; 0 if there is none */
    struct vector *vector;
};

/* Starts as zeros but for `write`. Levels are logarithms of durations. */
struct schedule {
    stand_in_writer *write;

    /* Of the launches that have been enqueued. */
    uint64_t launches, since_traced, run;
    uint32_t gap, due, in_a_row;
    uint32_t stretch, stretch_left;
    uint64_t last_stretch;
    enum { ALARM_OFF, ALARM_RAISED, ALARM_ANSWERED } alarm;

    /* Of those that have ended. */
    uint64_t ended;
    struct representative older, newer;
    bool has_stepped; /* between the two */
    uint32_t residuals, surprises, false_alarms;
    double variance;
    float recent[LEVEL_LAUNCHES], older_level, newer_level; /* 0 if unknown */
    uint64_t timed;
    double total_time;
    double excess, shortfall; /* of time, since the last traced launch, against newer_level */
    uint64_t last_spike, spike_distance, steady_spikes, last_row;

    /* Untraced launches with no stand-in yet. The first `between` ended before `newer`. */
    struct held_launch *held;
    size_t held_count, held_room, between;
};

/* Whether the next launch should be traced as if nothing were sampled. The schedule must then hear
 * no more of it. `run` is how often its kernel was launched. */
bool schedule_is_futile(struct schedule *schedule, uint64_t run);

/* Counts a launch, and says whether to trace it. */
bool schedule_next(struct schedule *schedule, uint64_t run);

/* `ns` is 0 if unknown. */
void schedule_end_untraced(struct schedule *schedule, uint64_t launch, uint64_t ns);

/* Takes the vector. Returns whether it came as a surprise. */
bool schedule_end_traced(struct schedule *schedule, uint64_t launch, struct vector *vector,
                         uint64_t run);

/* A launch that was to be traced has left nothing that could stand in. */
void schedule_lose_traced(struct schedule *schedule);

/* Gives every launch that has ended its stand-in now. */
void schedule_settle(struct schedule *schedule);

void schedule_clear(struct schedule *schedule);

#endif
