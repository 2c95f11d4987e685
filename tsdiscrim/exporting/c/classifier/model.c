#include "model.h"

#include <stddef.h>
#include <string.h>

#include "constants.inc"

#include "../common/flash.c"

#include "../common/maths.c"

#include "../common/door_types.c"

#include "types.c"

#include "tables.inc"

#include "../common/door.c"

#include "samples.c"

#include "spectrum.c"

#include "segments.c"

#include "words.c"

#include "scores.c"

#include "ranges.c"

#include "path.c"

#include "interface.c"
