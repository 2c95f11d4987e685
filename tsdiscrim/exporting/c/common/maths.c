/* ---- Roots, logarithms and powers, by interpolation in small tables ----
 *
 * A logarithm is to base 2, and counts in 65,536ths. Results are right to about 1 in 10,000. */

#define LOG_ONE ((int32_t)1 << 16)

#include "maths.inc"

static const uint8_t digit_counts[] IN_FLASH = {0, 1, 2, 2, 3, 3, 3, 3, 4, 4, 4, 4, 4, 4, 4, 4};

static IN_PLACE int32_t clip(int32_t value, int32_t limit)
{
    return value > limit ? limit : value < -limit ? -limit : value;
}

static SELDOM int32_t clip_long(int64_t value, int32_t limit)
{
    return value > limit ? limit : value < -limit ? -limit : (int32_t)value;
}

static inline uint32_t magnitude(int32_t value)
{
    return value < 0 ? 0u - (uint32_t)value : (uint32_t)value;
}

/* Return the number of binary digits; 0 has none. */
static SEPARATE int count_digits(uint32_t value)
{
    int n_digits = 0;

    for (; value >> 8; value >>= 8) {
        n_digits += 8;
    }
    if (value >> 4) {
        value >>= 4;
        n_digits += 4;
    }
    return n_digits + READ_U8(digit_counts[value]);
}

/* Return a table's value, times 4,096, at an index and some 4,096ths more. */
static inline uint32_t interpolate(const uint16_t *table, uint32_t index, uint32_t fraction)
{
    const uint32_t below = READ_U16(table[index]);

    return (below << 12) + (READ_U16(table[index + 1]) - below) * fraction;
}

static SEPARATE uint32_t square_root(uint32_t value)
{
    int shift = 10;

    if (value == 0) {
        return 0;
    }
    if (!(value >> 16)) {
        value <<= 16;
        shift += 8;
    }
    while (!(value >> 30)) {
        value <<= 2;
        shift++;
    }
    value = interpolate(square_roots, (value >> 26) - 16u, (value >> 14) & 4095u);
    return ((value >> shift) + 1u) >> 1;
}

/* Both must be under 2 to the 31. */
static SEPARATE uint32_t hypotenuse(uint32_t first, uint32_t second)
{
    const int shift = count_digits((first | second) >> 15);

    first >>= shift;
    second >>= shift;
    return square_root(first * first + second * second) << shift;
}

/* 0 counts as 1. */
static SEPARATE int32_t logarithm(uint32_t value)
{
    const int power = count_digits(value >> 1);

    value <<= 31 - power;
    return (int32_t)power * LOG_ONE +
           (int32_t)(interpolate(logarithms, (value >> 25) & 63u, (value >> 13) & 4095u) >> 11);
}

/* Undo `logarithm`, to the nearest whole number. The exponent must be under 31. */
static SELDOM uint32_t power_of_two(int32_t exponent)
{
    const int32_t power = exponent >> 16;
    const uint32_t fraction = (uint32_t)exponent & 0xFFFFu;
    const uint32_t scaled =
        ((uint32_t)1 << 27) + interpolate(powers, fraction >> 11, (fraction & 2047u) << 1);

    if (power < -1) {
        return 0;
    }
    return power >= 27 ? scaled << (power - 27) : ((scaled >> (26 - power)) + 1u) >> 1;
}

/* Divide by shifts, as the compiler's own division of 64 bits is large. The result must fit. */
static SEPARATE uint32_t divide(uint64_t dividend, uint32_t divisor)
{
    uint32_t rest = (uint32_t)(dividend >> 32);
    uint32_t digits = (uint32_t)dividend;

    for (int digit = 0; digit < 32; digit++) {
        const uint32_t carry = rest >> 31;

        rest = rest << 1 | digits >> 31;
        digits <<= 1;
        if (carry || rest >= divisor) {
            rest -= divisor;
            digits++;
        }
    }
    return digits;
}

/* Return the mean of `count` numbers, given their total. */
static SELDOM int32_t mean_of(int64_t total, uint32_t count)
{
    const int32_t size =
        (int32_t)divide((uint64_t)(total < 0 ? -total : total) + count / 2u, count);

    return total < 0 ? -size : size;
}
