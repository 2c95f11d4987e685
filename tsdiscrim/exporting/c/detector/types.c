/* ---- How the tables describe normal running ----
 *
 * All levels are in points. Those of the low side are stored negated, so that one rule serves both
 * sides. The sensitivity is part of every limit. */

enum { LOW, HIGH, N_SIDES };
enum { N_RULES = 3 }; /* for one reading, and for the means of 4 and of 8 */
enum { IS_COUNTER = 1, IS_SLOW = 2, HIDES_REST = 4 };

typedef struct {
    int32_t edge; /* up to which a reading needs no closer look */
    int32_t limits[N_RULES];
    uint32_t rooms[N_RULES]; /* between a limit and how far the training went */
    int32_t glitches[2];     /* between these, one or two readings pass */
    int32_t given_limit;     /* the user's, or INT32_MAX */
} side_entry;

typedef struct {
    side_entry sides[N_SIDES];
    int32_t rest[2];      /* a value apart from the others, which always passes */
    int32_t long_rest[2]; /* values at which the channel may stay flat for longer */
    uint32_t missing_limit; /* from these lengths on, a run is a fault */
    uint32_t flat_limit;
    uint32_t rest_limit;
    uint32_t deviation;
    uint16_t patience; /* the calm steps that end an alarm */
    uint8_t dropout_limit;
    uint8_t flags;
} sensor_entry;

/* Its letters follow in `letters`, the last first. Each is the byte offsets in the history of two
 * segments, 16 bits each, and then its cuts. */
typedef struct {
    uint16_t width; /* the bytes from a segment's start to its end */
    uint8_t channels[2];
    uint8_t n_cuts;
    uint8_t n_entries; /* in `letters` */
} view_entry;

typedef struct {
    uint32_t rarities[16]; /* what a word of each code adds, with 2 to the 24 as 1 */
    uint32_t usual;        /* the sum of 32 points' rarities, each with 2 to the 16 as 1 */
    uint32_t most_excess;
    uint32_t gain; /* from an excess over the usual to a score, with 2 to the 28 as 1 */
    uint32_t first_letter;
    uint8_t stride_bits;
} span_entry;

enum { SWING, ROUGHNESS, LASTING_ROUGHNESS, N_MEASURES };

typedef struct {
    int32_t limit;
    int32_t floor; /* added to a measure, so that a small one counts for little */
    int32_t room;  /* the logarithm of the factor between the limit and how far the training went */
} spread_entry;
