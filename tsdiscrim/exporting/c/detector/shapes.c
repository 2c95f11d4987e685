/* ---- Unusual shapes: stretches whose words were rare in normal running ----
 *
 * A long span reads points that are sums of a stride of 2, 4 or 8 steps. Each stride has a history
 * with a row for each of its last N_ROWS points. A channel has two columns: the running sum of its
 * points, and the points. So a segment of the series, or of its difference, is one entry less an
 * earlier one. The last column is 0. `gaps` counts the missing points in the same way. */

#if MODEL_N_SPANS
#define N_COLUMNS (2 * MODEL_N_CHANNELS + 1)
#define N_ROWS (MODEL_N_HISTORY / N_COLUMNS)
#define N_AVERAGED 32 /* points, whose words' rarities make a score */
#define SHAPE_PATIENCE (1u + HOP + CALM_STEPS)

typedef struct {
    int32_t entries[N_COLUMNS];
} history_row;

/* Make every point of the histories a missing one. */
static void reset_shapes(model_state *state)
{
    for (int stride = 0; stride < MODEL_N_STRIDES; stride++) {
        for (size_t index = 0; index < MODEL_N_HISTORY; index++) {
            const int is_zero_column = index % N_COLUMNS == N_COLUMNS - 1;

            state->gaps[stride][index] = is_zero_column ? 0u : (uint8_t)(index / N_COLUMNS);
        }
    }
}

/* In a loop, a compiler would turn this into memmove, which small libraries do byte by byte. */
static SEPARATE void copy_next_row(history_row *row)
{
    row[0] = row[1];
}

/* Add the sensors' finished sums to a stride's history, and to the next stride's sums. */
static SEPARATE void extend_history(model_state *state, int stride, int is_second)
{
    history_row *rows = (history_row *)(void *)state->history[stride];
    int32_t *entries = rows[N_ROWS - 1].entries;
    uint8_t *gaps = state->gaps[stride] + (N_ROWS - 1) * N_COLUMNS;

    for (history_row *row = rows; row != rows + N_ROWS - 1; row++) {
        copy_next_row(row);
    }
    if (state->n_since_gap[stride] <= N_ROWS) { /* or else all rows are alike */
        memmove(state->gaps[stride], state->gaps[stride] + N_COLUMNS, (N_ROWS - 1) * N_COLUMNS);
        state->n_since_gap[stride]++;
    }
    for (int channel = 0; channel < MODEL_N_CHANNELS; channel++, entries += 2, gaps += 2) {
        int32_t *unfinished = &state->sensors[channel].unfinished[stride];
        const int32_t point = *unfinished;
        const int was_missing = gaps[-N_COLUMNS] != gaps[-2 * N_COLUMNS];

        entries[1] = point == MISSING ? 0 : point;
        entries[0] = (int32_t)((uint32_t)entries[0] + (uint32_t)entries[1]);
        gaps[0] = (uint8_t)(gaps[0] + (point == MISSING));
        gaps[1] = (uint8_t)(gaps[1] + (point == MISSING || was_missing));
        state->n_since_gap[stride] = point == MISSING ? 0u : state->n_since_gap[stride];
        if (stride + 1 < MODEL_N_STRIDES) {
            const int32_t first = is_second ? unfinished[1] : 0;

            unfinished[1] = first == MISSING || point == MISSING ? MISSING : first + point;
        }
    }
}

#define ENTRY(bytes, offset) (*(const uint32_t *)(const void *)((bytes) + (offset)))

/* Return a letter's first segment less its second. Running sums overflow, but their differences
 * fit. */
static inline uint32_t measure_letter(uint32_t offsets, const char *starts, const char *ends)
{
    const uint32_t first = offsets & 0xFFFFu, second = offsets >> 16;

    return ENTRY(ends, first) - ENTRY(starts, first) - ENTRY(ends, second) + ENTRY(starts, second);
}

/* 1 if a value is above a cut. Both are so small that their difference keeps its sign. */
#define IS_ABOVE(value, cut) ((READ_U32(cut) - (value)) >> 31)

