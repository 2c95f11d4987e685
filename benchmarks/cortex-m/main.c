/* Classifies the series in samples.inc on a Cortex-M4F, and prints for each its class, the
 * clock ticks that it took and the bytes of stack. Without WITH_MODEL, it does everything else,
 * so that the difference in size is the model's. */

#include <stdio.h>

#include "model.h"

#define SYSTICK_CONTROL (*(volatile uint32_t *)0xE000E010u)
#define SYSTICK_RELOAD (*(volatile uint32_t *)0xE000E014u)
#define SYSTICK_VALUE (*(volatile uint32_t *)0xE000E018u)
#define MOST_TICKS 0xFFFFFFu
#define UNTOUCHED 0xA5A5A5A5u
#define PAINTED_WORDS 1024

static const float samples[][MODEL_MAX_LENGTH * MODEL_N_CHANNELS] = {
#include "samples.inc"
};

#ifdef WITH_MODEL
static model_state state;
#endif

/* A sliding model gets its window a sample at a time, as from a sensor. */
static inline __attribute__((always_inline)) int classify(const float *series, float *probabilities)
{
#ifndef WITH_MODEL
    return *(const volatile float *)series > *probabilities;
#elif MODEL_WINDOW
    int label = 0;

    model_reset(&state);
    for (int step = 0; step < MODEL_WINDOW; step++) {
        label = model_push(&state, series + step * MODEL_N_CHANNELS, probabilities);
    }
    return label;
#else
    return model_predict(&state, series, MODEL_MAX_LENGTH, probabilities);
#endif
}

int main(void)
{
    static float probabilities[MODEL_N_CLASSES];
    volatile uint32_t *stack;

#ifdef WITH_MODEL
    if (model_self_test(&state) != 0) {
        return 1;
    }
#endif
    __asm__ volatile("mov %0, sp" : "=r"(stack));
    SYSTICK_RELOAD = MOST_TICKS;
    SYSTICK_CONTROL = 5u; /* on, by the processor's clock */
    for (size_t number = 0; number < sizeof samples / sizeof *samples; number++) {
        int depth = PAINTED_WORDS;

        for (int word = 1; word <= PAINTED_WORDS; word++) {
            stack[-word] = UNTOUCHED;
        }
        const uint32_t started = SYSTICK_VALUE;
        const int label = classify(samples[number], probabilities);
        const uint32_t ticks = (started - SYSTICK_VALUE) & MOST_TICKS;
        while (depth > 0 && stack[-depth] == UNTOUCHED) {
            depth--;
        }
        printf("%d %u %d\n", label, (unsigned)ticks, 4 * depth);
    }
    return 0;
}
