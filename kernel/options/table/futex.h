/* Rows of ../table.h. */
/* clang-format off */
NUMBER(mlockall, "0", 0, 1, "1 makes a benchmark lock its current and future memory first")
NUMBER(threads, "0", 0, 8000, "threads in a benchmark; 0 is one for each CPU")
NUMBER(runtime, "10", 1, 86400, "seconds for which bench.futex-hash and bench.futex-lock-pi run")
NUMBER(futexes, "1024", 1, 1048576, "futexes for each thread of bench.futex-hash")
NUMBER(nwakes, "1", 1, 8000, "threads that bench.futex-wake wakes in one call")
NUMBER(nwakers, "0", 0, 8000, "wakers in bench.futex-wake-parallel; 0 is one for each thread")
NUMBER(nrequeue, "1", 1, 8000, "threads that bench.futex-requeue moves in one call")
NUMBER(multi, "0", 0, 1, "1 gives each thread of bench.futex-lock-pi a lock of its own")
NUMBER(shared, "0", 0, 1, "1 makes a benchmark use shared futexes in place of private ones")
NUMBER(silent, "0", 0, 1, "1 leaves out a benchmark's line for each thread or round")
NUMBER(repeat, "10", 1, 1000, "rounds of the wake, wake-parallel and requeue benchmarks")
SET(inject_futex, "", FUTEX_FAULT_NAMES,
    "faults to put into ring 3, futexes and mlockall, to see their tests fail")
