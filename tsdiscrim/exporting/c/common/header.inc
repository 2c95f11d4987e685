/* Define this as 1, for every file alike, to leave out the functions that take floats. */
#ifndef MODEL_INT16_ONLY
#if defined(__AVR__) && MODEL_HAS_COUNT_SIZE
#define MODEL_INT16_ONLY 1 /* which also halves the RAM of a classifier's window */
#else
#define MODEL_INT16_ONLY 0
#endif
#endif

/* Marks a missing count, as NAN does a missing float. Give a true reading of -32768 as -32767. */
#define MODEL_MISSING_COUNT (-32767 - 1)

#define MODEL_ERROR_NULL (-2)     /* a pointer is null */
#define MODEL_ERROR_INFINITE (-4) /* a sample is infinite; a missing one must be NAN */
#define MODEL_ERROR_MEMORY (-6)   /* on an AVR: no room for the stack, or tables beyond 64 kB */

/* In UTF-8, and in the order that samples must have. */
extern const char *const MODEL_CHANNELS[MODEL_N_CHANNELS];
