/* ---- A series, wherever its samples are kept ---- */

typedef struct series series;

/* Copies `size` points of a channel, from a row on. Only the readers that are used get linked. */
typedef void reader(const series *source, int32_t channel, int32_t row, int32_t size,
                    int32_t *points);

/* Time steps in a ring: the first is row `first`, and row 0 follows row `n_rows - 1`. */
struct series {
    reader *read;
    const void *samples; /* row by row; or the self-test's seed */
    int32_t n_rows;
    int32_t first;
    int32_t length;
    int has_gaps;
};

#define PLACE_OF(row, channel) ((size_t)(row) * MODEL_N_CHANNELS + (size_t)(channel))

static void read_counts(const series *source, int32_t channel, int32_t row, int32_t size,
                        int32_t *points)
{
    const int16_t *counts = (const int16_t *)source->samples + PLACE_OF(row, channel);
    door_entry door;

    READ_INTO(door, doors[channel]);
    for (int32_t index = 0; index < size; index++) {
        points[index] = count_to_point(&door, counts[PLACE_OF(index, 0)]);
    }
}

#if !MODEL_INT16_ONLY
static void read_floats(const series *source, int32_t channel, int32_t row, int32_t size,
                        int32_t *points)
{
    const float *samples = (const float *)source->samples + PLACE_OF(row, channel);
    door_entry door;

    READ_INTO(door, doors[channel]);
    for (int32_t index = 0; index < size; index++) {
        points[index] = float_to_point(&door, samples[PLACE_OF(index, 0)]);
    }
}

#if MODEL_WINDOW
static void read_ring(const series *source, int32_t channel, int32_t row, int32_t size,
                      int32_t *points)
{
    const int32_t *kept = (const int32_t *)source->samples + PLACE_OF(row, channel);

    for (int32_t index = 0; index < size; index++) {
        points[index] = kept[PLACE_OF(index, 0)];
    }
}
#endif
#endif

/* With an odd seed, one point is missing. */
static SELDOM void read_synthetic(const series *source, int32_t channel, int32_t row, int32_t size,
                           int32_t *points)
{
    const uint32_t seed = *(const uint32_t *)source->samples;

    for (int32_t step = row; step < row + size; step++) {
        const int is_missing = (seed & 1u) && channel == 0 && step == source->n_rows / 4;

        *points++ = is_missing ? MISSING : synthetic_point(seed, (uint32_t)step, (uint32_t)channel);
    }
}

/* Copy `size` points of a channel, from time step `start` on. */
static SELDOM void read_points(const series *source, int32_t channel, int32_t start, int32_t size,
                                 int32_t *points)
{
    int32_t row = source->first + start;
    int32_t n_before_end;

    row -= row >= source->n_rows ? source->n_rows : 0;
    n_before_end = source->n_rows - row < size ? source->n_rows - row : size;
    source->read(source, channel, row, n_before_end, points);
    if (n_before_end < size) {
        source->read(source, channel, 0, size - n_before_end, points + n_before_end);
    }
}

/* Time steps at the end that are missing in every channel are padding. Leave them out. */
static SELDOM void trim_padding(series *source)
{
    for (; source->length > 0; source->length--) {
        for (int32_t channel = 0; channel < MODEL_N_CHANNELS; channel++) {
            int32_t point;

            read_points(source, channel, source->length - 1, 1, &point);
            if (point != MISSING) {
                return;
            }
        }
    }
}

/* What is known of the points that are not missing. */
typedef struct {
    int32_t count;
    int32_t mean;
    int32_t least;
    int32_t greatest;
} summary;

static SEPARATE void summarise(const int32_t *points, int32_t length, summary *found)
{
    int32_t count = length, least = LARGEST_POINT, greatest = -LARGEST_POINT;
    int64_t total = 0;

    for (const int32_t *stop = points + length; points < stop; points++) {
        const int32_t point = *points;

        if (point == MISSING) {
            count--;
            continue;
        }
        total += point;
        least = point < least ? point : least;
        greatest = point > greatest ? point : greatest;
    }
    found->count = count;
    found->mean = count > 0 ? mean_of(total, (uint32_t)count) : 0;
    found->least = least;
    found->greatest = greatest;
}
