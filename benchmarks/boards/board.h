/* What main.c needs of a board: a console, a clock that counts up, and its stack pointer. */

#include <stdint.h>
#include <stdio.h>

#define INLINE static inline __attribute__((always_inline))

#if defined(__AVR__)
#include <avr/io.h>

#define HAS_BARE_STACK 1
#define MOST_TICKS 0xFFFFu

static int put_byte(char byte, FILE *console)
{
    (void)console;
    loop_until_bit_is_set(UCSR0A, UDRE0);
    UDR0 = byte;
    return 0;
}

static int get_byte(FILE *console)
{
    (void)console;
    loop_until_bit_is_set(UCSR0A, RXC0);
    return UDR0;
}

INLINE void start_board(void)
{
    static FILE console = FDEV_SETUP_STREAM(put_byte, get_byte, _FDEV_SETUP_RW);

    UCSR0B = _BV(RXEN0) | _BV(TXEN0);
    stdin = stdout = &console;
    TCCR1B = _BV(CS12) | _BV(CS10); /* a tick is 1,024 cycles */
}

INLINE uint32_t read_clock(void) { return TCNT1; }
INLINE uint8_t *stack_pointer(void) { return (uint8_t *)SP + 1; }

#elif defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'
#define SYSTICK_CONTROL (*(volatile uint32_t *)0xE000E010u)
#define SYSTICK_RELOAD (*(volatile uint32_t *)0xE000E014u)
#define SYSTICK_VALUE (*(volatile uint32_t *)0xE000E018u)
#define HAS_BARE_STACK 1
#define MOST_TICKS 0xFFFFFFu

INLINE void start_board(void)
{
    SYSTICK_RELOAD = MOST_TICKS;
    SYSTICK_CONTROL = 5u; /* on, by the processor's clock */
}

INLINE uint32_t read_clock(void) { return MOST_TICKS - SYSTICK_VALUE; }

INLINE uint8_t *stack_pointer(void)
{
    uint8_t *pointer;

    __asm__ volatile("mov %0, sp" : "=r"(pointer));
    return pointer;
}

#else /* the host, which measures nothing */
#define HAS_BARE_STACK 0
#define MOST_TICKS 0u

INLINE void start_board(void) {}
INLINE uint32_t read_clock(void) { return 0; }
INLINE uint8_t *stack_pointer(void) { return NULL; }
#endif
