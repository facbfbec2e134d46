#pragma once

/* Crashes or hangs if `inject=` asks for it, to show how that is reported. */
void crash_if_injected(void);
