#include "model.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "NAN marks a missing sample, so compile this file with -fno-finite-math-only."
#endif

#ifdef __AVR__
#error "An AVR would copy these tables into its RAM. Use a 32-bit board, such as a Cortex-M."
#endif

#include "types.c"

#include "tables.inc"

#include "samples.c"

#include "spectrum.c"

#include "means.c"

#include "words.c"

#include "scores.c"

#include "ranges.c"

#include "path.c"

#include "interface.c"
