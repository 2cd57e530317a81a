/* Firmware: trains a core through its header, on rows of features and a class from standard input. */
#include <stdio.h>

#include "net.h"

uint32_t soc_read(void *context, uint32_t offset);
void soc_write(void *context, uint32_t offset, uint32_t word);
void soc_send(uint32_t word, int last);
uint32_t soc_receive(void);

int main(void)
{
    const net_bus bus = {soc_read, soc_write, NULL};
    int32_t frame[NET_INPUTS + NET_OUTPUTS], result[NET_OUTPUTS], state[NET_STATE_WORDS];
    double features[NET_FEATURES];
    int class;
    if (!net_is_present(&bus))
        return 1;
    net_read_state(&bus, state);
    state[0] = -12345;
    net_write_state(&bus, state);
    net_set_rate(&bus, NET_REG_MU, 19, 7);
    net_clear_counters(&bus);
    net_set_learn(&bus, 1);
    while (scanf("%d", &class) == 1) {
        for (int n = 0; n < NET_FEATURES; n++)
            if (scanf("%lf", &features[n]) != 1)
                return 2;
        net_encode_inputs(features, frame);
        net_encode_class(class, frame + NET_INPUTS);
        for (int n = 0; n < NET_INPUTS + NET_OUTPUTS; n++)
            soc_send((uint32_t)frame[n], n == NET_INPUTS + NET_OUTPUTS - 1);
        for (int n = 0; n < NET_OUTPUTS; n++)
            result[n] = net_from_tdata(soc_receive());
        printf("%s ", net_label(net_decode_class(result)));
    }
    printf("\n%llu\n", (unsigned long long)net_error_sum(&bus));
    net_read_state(&bus, state);
    for (int n = 0; n < NET_STATE_WORDS; n++)
        printf("%ld ", (long)state[n]);
    return 0;
}
