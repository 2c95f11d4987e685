/* Runs an exported model on any board, and prints its answers as whole numbers.
 *
 * It reads a series' length, and then a line for each time step: counts if USES_COUNTS is set, or
 * else the bits of floats. It answers each line with one: "=", the result, the clock ticks that it
 * took, and the scores; or "." if there are none. After a length of 0 it prints its deepest stack.
 */

#include <stdio.h>
#include <string.h>

#include "board.h"
#include "model.h"

#if USES_COUNTS
typedef int16_t sample_type;
typedef uint16_t score_type;
#define FOR_SAMPLES(function) function##_int16
#else
typedef float sample_type;
typedef float score_type;
#define FOR_SAMPLES(function) function
#endif

#define UNTOUCHED 0xA5
#define PAINTED_BYTES 1200

static model_state state;
static volatile uint8_t *top_of_stack;
static int deepest;

static long read_number(void)
{
    long number = 0;

    return scanf("%ld", &number) == 1 ? number : 0;
}

static void read_sample(sample_type *sample)
{
    for (int channel = 0; channel < MODEL_N_CHANNELS; channel++) {
        const int32_t number = (int32_t)read_number();

        memcpy(&sample[channel], &number, sizeof *sample); /* all these boards are little-endian */
    }
}

static void print_answer(int answer, uint32_t ticks, const score_type *scores, int n_scores)
{
    printf("= %d %lu", answer, (unsigned long)ticks);
    for (int index = 0; index < n_scores; index++) {
        uint32_t bits = 0;

        memcpy(&bits, &scores[index], sizeof *scores);
        printf(" %lu", (unsigned long)bits);
    }
}

/* Add a call's time to `ticks`, and find how much of the stack it wrote to. */
#define MEASURE(call, paints)                                                  \
    do {                                                                       \
        int depth = (paints) && HAS_BARE_STACK ? PAINTED_BYTES : 0;            \
        top_of_stack = stack_pointer();                                        \
        for (int byte = 1; byte <= depth; byte++) {                            \
            top_of_stack[-byte] = UNTOUCHED;                                   \
        }                                                                      \
        const uint32_t started = read_clock();                                 \
        call;                                                                  \
        ticks += (read_clock() - started) & MOST_TICKS;                        \
        while (depth > deepest && top_of_stack[-depth] == UNTOUCHED) {         \
            depth--;                                                           \
        }                                                                      \
        deepest = depth > deepest ? depth : deepest;                           \
    } while (0)

#if !defined(MODEL_N_CLASSES)
static void answer_series(long length)
{
    model_reset(&state);
    for (long step = 0; step < length; step++) {
        sample_type sample[MODEL_N_CHANNELS];
        score_type score;
        uint32_t ticks = 0;
        int reason;

        read_sample(sample);
        MEASURE(reason = FOR_SAMPLES(model_push)(&state, sample, &score), step % 16 == 15);
        print_answer(reason, ticks, &score, 1);
        printf(" %d\n", model_channel(&state));
    }
}
#else
/* A sliding model gets its samples one at a time, as from a sensor. */
static void answer_series(long length)
{
    static sample_type samples[MODEL_WINDOW ? 1 : MODEL_MAX_LENGTH][MODEL_N_CHANNELS];
    score_type scores[MODEL_N_CLASSES];
    uint32_t ticks = 0;

#if MODEL_WINDOW
    model_reset(&state);
#endif
    for (long step = 0; step < length; step++) {
        int answer = MODEL_BETWEEN_WINDOWS;

#if MODEL_WINDOW
        read_sample(samples[0]);
        MEASURE(answer = FOR_SAMPLES(model_push)(&state, samples[0], scores), step == length - 1);
#else
        read_sample(samples[step]);
        if (step == length - 1) {
            MEASURE(answer = FOR_SAMPLES(model_predict)(&state, *samples, (int)length, scores), 1);
        }
#endif
        if (answer != MODEL_BETWEEN_WINDOWS) {
            print_answer(answer, ticks, scores, MODEL_N_CLASSES);
            ticks = 0;
        }
        puts(answer == MODEL_BETWEEN_WINDOWS ? "." : "");
    }
}
#endif

int main(void)
{
    start_board();
    printf("self-test %d\n", model_self_test(&state));
    for (long length; (length = read_number()) > 0;) {
        puts(".");
        answer_series(length);
    }
    printf("state and stack %lu %d\n", (unsigned long)sizeof state, deepest);
    return 0;
}
