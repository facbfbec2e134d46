/*
 * What a trace must hold, by the architecture. Each judge gives PASS, or FAIL or ERROR with the
 * reason in `why`. None needs hardware. All leave room for PAD, extra PSBs, SMIs and overflows.
 */
#pragma once

#include "tests/harness/pt/packets.h"
#include "tests/harness/pt/trace_export.h"

enum { WALK_STEPS_MAX = 8192 };

/* A trace, and what is known of the code that made it. */
struct capture {
    const uint8_t *bytes;
    size_t size;
    bool mid_stream, cut_short;
    struct trace_path path; /* the steps that the settings let through */
    uint64_t first_ip; /* a TIP.PGE before the first PSB may be compressed against an older trace */
    unsigned fup_lead; /* by how many bytes a FUP may be ahead of its instruction */
    uint64_t tsc_before, tsc_after;
    struct text *why;
};

/* A reader at the first place where the capture can be read. */
struct reader capture_reader(const struct capture *capture);
bool capture_overflowed(const struct capture *capture);

/* For the judges: adds to `why`, and returns `verdict`. */
enum verdict because(const struct capture *capture, enum verdict verdict, const char *format, ...)
    PRINTF_LIKE(3);

/* judge_stream.c */

/* Nothing but whole packets, and a PSB before the first branch. */
enum verdict judge_stream(const struct capture *capture);
enum verdict judge_absent(const struct capture *capture, uint64_t kinds);

#define ANY_VALUE (NO_IP + 1)

struct expected {
    enum packet_kind kind;
    uint64_t value;
};

/* These follow one another somewhere, with no other IP packet, PIP, PTW or TraceStop between. */
enum verdict judge_contains(const struct capture *capture, const struct expected *packets,
                            size_t count);

/* The first TIP.PGE comes after a MODE.Exec for 64-bit code. */
enum verdict judge_mode(const struct capture *capture);

/* No PSB+ has a FUP before the first TIP.PGE. */
enum verdict judge_psb_before_enable(const struct capture *capture);

/* Each PSB+ has the status of kernel code that runs with `cr3`, and no branch. */
enum verdict judge_psb_contents(const struct capture *capture, uint64_t cr3);

/* The bytes from one PSB to the next are about `period` on average. */
enum verdict judge_psb_period(const struct capture *capture, uint64_t period);

/* judge_path.c */

/* The trace arrives at exactly the path's waypoints, in order. */
enum verdict judge_path(const struct capture *capture);

/*
 * Every TNT bit and TIP of a plain walk, whose waypoints return to `return_address`. If
 * `may_compress` is false, each of those returns must be a TIP.
 */
enum verdict judge_branches(const struct capture *capture, uint64_t return_address,
                            bool may_compress);

/* An event entered `handler`, and a later TIP leads back to where it struck. */
enum verdict judge_interrupt(const struct capture *capture, uint64_t handler);

/* A change of CPL or CR3 turned the trace off, and no TIP.PGD gives away an address. */
enum verdict judge_hidden_context(const struct capture *capture);

/* judge_timing.c */

/* A packet of this kind follows the first enable, and another the second. */
enum verdict judge_sent_at_each_enable(const struct capture *capture, enum packet_kind kind);

/* The TSC packets lie between the capture's two readings, give or take `slack` ticks. */
enum verdict judge_tsc(const struct capture *capture, uint64_t slack);
enum verdict judge_cbr(const struct capture *capture);

/* At most `periods` of MTC passed. At least `least` packets came, and none runs ahead of time. */
enum verdict judge_mtc(const struct capture *capture, uint64_t periods, size_t least);

/*
 * A TMA follows each TSC, with at most MTCs and CYCs between, and the MTCs go on from its crystal
 * clock. ERROR if those wrapped.
 */
enum verdict judge_tma(const struct capture *capture, uint64_t periods, unsigned frequency);

/* At least `least` CYC packets, of `threshold` cycles or more, that add up to a possible time. */
enum verdict judge_cyc(const struct capture *capture, size_t least, uint64_t threshold);
