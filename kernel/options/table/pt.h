/* Rows of ../table.h. */
/* clang-format off */
CHOICE(errata, "known", "known|none", "tolerate the PT errata known for this CPU model, or none")
NUMBER(trace_kib, "16", 4, 1024, "KiB of one trace that go into the log; a longer one loses its start")
NUMBER(traces_kib, "512", 0, 65536, "KiB of trace in the whole log; a serial port takes 8 a second")
