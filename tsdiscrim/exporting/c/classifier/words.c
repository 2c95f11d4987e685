/* ---- From means to counts of words ---- */

#define NO_WORD 0x8000u /* is set where a word would read a missing sample */
#define TILE 32         /* the positions whose centres are held at one time */

/* Add one letter, times its `worth` as a digit, to the word at each position. */
static void add_letter(const float *means, const float *less, const float *letter_cuts,
                       int32_t n_cuts, uint32_t worth, int32_t n_positions, uint16_t *words)
{
    const float first = letter_cuts[0];
    const float second = n_cuts > 1 ? letter_cuts[1] : INFINITY;
    const float third = n_cuts > 2 ? letter_cuts[2] : INFINITY;

    for (int32_t position = 0; position < n_positions; position++) {
        const float value = means[position] - less[position];

        if (value > first) {
            const uint32_t letter = value > second ? (value > third ? 3u : 2u) : 1u;

            words[position] = (uint16_t)(words[position] + letter * worth);
        } else if (isnan(value)) {
            words[position] |= NO_WORD;
        }
    }
}

/* Add to each position's centre the mean of its word's segments. */
static void add_centres(const float *means, const letter_entry *view_letters, int32_t n_letters,
                        int32_t n_positions, float *centres)
{
    const float share = 1.0f / (float)n_letters;

    for (int32_t number = 0; number < n_letters; number++) {
        const float *letter_means = means + view_letters[number].place;

        for (int32_t position = 0; position < n_positions; position++) {
            centres[position] += letter_means[position] * share;
        }
    }
}

/* Fill `state->words`, and return the number of positions.
 * The letters of one channel follow each other, and a centred view has only one channel. */
static int32_t spell_words(model_state *state, const series *source, const view_entry *view,
                           const letter_entry *view_letters, const float *view_cuts)
{
    float centres[TILE];
    int32_t n_positions = 0;

    memset(state->words, 0, sizeof state->words);
    memset(centres, 0, sizeof centres);
    for (int32_t first = 0, stop = 0; first < view->n_letters; first = stop) {
        while (stop < view->n_letters &&
               view_letters[stop].channel == view_letters[first].channel) {
            stop++;
        }
        n_positions = load_means(state, source, view, view_letters[first].channel);
        for (int32_t start = 0; start < n_positions; start += TILE) {
            const int32_t size = n_positions - start < TILE ? n_positions - start : TILE;
            const float *means = state->buffer + start;

            if (view->flags & CENTRED) {
                memset(centres, 0, sizeof centres);
                add_centres(means, view_letters, view->n_letters, size, centres);
            }
            for (int32_t number = first; number < stop; number++) {
                const letter_entry *letter = &view_letters[number];
                const float *less = letter->against == ALONE ? centres : means + letter->against;

                add_letter(means + letter->place, less, view_cuts + number * view->n_cuts,
                           view->n_cuts, letter->worth, size, state->words + start);
            }
        }
    }
    return n_positions;
}

/* Count each word in the region that it lies in. Return the number of words. */
static int32_t count_by_region(const uint16_t *words, int32_t n_positions, const view_entry *view,
                               float *counts)
{
    int32_t total = 0;
    int32_t position = 0;

    for (int32_t region = 0; region < view->regions; region++) {
        const int32_t stop = (region + 1) * n_positions / view->regions;
        float *region_counts = counts + region * view->n_words;

        for (; position < stop; position++) {
            if (words[position] < NO_WORD) {
                region_counts[words[position]] += 1.0f;
                total++;
            }
        }
    }
    return total;
}

/* Like count_by_region, but share each word between the two regions with the nearest centres. */
static int32_t count_softly(const uint16_t *words, int32_t n_positions, const view_entry *view,
                            float *counts)
{
    int32_t total = 0;

    for (int32_t position = 0; position < n_positions; position++) {
        /* Measured from half a region before the start, in whole numbers so that it is exact. */
        const int32_t place = (2 * position + 1) * view->regions + n_positions;
        const int32_t n_before = place / (2 * n_positions);
        const float share = (float)(place % (2 * n_positions)) / (float)(2 * n_positions);
        const int32_t earlier = n_before > 0 ? n_before - 1 : 0;
        const int32_t later = n_before < view->regions ? n_before : n_before - 1;

        if (words[position] < NO_WORD) {
            counts[earlier * view->n_words + words[position]] += 1.0f - share;
            counts[later * view->n_words + words[position]] += share;
            total++;
        }
    }
    return total;
}
