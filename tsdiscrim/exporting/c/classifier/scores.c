/* ---- From counts to scores and probabilities ----
 *
 * `weights` is a string of bits, lowest first. Each word starts with its view's `size_bits`: 0 if
 * training never saw it, or else 1 + n. Then come n bits for each class but the first, whose score
 * stays 0. They hold the weight, in multiples of WEIGHT_UNIT, plus half of 2 to the n. */

/* Return `size` bits of the weights, at most 16, from bit `place` on. */
static uint32_t read_bits(uint32_t place, uint32_t size)
{
    const uint8_t *bytes = &weights[place / 8u];
    const uint32_t bits = bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16;

    return (bits >> (place % 8u)) & (((uint32_t)1 << size) - 1u);
}

/* Add a view's words to the scores, and move `place` past its weights.
 * Return whether training saw any of them. */
static int add_weights(const view_entry *view, const float *counts, int32_t total, uint32_t *place,
                       float *scores)
{
    uint32_t next = *place;
    int has_word = 0;

    for (int32_t column = 0; column < view->regions * view->n_words; column++) {
        const uint32_t code = read_bits(next, view->size_bits);
        const uint32_t size = code > 0u ? code - 1u : 0u;

        next += view->size_bits;
        if (code > 0u && counts[column] > 0.0f) {
            const float feature = sqrtf(counts[column] / (float)total) * WEIGHT_UNIT;
            const int32_t zero = ((int32_t)1 << size) / 2;

            for (uint32_t label = 1; label < MODEL_N_CLASSES; label++) {
                const int32_t weight = (int32_t)read_bits(next + (label - 1u) * size, size) - zero;

                scores[label] += feature * (float)weight;
            }
            has_word = 1;
        }
        next += (MODEL_N_CLASSES - 1u) * size;
    }
    *place = next;
    return has_word;
}

/* Fill `state->scores`, and return whether the series has a word that training saw.
 * One that has none scores the log priors. */
static int score_series(model_state *state, const series *source)
{
    const letter_entry *view_letters = letters;
    const float *view_cuts = cuts;
    float *counts = state->buffer;
    uint32_t place = 0;
    int has_word = 0;

    state->spectrum_channel = -1;
    memcpy(state->scores, intercepts, sizeof intercepts);
    for (const view_entry *view = views; view < views + N_VIEWS; view++) {
        const int32_t n_columns = view->regions * view->n_words;
        const int32_t n_positions = spell_words(state, source, view, view_letters, view_cuts);
        int32_t total;

        memset(counts, 0, (size_t)n_columns * sizeof *counts);
        total = (view->flags & SOFT) ? count_softly(state->words, n_positions, view, counts)
                                     : count_by_region(state->words, n_positions, view, counts);
        has_word |= add_weights(view, counts, total, &place, state->scores);
        view_letters += view->n_letters;
        view_cuts += view->n_letters * view->n_cuts;
    }
    if (!has_word) {
        memcpy(state->scores, log_priors, sizeof log_priors);
    }
    return has_word;
}

static int likeliest(const float *values)
{
    int best = 0;

    for (int label = 1; label < MODEL_N_CLASSES; label++) {
        if (values[label] > values[best]) {
            best = label;
        }
    }
    return best;
}

/* Add the softmax of the scores to the probabilities. The scores are used up. */
static void add_probabilities(float *scores, float *probabilities)
{
    const float highest = scores[likeliest(scores)];
    float total = 0.0f;

    for (int label = 0; label < MODEL_N_CLASSES; label++) {
        scores[label] = expf(scores[label] - highest);
        total += scores[label];
    }
    for (int label = 0; label < MODEL_N_CLASSES; label++) {
        probabilities[label] += scores[label] / total;
    }
}
