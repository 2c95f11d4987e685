/* The least that starts a program with newlib on QEMU's mps2-an386, a Cortex-M4F board. */

#include <stdint.h>

#define COPROCESSOR_ACCESS (*(volatile uint32_t *)0xE000ED88u)
#define END_OF_RAM 0x20400000u

void _start(void); /* newlib's: it clears memory, opens the console and calls main */

static void reset(void)
{
    COPROCESSOR_ACCESS |= 0xFu << 20; /* turns the floating-point unit on */
    __asm__ volatile("dsb\n isb");
    _start();
}

__attribute__((section(".vectors"))) const uintptr_t vectors[] = {END_OF_RAM, (uintptr_t)reset};
