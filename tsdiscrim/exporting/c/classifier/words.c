/* ---- From sums to counts of words ---- */

#define NO_WORD 0x100u  /* is set where a word would read a missing sample */
#define TILE 32         /* the positions whose centres are held at one time */
#define ONE_WORD 1024u  /* among the counts, where a word may be shared between two regions */

/* One letter of the words at some positions. Its value is sums * factor - less. */
typedef struct {
    const int32_t *sums;
    const int32_t *less;
    int32_t factor;
    int32_t cuts[3]; /* of which the last may be out of reach */
    uint32_t worth;
} letter_values;

/* Add the letter's worth to the words in which its value is above its only cut. */
static SEPARATE void add_cut(const letter_values *letter, uint16_t *words, const uint16_t *stop)
{
    const int32_t *sums = letter->sums, *less = letter->less;
    const int32_t factor = letter->factor, cut = letter->cuts[0];
    const uint32_t worth = letter->worth;

    do {
        if (*sums++ * factor - *less++ > cut) {
            *words = (uint16_t)(*words + worth);
        }
    } while (++words != stop);
}

/* The same for two or three cuts. */
static SEPARATE void add_cuts(const letter_values *letter, uint16_t *words, const uint16_t *stop)
{
    const int32_t *sums = letter->sums, *less = letter->less;
    const int32_t factor = letter->factor;
    const int32_t low = letter->cuts[0], middle = letter->cuts[1], high = letter->cuts[2];
    const uint32_t worth = letter->worth;

    do {
        const int32_t value = *sums++ * factor - *less++;

        if (value > middle) {
            *words = (uint16_t)(*words + (value > high ? 3u * worth : 2u * worth));
        } else if (value > low) {
            *words = (uint16_t)(*words + worth);
        }
    } while (++words != stop);
}

static SEPARATE void add_to_centres(const int32_t *sums, int32_t *centres, const int32_t *stop)
{
    do {
        *centres += *sums++;
    } while (++centres != stop);
}

static inline int32_t channel_of(const letter_entry *letter)
{
    offset channel;

    READ_INTO(channel, letter->channel);
    return (int32_t)channel;
}

/* Add some letters, which all read the sums in the buffer, to the words at some positions. */
static SELDOM void add_letters(model_state *state, const view_entry *view,
                               const letter_entry *first, const letter_entry *stop,
                               const int32_t *letter_cuts, int32_t start, int32_t size)
{
    const int shift = find_shift(state, view, channel_of(first));
    /* The bits that are lost must not lift a value over a cut that it lies on. */
    const int32_t lift = shift > 0 ? view->width : 0;
    const int32_t *sums = state->buffer + start;
    uint16_t *words = state->words + start;
    int32_t centres[TILE];
    letter_entry entry;

    if (view->flags & CENTRED) {
        memset(centres, 0, sizeof centres);
        for (const letter_entry *letter = first; letter < stop; letter++) {
            READ_INTO(entry, *letter);
            add_to_centres(sums + entry.place, centres, centres + size);
        }
    }
    for (const letter_entry *letter = first; letter < stop; letter++) {
        letter_values values;

        READ_INTO(entry, *letter);
        values.sums = sums + entry.place;
        values.worth = (uint32_t)entry.worth;
        values.cuts[2] = INT32_MAX;
        if (view->flags & CENTRED) {
            values.factor = view->n_letters;
            values.less = centres;
        } else { /* a lone sum is twice itself, less itself */
            values.factor = entry.against == entry.place ? 2 : 1;
            values.less = sums + entry.against;
        }
        for (int cut = 0; cut < view->n_cuts; cut++, letter_cuts++) {
            values.cuts[cut] = (READ_I32(*letter_cuts) >> (shift - view->cut_shift)) + lift;
        }
        if (view->n_cuts == 1) {
            add_cut(&values, words, words + size);
        } else {
            add_cuts(&values, words, words + size);
        }
    }
}

