/* ---- How the tables describe a model ----
 *
 * A view slides a few segments along a signal. At each position, each segment's mean becomes a
 * letter by comparison with some cuts, and the letters make a word. A class's score is the sum,
 * over all views and words, of weight * sqrt(the word's count / the view's count of all words). */

#if MODEL_N_BUFFER < INT16_MAX
typedef int16_t offset;
#else
typedef int32_t offset;
#endif

enum { SERIES, DIFFERENCE, SPECTRUM }; /* the signals */
enum { CENTRED = 1, PADDED = 2, SOFT = 4 };
enum { ALONE = -1 };

typedef struct {
    offset span;  /* the points that a word reads */
    offset width; /* the points in a segment: a power of two */
    uint16_t n_words;
    uint8_t regions; /* equal stretches of the signal, whose words are counted apart */
    uint8_t signal_kind;
    uint8_t n_letters;
    uint8_t n_cuts; /* of each letter */
    uint8_t size_bits; /* see the weights */
    uint8_t flags;
} view_entry;

typedef struct {
    uint16_t channel;
    uint16_t worth; /* of its digit in the word */
    offset place;   /* of the segment, within the word */
    offset against; /* of a second segment whose mean is subtracted, or ALONE */
} letter_entry;

/* A point of a signal is (sample - level) * gain + rest. `rest` is what `level` lost in a float. */
typedef struct {
    float level;
    float gain;
    float rest;
} channel_entry;

enum { LEVEL, SPREAD, ROUGHNESS, N_STATISTICS };

/* The range in which a channel's statistics pass. Spread and roughness are not logarithms here. */
typedef struct {
    float low[N_STATISTICS];
    float high[N_STATISTICS];
    float fault_weight; /* a series is out of range if its faulty channels' weights add up to 1 */
    float fault_weight_if_dead; /* flat, or at an absurd level */
    float fault_weight_if_missing;
} range_entry;

typedef struct {
    float real;
    float imaginary;
} complex_number;

typedef struct {
    uint32_t seed;
    int32_t length;
    float tolerance;
    float scores[MODEL_N_CLASSES];
} test_entry;
