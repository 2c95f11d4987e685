/* ---- Points: a channel's samples as integers, up to a million to its deviation ---- */

#define MISSING INT32_MIN

typedef struct {
    float level; /* a point is (sample - level) * gain */
    float gain;
    uint32_t count_gain; /* or else count * count_gain + count_offset, modulo 2 to the 32 */
    uint32_t count_offset;
    int32_t least_count; /* beyond these, a point is as large as it may be */
    int32_t greatest_count;
    int32_t test_gain; /* of the self-test's series */
} door_entry;
