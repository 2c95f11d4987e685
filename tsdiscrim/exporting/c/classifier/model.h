#ifndef MODEL_TSDISCRIM_H
#define MODEL_TSDISCRIM_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "sizes.inc"

#include "../common/header.inc"

/* What else the functions return in place of a class. */
#define MODEL_BETWEEN_WINDOWS (-1) /* no error: the next window is not complete yet */
#define MODEL_ERROR_LENGTH (-3)    /* the length is not from 1 to MODEL_MAX_LENGTH */
#define MODEL_OUT_OF_RANGE (-5)    /* no answer: a sensor is dead, or far from the training data */

#define MODEL_CERTAIN 65535u /* a probability of 1, among the integers */

extern const char *const MODEL_LABELS[MODEL_N_CLASSES]; /* in UTF-8 */

/* All working memory. Its fields are private. Each thread needs a state of its own. */
typedef struct {
    uint64_t totals[MODEL_N_CLASSES]; /* of the windows' probabilities */
    int32_t buffer[MODEL_N_BUFFER];   /* in turn a frame, segments' sums, and counts of words */
    int32_t spectrum[MODEL_N_SPECTRUM];
    int32_t scores[MODEL_N_CLASSES];
    int32_t spectrum_channel;
    int32_t spectrum_length;
    uint16_t words[MODEL_N_POSITIONS];
    uint16_t probabilities[MODEL_N_CLASSES];
    uint8_t digits[MODEL_N_CHANNELS]; /* of each channel's largest point */
#if MODEL_WINDOW
    uint32_t oldest;    /* the time step in the ring that the next one replaces */
    uint32_t n_ready;   /* of the next window's time steps */
    uint32_t n_windows; /* since the reset, counted until the rows below are all in use */
    int32_t recent[MODEL_N_RECENT][MODEL_N_CLASSES]; /* windows' log probabilities, latest first */
    int32_t settled[MODEL_N_CLASSES]; /* the best paths' scores, up to the latest window's start */
    int32_t ahead[MODEL_N_CLASSES];   /* and on to its end */
#if MODEL_INT16_ONLY
    int16_t ring[MODEL_WINDOW * MODEL_N_CHANNELS];
#else
    int32_t ring[MODEL_WINDOW * MODEL_N_CHANNELS];
#endif
#endif
} model_state;

/* Classify `length` time steps: samples[step * MODEL_N_CHANNELS + channel], at the rate of the
 * training data. The state needs no preparing.
 * Fills MODEL_N_CLASSES probabilities, and returns the index of the likeliest class, or a negative
 * code. With MODEL_OUT_OF_RANGE, the probabilities are the class priors.
 * This one takes the sensor's counts, and uses no float. */
int model_predict_int16(model_state *state, const int16_t *samples, int length,
                        uint16_t *probabilities);

#if !MODEL_INT16_ONLY
/* The same, for samples in the units of the training data. */
int model_predict(model_state *state, const float *samples, int length, float *probabilities);
#endif

/* Return 0 if this build gives Python's answers for some synthetic series; else the number, from
 * 1, of the first that it gets wrong, or an error code. */
int model_self_test(model_state *state);

#if MODEL_WINDOW
#if MODEL_INT16_ONLY /* the ring is then smaller, so files that disagree on it must not link */
#define model_push_int16 model_push_int16_only
#endif

/* Forget all pushed samples. Call it before the first push, and after a gap in the data. */
void model_reset(model_state *state);

/* Take one time step of MODEL_N_CHANNELS counts. After MODEL_WINDOW of them, and then after every
 * MODEL_STEP, fill the latest window's probabilities, and return the class at the end of the
 * likeliest path through all windows, or MODEL_OUT_OF_RANGE: what `stream.current` is in Python.
 * Otherwise return MODEL_BETWEEN_WINDOWS, or an error code for a sample that was not taken. */
int model_push_int16(model_state *state, const int16_t *sample, uint16_t *probabilities);

#if !MODEL_INT16_ONLY
/* The same, for a sample in the units of the training data. */
int model_push(model_state *state, const float *sample, float *probabilities);
#endif
#endif

#ifdef __cplusplus
}
#endif

#endif
