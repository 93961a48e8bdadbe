/* The steps of the habits in host_steps.c. STEP_FAULT makes them go wrong. */
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <thneed.h>

static int has_fault(const char *name)
{
    const char *fault = getenv("STEP_FAULT");
    return fault && strcmp(fault, name) == 0;
}

int thneed_host_step(size_t stage, const thneed_step_port *wanted, const thneed_step_port *known)
{
    uint8_t *to = wanted->data;
    const uint8_t *from = known->data;
    if (has_fault("crash"))
        raise(SIGSEGV);
    if (wanted->size == sizeof(uint32_t))
        *(uint32_t *)to = *(const uint32_t *)from / 256;
    else
        for (size_t i = 0; i < wanted->size; i++)
            to[i] = (uint8_t)(from[i] * 5 + 1);
    to[wanted->size - 1] ^= has_fault("last byte");
    return has_fault("code") ? (int)stage + 6 : 0;
}
