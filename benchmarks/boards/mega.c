/* Runs firmware on simavr's ATmega2560, with its serial port on standard input and output.
 * Each line that the firmware prints is answered with the next of the input, until none is left. */

#include <stdio.h>
#include <unistd.h>

#include <simavr/avr_uart.h>
#include <simavr/sim_avr.h>
#include <simavr/sim_elf.h>

static FILE *console;
static int is_sending, has_room, is_done;

static void on_output(avr_irq_t *irq, uint32_t byte, void *unused)
{
    fputc((int)byte, console);
    if (byte == '\n') {
        is_done = ungetc(getchar(), stdin) == EOF;
        is_sending = 1;
    }
}

static void on_room(avr_irq_t *irq, uint32_t value, void *unused) { has_room = 1; }
static void on_full(avr_irq_t *irq, uint32_t value, void *unused) { has_room = 0; }

int main(int n_arguments, char **arguments)
{
    static elf_firmware_t firmware;
    avr_t *avr = avr_make_mcu_by_name("atmega2560");
    uint32_t no_flags = 0; /* or else the port sleeps in real time, and logs its output */

    console = fdopen(dup(STDOUT_FILENO), "w"); /* simavr's own messages go elsewhere */
    if (n_arguments != 2 || !freopen("/dev/null", "w", stdout) ||
        elf_read_firmware(arguments[1], &firmware) != 0) {
        return 1;
    }
    avr_init(avr);
    firmware.frequency = 16000000;
    avr_load_firmware(avr, &firmware);
    avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &no_flags);
    avr_irq_t *port = avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), 0);
    avr_irq_register_notify(port + UART_IRQ_OUTPUT, on_output, NULL);
    avr_irq_register_notify(port + UART_IRQ_OUT_XON, on_room, NULL);
    avr_irq_register_notify(port + UART_IRQ_OUT_XOFF, on_full, NULL);

    while (!is_done) {
        const int status = avr_run(avr);

        if (status == cpu_Done || status == cpu_Crashed) {
            return 1;
        }
        if (is_sending && has_room) {
            const int byte = getchar();

            is_sending = byte != '\n';
            avr_raise_irq(port + UART_IRQ_INPUT, (uint32_t)byte);
        }
    }
    return 0;
}
