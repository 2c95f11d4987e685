/* ---- Blocks of 2, 4, 8 ... steps, and windows of them that are too quiet or too noisy ---- */

#if MODEL_N_LEVELS
#define N_KEPT 6 /* blocks of each size, which make the longer window */
#define DELAY (HOP + MODEL_MARGIN + LAG) /* until the words have had their say on a step */

static inline void clear_block(model_block *block)
{
    block->least = LARGEST_PATTERN;
    block->greatest = -LARGEST_PATTERN;
    block->mean = 0;
    block->bends = 0;
    block->n_points = block->n_bends = 0;
}

/* Add a point to the block of two that is being made, which is the latest. */
static void add_point(model_sensor *sensor, int32_t point)
{
    model_block *block = sensor->blocks[0];
    const int32_t before = sensor->last_two[1], earlier = sensor->last_two[0];

    sensor->last_two[0] = before;
    sensor->last_two[1] = point;
    if (point == MISSING) {
        return;
    }
    block->least = point < block->least ? point : block->least;
    block->greatest = point > block->greatest ? point : block->greatest;
    block->mean += point >> 1;
    block->n_points++;
    if (before != MISSING && earlier != MISSING) {
        const uint32_t bend = magnitude(point - 2 * before + earlier);

        block->bends = block->n_bends++ > 0 ? hypotenuse(block->bends, bend) : bend;
    }
}

static SEPARATE void copy_to_next_block(model_block *block)
{
    block[1] = block[0]; /* apart from its loop, as `copy_next_row` is */
}

static SEPARATE void make_room(model_block *blocks)
{
    for (int age = N_KEPT - 1; age > 0; age--) {
        copy_to_next_block(&blocks[age - 1]);
    }
    clear_block(blocks);
}

static void join_blocks(const model_block *pair, model_block *joined)
{
    joined->least = pair[0].least < pair[1].least ? pair[0].least : pair[1].least;
    joined->greatest = pair[0].greatest > pair[1].greatest ? pair[0].greatest : pair[1].greatest;
    joined->mean = (pair[0].mean + pair[1].mean) >> 1;
    joined->bends = hypotenuse(pair[0].bends, pair[1].bends);
    joined->n_points = (uint16_t)(pair[0].n_points + pair[1].n_points);
    joined->n_bends = (uint16_t)(pair[0].n_bends + pair[1].n_bends);
}

/* Return whether a window may be judged: at most an eighth of its points are missing. */
static inline int is_whole(uint32_t n_points, uint32_t width)
{
    return 8u * n_points >= 7u * width;
}

#if N_SPREAD_LEVELS
/* Return what the norm of some bends would be if there were `width` of them. */
static SEPARATE uint32_t as_if_whole(uint32_t norm, uint32_t n_bends, uint32_t width)
{
    if (n_bends == width || norm == 0) {
        return norm;
    }
    return power_of_two(logarithm(norm) + (logarithm(width) - logarithm(n_bends)) / 2);
}

static SEPARATE void report_spread(model_state *state, model_sensor *sensor, uint8_t reason,
                                   const spread_entry *entry, uint32_t measure, uint32_t n_steps)
{
    const uint32_t least = (uint32_t)READ_I32(entry->floor), room = (uint32_t)READ_I32(entry->room);
    const int32_t beyond =
        logarithm(measure + least) - logarithm((uint32_t)READ_I32(entry->limit) + least);

    (void)report(state, sensor, reason, as_score(room + magnitude(beyond) + 1u, room), n_steps);
}

/* Judge the bends of a window of some blocks. `patience` is that of an alarm for being quiet. */
static void watch_bends(model_state *state, model_sensor *sensor, const model_block *blocks,
                        int n_blocks, uint32_t size, const spread_entry *entries, uint32_t patience)
{
    const int32_t rough_limit = READ_I32(entries[LASTING_ROUGHNESS].limit);
    const int32_t smooth_limit = READ_I32(entries[ROUGHNESS].limit);
    uint32_t norm = 0, n_bends = 0, smoothest = INT32_MAX;
    int age;

    for (age = 0; age < n_blocks && (int32_t)norm < smooth_limit; age++) {
        norm = age > 0 ? hypotenuse(norm, blocks[age].bends) : blocks[age].bends;
        n_bends += blocks[age].n_bends;
    }
    if ((int32_t)norm < smooth_limit && n_bends > 0) {
        norm = as_if_whole(norm, n_bends, (uint32_t)n_blocks * size);
        if ((int32_t)norm < smooth_limit) {
            report_spread(state, sensor, MODEL_QUIETER, &entries[ROUGHNESS], norm, patience);
        }
    }
    for (age = 0; age < n_blocks && (int32_t)smoothest > rough_limit; age++) {
        norm = as_if_whole(blocks[age].bends, blocks[age].n_bends, size);
        smoothest = norm < smoothest ? norm : smoothest;
    }
    if ((int32_t)smoothest > rough_limit) {
        patience = patience > DELAY + CALM_STEPS - LAG ? patience : DELAY + CALM_STEPS - LAG;
        report_spread(state, sensor, MODEL_NOISIER, &entries[LASTING_ROUGHNESS], smoothest,
                      patience);
    }
}

/* Judge the windows of the latest four and six blocks of one size. */
static SEPARATE void watch_spread(model_state *state, int channel, int level, uint32_t n_steps)
{
    model_sensor *sensor = &state->sensors[channel];
    const model_block *blocks = sensor->blocks[level], *block = blocks;
    const spread_entry *entries =
        spreads + ((size_t)level * MODEL_N_CHANNELS + (size_t)channel) * 2u * N_MEASURES;
    const uint32_t size = (uint32_t)2 << level;
    int32_t least = LARGEST_PATTERN, greatest = -LARGEST_PATTERN;
    uint32_t n_points = 0;

    for (int n_blocks = 4; n_blocks <= N_KEPT; n_blocks += 2, entries += N_MEASURES) {
        const uint32_t width = (uint32_t)n_blocks * size;
        const uint32_t patience = CALM_STEPS + width + (0u - n_steps) % HOP;

        for (; block != blocks + n_blocks; block++) {
            least = block->least < least ? block->least : least;
            greatest = block->greatest > greatest ? block->greatest : greatest;
            n_points += block->n_points;
        }
        if (is_whole(n_points, width) && greatest > least) { /* a flat window is a run */
            if (greatest - least < READ_I32(entries[SWING].limit)) {
                report_spread(state, sensor, MODEL_QUIETER, &entries[SWING],
                              (uint32_t)(greatest - least), patience);
            }
            watch_bends(state, sensor, blocks, n_blocks, size, entries, patience);
        }
    }
}
#endif
#endif