static SEPARATE uint32_t spell_with_one_cut(const uint32_t *letter, const uint32_t *stop,
                                            const char *starts, const char *ends)
{
    uint32_t word = 0;

    do {
        word = 2u * word + IS_ABOVE(measure_letter(READ_U32(letter[0]), starts, ends), letter[1]);
    } while ((letter += 2) != stop);
    return word;
}

static SEPARATE uint32_t spell_with_two_cuts(const uint32_t *letter, const uint32_t *stop,
                                             const char *starts, const char *ends)
{
    uint32_t word = 0;

    do {
        const uint32_t value = measure_letter(READ_U32(letter[0]), starts, ends);

        word = 3u * word + IS_ABOVE(value, letter[1]) + IS_ABOVE(value, letter[2]);
    } while ((letter += 3) != stop);
    return word;
}

static SEPARATE uint32_t spell_with_three_cuts(const uint32_t *letter, const uint32_t *stop,
                                               const char *starts, const char *ends)
{
    uint32_t word = 0;

    do {
        const uint32_t value = measure_letter(READ_U32(letter[0]), starts, ends);

        word = 4u * word + IS_ABOVE(value, letter[1]) + IS_ABOVE(value, letter[2]) +
               IS_ABOVE(value, letter[3]);
    } while ((letter += 4) != stop);
    return word;
}

static SEPARATE int reads_gap(const view_entry *view, const uint32_t *letter, const uint8_t *starts)
{
    const uint8_t *ends = starts + READ_U16(view->width) / 4u;
    const uint32_t *stop = letter + READ_U8(view->n_entries);

    for (; letter != stop; letter += 1 + READ_U8(view->n_cuts)) {
        const uint32_t offsets = READ_U32(*letter);
        const uint32_t first = (offsets & 0xFFFFu) / 4u, second = offsets >> 18;

        if (ends[first] != starts[first] || ends[second] != starts[second]) {
            return 1;
        }
    }
    return 0;
}

static inline uint32_t spell(const view_entry *view, const uint32_t *letter, const char *history)
{
    const uint32_t *stop = letter + READ_U8(view->n_entries);
    const char *ends = history + READ_U16(view->width);

    switch (READ_U8(view->n_cuts)) {
    case 1:
        return spell_with_one_cut(letter, stop, history, ends);
    case 2:
        return spell_with_two_cuts(letter, stop, history, ends);
    default:
        return spell_with_three_cuts(letter, stop, history, ends);
    }
}

/* Add the rarity of each view's latest word to the shares of the two channels that it reads.
 * A word's code takes four bits, and a view has room for 256. */
static SEPARATE void share_rarities(model_state *state, int number, int stride)
{
    const span_entry *span = &spans[number];
    const char *history = (const char *)state->history[stride];
    const uint8_t *gaps = state->n_since_gap[stride] <= N_ROWS ? state->gaps[stride] : NULL;
    const uint32_t *letter = letters + READ_U32(span->first_letter);
    const uint8_t *view_codes = codes + (size_t)number * N_VIEWS * 128u;
    const view_entry *view = views + (size_t)number * N_VIEWS;

    for (const view_entry *stop = view + N_VIEWS; view != stop; view++, view_codes += 128) {
        if (gaps == NULL || !reads_gap(view, letter, gaps)) {
            const uint32_t word = spell(view, letter, history);
            const uint32_t code =
                (uint32_t)READ_U8(view_codes[word >> 1]) >> ((word & 1u) << 2) & 15u;
            const uint32_t rarity = READ_U32(span->rarities[code]);

            state->shares[READ_U8(view->channels[0])] += rarity;
            state->shares[READ_U8(view->channels[1])] += rarity;
        }
        letter += READ_U8(view->n_entries);
    }
}

