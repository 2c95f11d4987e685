#ifndef MODEL_TSDISCRIM_H
#define MODEL_TSDISCRIM_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "sizes.inc"

/* What the functions return in place of a class. */
#define MODEL_BETWEEN_WINDOWS (-1) /* no error: the next window is not complete yet */
#define MODEL_ERROR_NULL (-2)      /* a pointer is null */
#define MODEL_ERROR_LENGTH (-3)    /* the length is not from 1 to MODEL_MAX_LENGTH */
#define MODEL_ERROR_INFINITE (-4)  /* a sample is infinite; a missing one must be NAN */
#define MODEL_OUT_OF_RANGE (-5)    /* no answer: a sensor is dead, or far from the training data */

/* Both in UTF-8. The channels are in the order that samples must have. */
extern const char *const MODEL_LABELS[MODEL_N_CLASSES];
extern const char *const MODEL_CHANNELS[MODEL_N_CHANNELS];

/* All working memory. Its fields are private. Each thread needs a state of its own. */
typedef struct {
    float buffer[MODEL_N_BUFFER]; /* in turn a frame, a signal's means, and the counts of words */
    float spectrum[MODEL_N_SPECTRUM];
    float scores[MODEL_N_CLASSES];
    int32_t spectrum_channel;
    int32_t spectrum_length;
#if MODEL_WINDOW
    float ring[MODEL_WINDOW * MODEL_N_CHANNELS];
    uint32_t oldest;  /* the time step in the ring that the next one replaces */
    uint32_t n_ready; /* of the next window's time steps */
    uint32_t n_windows; /* since the reset, counted until the rows below are all in use */
    float recent[MODEL_N_RECENT][MODEL_N_CLASSES]; /* the windows' probabilities, latest first */
    float settled[MODEL_N_CLASSES]; /* the best paths' scores, up to the latest window's start */
    float ahead[MODEL_N_CLASSES];   /* and on to its end */
#endif
    uint16_t words[MODEL_N_POSITIONS];
} model_state;

/* Classify `length` time steps: samples[step * MODEL_N_CHANNELS + channel], in the units and at
 * the rate of the training data. The state needs no preparing.
 * Fills MODEL_N_CLASSES probabilities, and returns the index of the likeliest class, or a negative
 * error code. With MODEL_OUT_OF_RANGE, the probabilities are the class priors. */
int model_predict(model_state *state, const float *samples, int length, float *probabilities);

/* Return 0 if this build gives Python's answers for some synthetic series; else the number, from
 * 1, of the first that it gets wrong, or MODEL_ERROR_NULL. */
int model_self_test(model_state *state);

#if MODEL_WINDOW
/* Forget all pushed samples. Call it before the first push, and after a gap in the data. */
void model_reset(model_state *state);

/* Take one time step of MODEL_N_CHANNELS values. After MODEL_WINDOW of them, and then after every
 * MODEL_STEP, fill the latest window's probabilities, and return the class at the end of the
 * likeliest path through all windows, or MODEL_OUT_OF_RANGE: what `stream.current` is in Python.
 * Otherwise return MODEL_BETWEEN_WINDOWS, or an error code for a sample that was not taken. */
int model_push(model_state *state, const float *sample, float *probabilities);
#endif

#ifdef __cplusplus
}
#endif

#endif
