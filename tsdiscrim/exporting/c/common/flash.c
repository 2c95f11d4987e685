/* ---- Reading the tables. An AVR keeps them out of its RAM only if it is told to. ---- */

#ifdef __AVR__
#include <avr/pgmspace.h>
#if TABLE_BYTES > 60000 || LARGEST_TABLE_BYTES > 32767
#error "These tables are too large for an AVR. Export again with --max-flash 38."
#endif
#define IN_FLASH PROGMEM
#define READ_U8(entry) pgm_read_byte(&(entry))
#define READ_U16(entry) pgm_read_word(&(entry))
#define READ_I16(entry) ((int16_t)pgm_read_word(&(entry)))
#define READ_U32(entry) pgm_read_dword(&(entry))
#define READ_I32(entry) ((int32_t)pgm_read_dword(&(entry)))
#define READ_INTO(variable, entry) memcpy_P(&(variable), &(entry), sizeof(variable))

#define STACK_BYTES 550 /* the deepest call, and an interrupt */

/* Return whether all tables of the whole program lie in the first 64 kB of flash, which alone the
 * macros above reach, and whether the stack has room. The linker defines these two places. */
static int has_room(void)
{
    extern char __heap_start;
#if FLASHEND > 0xFFFF
    extern char __ctors_start;

    if (__extension__ pgm_get_far_address(__ctors_start) > 0x10000) {
        return 0;
    }
#endif
    return SP >= (uint16_t)&__heap_start + STACK_BYTES;
}
#else
#define has_room() 1
#define IN_FLASH
#define READ_U8(entry) (entry)
#define READ_U16(entry) (entry)
#define READ_I16(entry) (entry)
#define READ_U32(entry) (entry)
#define READ_I32(entry) (entry)
#define READ_INTO(variable, entry) ((variable) = (entry))
#endif

/* A small function that is used in many places costs less flash if it exists once. A tight loop
 * is quicker in a function of its own, where it has all the registers. What runs seldom is compiled
 * for size. */
#ifdef __GNUC__
#define SEPARATE __attribute__((noinline, unused, hot))
#define SELDOM __attribute__((noinline, unused, cold))
#define IN_PLACE inline __attribute__((unused))
#else
#define SEPARATE
#define SELDOM
#define IN_PLACE inline
#endif

/* Every compiler in use shifts a negative number with its sign, though C leaves that open. */
typedef char shifts_keep_the_sign[(-2 >> 1) == -1 ? 1 : -1];
