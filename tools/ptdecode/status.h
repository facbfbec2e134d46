#pragma once

enum exit_status {
    STATUS_DECODED = 0,
    STATUS_BAD_TRACE = 1, /* the output has a line for each error */
    STATUS_UNUSABLE = 2,  /* a bad argument or file: nothing is known about the trace */
};
