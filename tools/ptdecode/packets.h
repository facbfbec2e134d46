#pragma once

#include <intel-pt.h>
#include <stdbool.h>

/* Prints a line for each packet from the first PSB on. False if some bytes were no packet. */
bool packets_print(const struct pt_config *config);
