/* ---- Channels that part: the Mahalanobis distance of their means over four blocks ----
 *
 * Each mean is first scaled so that it alone would raise an alarm at 1,024. The precision matrices
 * then have 16,384 on their diagonals. */

#if N_WIDTHS
#define N_SWEEPS 12
#define NO_MEMBER 255u

static int32_t mean_of_window(const model_block *blocks, int level)
{
    const uint32_t size = (uint32_t)2 << level;
    uint32_t n_points = 0;
    int32_t total = 0;

    for (int age = 0; age < 4; age++) {
        total += blocks[age].mean;
        n_points += blocks[age].n_points;
    }
    if (n_points == 4u * size) {
        return total >> 2;
    }
    return is_whole(n_points, 4u * size) ? mean_of((int64_t)total * size, n_points) : MISSING;
}

/* Return how far a member is from what the others suggest, given its row of the precision. */
static SEPARATE int32_t measure_pull(const int16_t *row, const int16_t *means)
{
    int32_t pull = 0;

    for (int member = 0; member < N_MEMBERS; member++) {
        pull += ((int32_t)READ_I16(row[member]) * means[member]) >> 4;
    }
    return (pull + 512) >> 10;
}

/* Judge one group of channels. The entry says which width and group it is. */
static SEPARATE void watch_group(model_state *state, int level, size_t entry, const uint8_t *group)
{
    const int16_t *precision = precisions + entry * N_MEMBERS * N_MEMBERS;
    int16_t means[N_MEMBERS];
    uint32_t absent = 0, worst = 0;
    int32_t square = 0; /* with 2 to the 14 as 1 */
    int blamed = 0;

    for (int member = 0; member < N_MEMBERS; member++) {
        const uint8_t channel = READ_U8(group[member]);
        const int32_t mean =
            channel == NO_MEMBER ? 0 : mean_of_window(state->sensors[channel].blocks[level], level);
        const int32_t gain = READ_I32(member_gains[entry * N_MEMBERS + (size_t)member]);

        absent |= (uint32_t)(mean == MISSING) << member;
        means[member] =
            mean == MISSING ? 0 : (int16_t)clip_long((int64_t)mean * gain >> 24, INT16_MAX);
    }
    /* An absent member gets the mean that suits the others best, so that it adds no distance. */
    const int are_several = (absent & (absent - 1u)) != 0;
    for (int sweep = 0; sweep < (are_several ? N_SWEEPS : absent != 0); sweep++) {
        for (int member = 0; member < N_MEMBERS; member++) {
            if (absent >> member & 1u) {
                const int32_t pull = measure_pull(precision + member * N_MEMBERS, means);

                means[member] = (int16_t)clip(means[member] - pull, INT16_MAX);
            }
        }
    }
    for (int member = 0; member < N_MEMBERS; member++) {
        const int32_t pull = clip(measure_pull(precision + member * N_MEMBERS, means), INT16_MAX);

        square += (pull * means[member]) >> 6;
        if (magnitude(pull) > worst && !(absent >> member & 1u)) {
            worst = magnitude(pull);
            blamed = member;
        }
    }
    if (square > 0) {
        (void)report(state, &state->sensors[READ_U8(group[blamed])], MODEL_OUT_OF_STEP,
                     as_score(square_root((uint32_t)clip(square, (int32_t)1 << 25) << 6), 1024u),
                     DELAY + CALM_STEPS - LAG - ((uint32_t)2 << level));
    }
}

static void watch_together(model_state *state, int level)
{
    for (size_t width = 0; width < N_WIDTHS; width++) {
        for (size_t group = 0; group < N_GROUPS && READ_U8(width_levels[width]) == level; group++) {
            watch_group(state, level, width * N_GROUPS + group, members + group * N_MEMBERS);
        }
    }
}
#endif