/* Mark the words in which one of some letters would read a missing sample. */
static void mark_gaps(model_state *state, const letter_entry *first, const letter_entry *stop,
                      int32_t n_positions)
{
    for (; first < stop; first++) {
        letter_entry letter;

        READ_INTO(letter, *first);
        for (int32_t position = 0; position < n_positions; position++) {
            const int32_t *gaps = state->buffer + position;

            if (gaps[letter.place] || gaps[letter.against]) {
                state->words[position] |= NO_WORD;
            }
        }
    }
}

/* Fill `state->words`, and return the number of positions.
 * The letters of one channel follow each other, and a centred view has only one channel. */
static SELDOM int32_t spell_words(model_state *state, const series *source, const view_entry *view,
                           const letter_entry *view_letters, const int32_t *view_cuts)
{
    const letter_entry *last = view_letters + view->n_letters;
    int32_t n_positions = 0;

    memset(state->words, 0, sizeof state->words);
    for (const letter_entry *first = view_letters, *stop = first; first < last; first = stop) {
        const int32_t *letter_cuts = view_cuts + (first - view_letters) * view->n_cuts;
        const int32_t channel = channel_of(first);

        while (stop < last && channel_of(stop) == channel) {
            stop++;
        }
        n_positions = load_sums(state, source, view, channel, OF_VALUES);
        for (int32_t start = 0, size; start < n_positions; start += size) {
            size = n_positions - start;
            size = (view->flags & CENTRED) && size > TILE ? TILE : size;
            add_letters(state, view, first, stop, letter_cuts, start, size);
        }
        if (source->has_gaps && view->signal_kind != SPECTRUM) {
            mark_gaps(state, first, stop, load_sums(state, source, view, channel, OF_GAPS));
        }
    }
    return n_positions;
}

/* Count the words up to `stop`, and return how many positions have none. */
static SELDOM uint32_t count_words(const uint16_t *words, const uint16_t *stop, uint32_t *counts)
{
    uint32_t n_empty = 0;

    for (; words != stop; words++) {
        const uint32_t word = *words;

        if (word < NO_WORD) {
            counts[word] += ONE_WORD;
        } else {
            n_empty++;
        }
    }
    return n_empty;
}

/* Count each word in the region that it lies in. Return the number of words. */
static uint32_t count_by_region(const uint16_t *words, int32_t n_positions, const view_entry *view,
                                uint32_t *counts)
{
    uint32_t total = (uint32_t)n_positions, start = 0;

    for (uint32_t region = 1; region <= view->regions; region++, counts += view->n_words) {
        const uint32_t stop = region * (uint32_t)n_positions / view->regions;

        total -= count_words(words + start, words + stop, counts);
        start = stop;
    }
    return total;
}

/* Like count_by_region, but share each word between the two regions with the nearest centres. */
static SELDOM uint32_t count_softly(const uint16_t *words, int32_t n_positions,
                                      const view_entry *view, uint32_t *counts)
{
    /* A place counts 2 to the 26 to a region, from the centre of the first. */
    const int32_t last = (int32_t)(view->regions - 1) << 26;
    const uint32_t whole = (uint32_t)view->regions << 26;
    const int32_t stride = n_positions > 0 ? (int32_t)(whole / (uint32_t)n_positions) : 0;
    const int32_t n_words = view->n_words;
    int32_t place = stride / 2 - ((int32_t)1 << 25) + ((int32_t)1 << 15) - stride;
    uint32_t total = (uint32_t)n_positions;

    for (const uint16_t *stop = words + n_positions; words != stop; words++) {
        place += stride;
        if (*words & NO_WORD) {
            total--;
        } else if (place <= 0 || place >= last) {
            counts[(place > 0 ? last >> 26 : 0) * n_words + *words] += ONE_WORD;
        } else {
            uint32_t *earlier = counts + (place >> 26) * n_words + *words;
            const uint32_t share = (uint32_t)place << 6 >> 22;

            earlier[0] += ONE_WORD - share;
            earlier[n_words] += share;
        }
    }
    return total;
}
