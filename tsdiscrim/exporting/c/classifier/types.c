/* ---- How the tables describe a model ----
 *
 * A view slides a few segments along a signal. At each position, each segment's sum becomes a
 * letter by comparison with some cuts, and the letters make a word. A class's score is the sum,
 * over all views and words, of weight * sqrt(the word's count / the view's count of all words).
 * Scores are logarithms, as in the arithmetic above. */

typedef OFFSET_TYPE offset; /* the smallest that holds every span and channel */

enum { SERIES, DIFFERENCE, SPECTRUM }; /* the signals */
enum { CENTRED = 1, PADDED = 2, SOFT = 4 };

typedef struct {
    offset span;  /* the points that a word reads */
    offset width; /* the points in a segment */
    uint16_t n_words;
    uint8_t regions; /* equal stretches of the signal, whose words are counted apart */
    uint8_t signal_kind;
    uint8_t n_letters;
    uint8_t n_cuts;    /* of each letter */
    uint8_t size_bits; /* see the weights */
    uint8_t flags;
    uint8_t sum_bits;  /* by so many a letter's value can be larger than a point */
    uint8_t cut_shift; /* the low bits that its cuts have lost, to fit */
} view_entry;

typedef struct {
    offset place;   /* of the segment, within the word */
    offset against; /* of a second segment whose sum is subtracted; or else the same place */
    offset channel;
    offset worth; /* of its digit in the word */
} letter_entry;

enum { LEVEL, SPREAD, ROUGHNESS, N_STATISTICS };

/* The range in which a channel's statistics pass: its level in points, the others as logarithms. */
typedef struct {
    int32_t low[N_STATISTICS];
    int32_t high[N_STATISTICS];
    int32_t centre;        /* the mean in training */
    int32_t deviation;     /* in training */
    uint32_t spread_floor;
    uint32_t fault_weight; /* a series is out of range if its faulty channels' add up to 65,536 */
    uint32_t fault_weight_if_dead; /* flat, or at an absurd level */
    uint32_t fault_weight_if_missing;
    uint32_t most_missing; /* of 4,096 points; with more, it counts as dead */
} range_entry;

#if HAS_FINE_SPECTRUM
typedef int32_t root_part;
#else
typedef int16_t root_part;
#endif

typedef struct {
    root_part real;
    root_part imaginary;
} root_entry;

typedef struct {
    uint32_t seed;
    int32_t length;
    int32_t tolerance;
    int32_t scores[MODEL_N_CLASSES];
} test_entry;
