/* The choices in table.h, in the order of their words. */
#pragma once

#include "kernel/options/options.h"

enum { END_AUTO = END_HALT + 1 };
enum { ONFAIL_CONTINUE, ONFAIL_HALT };
enum { ONHANG_STOP, ONHANG_CONTINUE };
enum { RECORD_ON, RECORD_RAM, RECORD_OFF };
