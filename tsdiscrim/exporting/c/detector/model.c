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

#include "alarms.c"

#include "readings.c"

#include "shapes.c"

#include "blocks.c"

#include "together.c"

#include "interface.c"
