/* ---- From counts to scores and probabilities ----
 *
 * `weights` is a string of bits, lowest first. Each word starts with its view's `size_bits`: 0 if
 * training never saw it, or else 1 + n. Then come n bits for each class but the first, whose score
 * stays 0. They hold the weight, as a whole number in two's complement. */

#define LARGEST_SCORE ((int32_t)1 << 29)

/* Return the bits from `place` on, of which at least 8 are valid. */
static inline uint32_t read_bits(uint32_t place)
{
    const uint8_t *bytes = &weights[place / 8u];

    return (READ_U8(bytes[0]) | (uint32_t)READ_U8(bytes[1]) << 8) >> (place % 8u);
}

/* Add one word's weights, of `size` bits each, times its feature. */
static SEPARATE void add_word(uint32_t place, uint32_t size, int32_t feature, int32_t *sums)
{
    const uint8_t *byte = &weights[place / 8u];
    uint32_t bits = (uint32_t)READ_U8(*byte) >> (place % 8u);
    uint32_t n_bits = 8u - place % 8u;

    for (const int32_t *last = sums + MODEL_N_CLASSES - 1; sums != last; bits >>= size) {
        for (; n_bits < size; n_bits += 8u) {
            bits |= (uint32_t)READ_U8(*++byte) << n_bits;
        }
        n_bits -= size;
        *++sums += feature * ((int32_t)(bits << (32u - size)) >> (32u - size));
    }
}

/* Add a view's words to the sums, and move `place` past its weights.
 * Return whether training saw any of them. */
static SEPARATE int add_weights(const view_entry *view, const uint32_t *counts, uint32_t n_words,
                                uint32_t *place, int32_t *sums)
{
    /* A feature is the root of its count times this, which makes it 2 to the FEATURE_BITS if it is
     * the only one. Counts are first shifted up, so that their roots are fine enough. */
    const int shift = 21 - count_digits(n_words);
    const uint32_t whole = square_root(n_words * ONE_WORD << shift);
    const uint32_t gain = whole > 0 ? ((uint32_t)1 << 31) / whole : 0;
    const uint32_t size_bits = view->size_bits;
    const uint32_t *stop = counts + view->regions * view->n_words;
    uint32_t next = *place;
    int has_word = 0;

    for (; counts != stop; counts++) {
        const uint32_t code = read_bits(next) & (((uint32_t)1 << size_bits) - 1u);

        next += size_bits;
        if (code == 0) {
            continue;
        }
        if (*counts > 0) {
            has_word = 1;
            if (code > 1) {
                const uint32_t twice = square_root(*counts << shift) * gain >> (30 - FEATURE_BITS);

                add_word(next, code - 1u, (int32_t)((twice + 1u) / 2u), sums);
            }
        }
        next += (MODEL_N_CLASSES - 1u) * (code - 1u);
    }
    *place = next;
    return has_word;
}

static void score_priors(model_state *state)
{
    for (int label = 0; label < MODEL_N_CLASSES; label++) {
        state->scores[label] = READ_I32(log_priors[label]);
    }
}

/* Fill `state->scores`, and return whether the series has a word that training saw.
 * One that has none scores the log priors. */
static SELDOM int score_series(model_state *state, const series *source)
{
    const letter_entry *view_letters = letters;
    const int32_t *view_cuts = cuts;
    uint32_t *counts = (uint32_t *)state->buffer;
    uint32_t place = 0;
    int has_word = 0;

    state->spectrum_channel = -1;
    memset(state->scores, 0, sizeof state->scores);
    for (int32_t number = 0; number < N_VIEWS; number++) {
        view_entry view;
        int32_t n_positions;
        uint32_t n_words;

        READ_INTO(view, views[number]);
        n_positions = spell_words(state, source, &view, view_letters, view_cuts);
        memset(counts, 0, (size_t)view.regions * view.n_words * sizeof *counts);
        n_words = (view.flags & SOFT) ? count_softly(state->words, n_positions, &view, counts)
                                      : count_by_region(state->words, n_positions, &view, counts);
        has_word |= add_weights(&view, counts, n_words, &place, state->scores);
        view_letters += view.n_letters;
        view_cuts += view.n_letters * view.n_cuts;
    }
    for (int label = 0; label < MODEL_N_CLASSES; label++) {
        const int64_t score = (((int64_t)state->scores[label] * SCORE_FACTOR) >> SCORE_SHIFT) +
                              READ_I32(intercepts[label]);

        state->scores[label] = clip_long(score, LARGEST_SCORE);
    }
    if (!has_word) {
        score_priors(state);
    }
    return has_word;
}

static SELDOM int likeliest(const int32_t *values)
{
    int best = 0;

    for (int label = 1; label < MODEL_N_CLASSES; label++) {
        if (values[label] > values[best]) {
            best = label;
        }
    }
    return best;
}

/* Turn the scores into log probabilities, and add those probabilities to the totals. */
static SELDOM void add_probabilities(model_state *state)
{
    const int32_t highest = state->scores[likeliest(state->scores)];
    uint32_t total = 0;
    int32_t log_total;

    for (int label = 0; label < MODEL_N_CLASSES; label++) {
        total += power_of_two(state->scores[label] - highest + 16 * LOG_ONE);
    }
    log_total = logarithm(total) - 16 * LOG_ONE;
    for (int label = 0; label < MODEL_N_CLASSES; label++) {
        const uint32_t share = power_of_two(state->scores[label] - highest + 16 * LOG_ONE);

        state->totals[label] += divide((uint64_t)(share * MODEL_CERTAIN) + total / 2u, total);
        state->scores[label] -= highest + log_total;
    }
}
