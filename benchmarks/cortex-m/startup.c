/* The least that starts a program with newlib on QEMU's mps2-an386, a Cortex-M4F board, or on its
 * microbit, a Cortex-M0. */

#include <stdint.h>

#define COPROCESSOR_ACCESS (*(volatile uint32_t *)0xE000ED88u)
#define FIRST_STACK 0x20004000u /* until newlib has asked the emulator for the end of RAM */

void _start(void); /* newlib's: it clears memory, opens the console and calls main */

static void reset(void)
{
#ifdef __ARM_FP
    COPROCESSOR_ACCESS |= 0xFu << 20; /* turns the floating-point unit on */
    __asm__ volatile("dsb\n isb");
#endif
    _start();
}

__attribute__((section(".vectors"))) const uintptr_t vectors[] = {FIRST_STACK, (uintptr_t)reset};
