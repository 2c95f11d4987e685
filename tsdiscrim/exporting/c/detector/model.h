#ifndef MODEL_TSDISCRIM_H
#define MODEL_TSDISCRIM_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "sizes.inc"

#include "../common/header.inc"

/* What a push returns, or an error. An alarm that has had several reasons gives the last. */
#define MODEL_NORMAL 0
#define MODEL_NOISIER 1       /* than usual */
#define MODEL_UNUSUAL_SHAPE 2 /* words that were rare in training */
#define MODEL_OUT_OF_STEP 3   /* with the other channels; or a lone one, with its usual level */
#define MODEL_QUIETER 4       /* than usual */
#define MODEL_LEVEL 5         /* beyond the learnt limits */
#define MODEL_LIMIT 6         /* beyond a limit that you gave */
#define MODEL_DEAD 7          /* flat for too long */
#define MODEL_OFTEN_MISSING 8
#define MODEL_MISSING 9
#define MODEL_N_REASONS 10

#define MODEL_SCORE_ONE 1000u /* a score of 1, among the integers */

extern const char *const MODEL_REASONS[MODEL_N_REASONS];

/* These four types are the working memory. Their fields are private. */

typedef struct {
    int32_t least;
    int32_t greatest;
    int32_t mean;   /* with 0 for a missing point */
    uint32_t bends; /* the norm of the second differences */
    uint16_t n_points;
    uint16_t n_bends;
} model_block;

typedef struct {
    uint16_t steps_left; /* until it ends, unless its cause comes again */
    uint16_t score;
    uint8_t reason;
} model_alarm;

typedef struct {
    int32_t latest;
    uint32_t n_flat;
    uint32_t n_missing;
    uint32_t dropouts[2]; /* a bit for each of the last 64 steps */
    int32_t held;
    int32_t last_two[2];
    uint8_t n_readings;
    uint8_t n_glitches;
    uint8_t n_dropouts;
    uint8_t was_lost;
    uint8_t n_hidden;
    model_alarm alarms[5];
    int32_t readings[8];
    int32_t waiting[16];
#if MODEL_HAS_COUNTERS
    uint32_t steps_since_count;
    int32_t latest_count;
    float latest_float;
#endif
#if MODEL_N_SPANS
    int32_t unfinished[MODEL_N_STRIDES]; /* the sums that will be the next points */
    int32_t excess[MODEL_N_SPANS];       /* of its words' recent rarity, over the usual */
    int32_t blame[MODEL_MARGIN / 16];
#endif
#if MODEL_N_LEVELS
    model_block blocks[MODEL_N_LEVELS][6]; /* of 2, 4, 8 ... steps, latest first */
#endif
} model_sensor;

/* Each thread needs a state of its own. */
typedef struct {
    uint32_t n_steps; /* it may overflow */
    uint16_t n_first; /* those of them that count as the start */
    uint16_t hint;    /* this step's highest score, if it raises no alarm */
    int32_t channel;
    int32_t points[MODEL_N_CHANNELS];
#if MODEL_N_SPANS
    uint32_t shares[MODEL_N_CHANNELS];
    uint32_t rarities[MODEL_N_SPANS]; /* the sums of the rows below */
    uint8_t n_since_gap[MODEL_N_STRIDES];
    uint16_t recent_rarities[MODEL_N_SPANS][32];
    uint16_t squares[MODEL_MARGIN]; /* of the steps' scores, while longer spans still add to them */
    int32_t history[MODEL_N_STRIDES][MODEL_N_HISTORY];
    uint8_t gaps[MODEL_N_STRIDES][MODEL_N_HISTORY];
#endif
    model_sensor sensors[MODEL_N_CHANNELS];
} model_state;

/* Forget all pushed samples, and end all alarms. Call it before the first push, and after a gap. */
void model_reset(model_state *state);

/* Take one time step of MODEL_N_CHANNELS counts, at the rate of the training data. Uses no float.
 * While alarms are open, return the reason of the worst, as `stream.current` does in Python, and
 * give its highest score, over 1. Otherwise return MODEL_NORMAL, and give a score of up to 1.
 * A negative result is an error code for a sample that was not taken. */
int model_push_int16(model_state *state, const int16_t *sample, uint16_t *score);

#if !MODEL_INT16_ONLY
/* The same, for a sample in the units of the training data. Keep to one kind of push. */
int model_push(model_state *state, const float *sample, float *score);
#endif

/* Return the channel of the alarm that the latest push gave, as an index; or -1 if it gave none. */
int model_channel(const model_state *state);

/* Return 0 if this build finds in a synthetic series what Python does; else a number from 1, or
 * an error code. It resets the state. */
int model_self_test(model_state *state);

#ifdef __cplusplus
}
#endif

#endif