/* Return the mean rarity of a span's latest words, and follow each channel's part in it. */
static uint16_t measure_rarity(model_state *state, int number, int stride)
{
    uint32_t total = 0;

    share_rarities(state, number, stride);
    for (int channel = 0; channel < MODEL_N_CHANNELS; channel++) {
        int32_t *excess = &state->sensors[channel].excess[number];
        const int32_t usual = READ_I32(usual_shares[number * MODEL_N_CHANNELS + channel]);

        total += state->shares[channel];
        *excess += ((int32_t)state->shares[channel] - usual - *excess) >> 4;
        state->shares[channel] = 0;
    }
    total = (total + 256u) >> 9;
    return (uint16_t)(total < UINT16_MAX ? total : UINT16_MAX);
}

/* Add a span's part to the scores of the steps in the middle of its last N_AVERAGED points. */
static void score_span(model_state *state, int number, int stride, uint32_t n_steps)
{
    const span_entry *span = &spans[number];
    const uint32_t first = (n_steps - ((uint32_t)N_AVERAGED << stride)) % MODEL_MARGIN;
    const uint32_t most = READ_U32(span->most_excess), gain = READ_U32(span->gain);
    const uint32_t excess = state->rarities[number] - READ_U32(span->usual);
    const uint32_t score = (excess < most ? excess : most) * gain >> 16; /* with 4,096 as 1 */

    for (uint32_t step = first; step < first + (1u << stride); step++) {
        const uint32_t square = state->squares[step] + ((score * score + 8192u) >> 14);

        state->squares[step] = (uint16_t)(square < UINT16_MAX ? square : UINT16_MAX);
    }
    if (MODEL_N_CHANNELS == 1 || score <= 256u) {
        return;
    }
    for (int channel = 0; channel < MODEL_N_CHANNELS; channel++) {
        model_sensor *sensor = &state->sensors[channel];
        const uint32_t part =
            sensor->excess[number] > 0 ? (uint32_t)sensor->excess[number] >> 4 : 0;
        const uint32_t share = (part < most ? part : most) * gain >> 20;

        sensor->blame[first / HOP] += (int32_t)((score >> 4) * share << stride);
    }
}

/* Report the step that the longest span has just scored. */
static void finish_step(model_state *state, uint32_t step)
{
    model_sensor *blamed = state->sensors;

    for (model_sensor *sensor = blamed + 1; sensor != state->sensors + MODEL_N_CHANNELS; sensor++) {
        blamed = sensor->blame[step / HOP] > blamed->blame[step / HOP] ? sensor : blamed;
    }
    /* A square has 1,024 as 1, which times 977 is a million. */
    (void)report(state, blamed, MODEL_UNUSUAL_SHAPE,
                 square_root(state->squares[step] * (uint32_t)977), SHAPE_PATIENCE);
    state->squares[step] = 0;
    for (int channel = 0; channel < MODEL_N_CHANNELS && step % HOP == HOP - 1; channel++) {
        state->sensors[channel].blame[step / HOP] = 0;
    }
}

/* Take `state->points`, which complete `n_steps` time steps. */
static SEPARATE void watch_shapes(model_state *state, uint32_t n_steps)
{
    int n_strides = 0;

    for (int channel = 0; channel < MODEL_N_CHANNELS; channel++) {
        state->sensors[channel].unfinished[0] = state->points[channel];
    }
    for (; n_strides < MODEL_N_STRIDES && (n_steps & ((1u << n_strides) - 1u)) == 0; n_strides++) {
        extend_history(state, n_strides, !(n_steps >> n_strides & 1u));
    }
    for (int number = 0; number < MODEL_N_SPANS; number++) {
        const int stride = READ_U8(spans[number].stride_bits);

        if (stride < n_strides) {
            uint16_t *oldest = &state->recent_rarities[number][(n_steps >> stride) % N_AVERAGED];
            const uint16_t rarity = measure_rarity(state, number, stride);

            state->rarities[number] = state->rarities[number] + rarity - *oldest;
            *oldest = rarity;
            if (state->n_first >= LAG + ((unsigned)N_AVERAGED << stride) &&
                state->rarities[number] > READ_U32(spans[number].usual)) {
                score_span(state, number, stride, n_steps);
            }
        }
    }
    finish_step(state, n_steps % MODEL_MARGIN);
}
#endif
