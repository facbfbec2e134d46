/* The values of `inject=`. docs/suspend.md says what each does and what must follow. */
#pragma once

/* clang-format off */
#define INJECTIONS(X) \
    X(HANG, "hang") \
    X(SILENT_HANG, "silent-hang") \
    X(TRIPLE_FAULT, "triple-fault") \
    X(BAD_POINTER, "bad-pointer") \
    X(STACK_OVERFLOW, "stack-overflow") \
    X(REFUSE_SUSPEND, "refuse-suspend") \
    X(LOSE_REGISTER, "lose-register") \
    X(BLIND, "blind") \
    X(NO_FREEZE, "no-freeze") \
    X(SCRIBBLE, "scribble") \
    X(THIN_IMAGE, "thin-image") \
    X(TRACE_ERROR, "trace-error") \
    X(TRACE_ENDS, "trace-ends") \
    X(LAP, "lap")
/* clang-format on */

#define INJECTION_AS_ENUM(id, name) INJECT_##id,
#define INJECTION_AS_NAME(id, name) name "|"

enum injection { INJECTIONS(INJECTION_AS_ENUM) };
#define INJECTION_NAMES INJECTIONS(INJECTION_AS_NAME)
