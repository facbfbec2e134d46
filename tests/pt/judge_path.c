/* Judges of the control flow. walk.asm has the code whose branches they expect. */
#include "kernel/lib/string.h"
#include "tests/pt/judge.h"

enum { NO_WAYPOINT = TRACE_WAYPOINTS };

/* The waypoints that the trace has named since its start or its last gap. */
struct stretch {
    uint8_t steps[WALK_STEPS_MAX + 1];
    size_t count;
    bool after_gap;
    size_t position; /* in the path: everything before it is accounted for */
};

static unsigned waypoint_at(const struct trace_path *path, uint64_t ip)
{
    uint64_t distance = ip - path->first_waypoint;

    return distance % path->spacing ? NO_WAYPOINT : MIN(distance / path->spacing, NO_WAYPOINT);
}

static bool place_after_gap(const struct trace_path *path, struct stretch *stretch, bool is_last)
{
    if (stretch->count > path->count - stretch->position)
        return false;

    size_t latest = path->count - stretch->count;

    for (size_t start = is_last ? latest : stretch->position; start <= latest; start++)
        if (memcmp(path->steps + start, stretch->steps, stretch->count) == 0) {
            stretch->position = start + stretch->count;
            return true;
        }
    return false;
}

/* `is_last` says that the stretch must reach the end of the path. */
static enum verdict place_stretch(const struct capture *capture, struct stretch *stretch,
                                  bool is_last)
{
    const struct trace_path *path = &capture->path;

    if (stretch->after_gap)
        return place_after_gap(path, stretch, is_last)
                   ? VERDICT_PASS
                   : because(capture, VERDICT_FAIL,
                             "after a gap the trace has %zu steps that the code did not take there",
                             stretch->count);
    for (size_t i = 0; i < MIN(stretch->count, path->count); i++)
        if (stretch->steps[i] != path->steps[i])
            return because(capture, VERDICT_FAIL,
                           "step %zu went to waypoint %u, and the trace says %u", i, path->steps[i],
                           stretch->steps[i]);
    if (stretch->count > path->count || (is_last && stretch->count < path->count))
        return because(capture, VERDICT_FAIL, "the trace has %zu steps, where %zu are due",
                       stretch->count, path->count);
    stretch->position = stretch->count;
    return VERDICT_PASS;
}

enum verdict judge_path(const struct capture *capture)
{
    struct stretch stretch = {.after_gap = capture->mid_stream};
    struct reader reader = capture_reader(capture);
    uint64_t interrupted = NO_IP;
    struct packet packet;
    size_t seen = 0;

    while (stretch.count <= WALK_STEPS_MAX &&
           packet_next_event(&reader, (IP_PACKETS & ~BIT(PACKET_PGD)) | BIT(PACKET_OVF), &packet)) {
        unsigned waypoint = waypoint_at(&capture->path, packet.value);

        if (packet.kind == PACKET_OVF) {
            if (place_stretch(capture, &stretch, false) != VERDICT_PASS)
                return VERDICT_FAIL;
            stretch.count = 0;
            stretch.after_gap = true;
            /* Its FUP only says where the trace goes on. */
            struct reader ahead = reader;

            if (packet_next_event(&ahead, IP_PACKETS, &packet) && packet.kind == PACKET_FUP)
                reader = ahead;
            interrupted = NO_IP;
        } else if (packet.kind == PACKET_FUP) {
            interrupted = packet.value;
        } else if (packet.value == interrupted) { /* a return to the waypoint, not a new step */
            interrupted = NO_IP;
        } else if (waypoint != NO_WAYPOINT) {
            stretch.steps[stretch.count++] = waypoint;
            seen++;
        }
    }
    if (place_stretch(capture, &stretch, !capture->cut_short) != VERDICT_PASS)
        return VERDICT_FAIL;
    if (capture->path.count && !seen)
        return because(capture, VERDICT_ERROR, "no step is left between the gaps of the trace");
    return VERDICT_PASS;
}

/* A CPU may hold TIPs back until a TNT is full, so each kind is read in its own order. */
struct branches {
    struct reader tnts, tips;
    uint64_t results; /* what is left of the current TNT, under a 1 */
};

static bool next_result_is(struct branches *branches, bool taken)
{
    for (struct packet packet; branches->results <= 1; branches->results = packet.value)
        if (!packet_next_event(&branches->tnts, BIT(PACKET_TNT), &packet))
            return false;

    uint64_t oldest = BIT(62 - __builtin_clzll(branches->results));
    bool was_taken = branches->results & oldest;

    branches->results = (branches->results & (oldest - 1)) | oldest;
    return was_taken == taken;
}

/* Takes the next TIP only if it leads to `target`. */
static bool take_tip(struct branches *branches, uint64_t target)
{
    struct reader ahead = branches->tips;
    struct packet packet;

    if (!packet_next_event(&ahead, BIT(PACKET_TIP), &packet) || packet.value != target)
        return false;
    branches->tips = ahead;
    return true;
}

/* The branch of step `i` that the trace has wrong, or NULL. */
static const char *wrong_branch(struct branches *branches, const struct trace_path *path, size_t i,
                                uint64_t return_address, bool may_compress)
{
    if (!next_result_is(branches, path->steps[i] % 2))
        return "the conditional branch";
    if (!take_tip(branches, path->first_waypoint + path->steps[i] * path->spacing))
        return "the indirect call";
    if (!take_tip(branches, return_address) && !(may_compress && next_result_is(branches, true)))
        return may_compress ? "the return" : "the TIP that DisRETC demands for the return";
    return next_result_is(branches, i + 1 < path->count) ? NULL : "the loop's branch";
}

enum verdict judge_branches(const struct capture *capture, uint64_t return_address,
                            bool may_compress)
{
    struct branches branches = {capture_reader(capture), capture_reader(capture), 0};

    if (capture_overflowed(capture))
        return because(capture, VERDICT_ERROR, "the trace overflowed in every attempt");
    /* The call of the walk itself. */
    packet_next_event(&branches.tips, BIT(PACKET_TIP), &(struct packet){0});
    for (size_t i = 0; i < capture->path.count; i++) {
        const char *wrong =
            wrong_branch(&branches, &capture->path, i, return_address, may_compress);

        if (wrong)
            return because(capture, VERDICT_FAIL, "step %zu: %s is wrong or missing, near byte %zu",
                           i, wrong, branches.tips.at);
    }
    return VERDICT_PASS;
}

enum verdict judge_interrupt(const struct capture *capture, uint64_t handler)
{
    const struct expected entry[] = {{PACKET_FUP, ANY_VALUE}, {PACKET_TIP, handler}};
    enum verdict entered = judge_contains(capture, entry, ARRAY_SIZE(entry));
    struct reader reader = capture_reader(capture);
    struct packet packet;
    uint64_t struck = NO_IP;

    if (entered != VERDICT_PASS)
        return entered;
    while (packet_next_event(&reader, IP_PACKETS, &packet) && packet.value != handler)
        struck = packet.value;
    while (packet_next_event(&reader, BIT(PACKET_TIP), &packet))
        if (struck - packet.value <= capture->fup_lead)
            return VERDICT_PASS;
    return because(capture, capture_overflowed(capture) ? VERDICT_ERROR : VERDICT_FAIL,
                   "the FUP says that the interrupt came at %#lx, but no TIP returns there",
                   struck);
}

enum verdict judge_hidden_context(const struct capture *capture)
{
    struct reader reader = capture_reader(capture);
    enum packet_kind previous = PACKET_BAD;
    struct packet packet;
    bool left = false;

    for (; packet_next_event(&reader, IP_PACKETS, &packet); previous = packet.kind) {
        if (packet.kind == PACKET_PGD && packet.value != NO_IP)
            return because(capture, VERDICT_FAIL, "the TIP.PGD at byte %zu gives away %#lx",
                           packet.offset, packet.value);
        left |= packet.kind == PACKET_PGD && previous != PACKET_FUP;
    }
    if (left)
        return VERDICT_PASS;
    return because(capture, capture_overflowed(capture) ? VERDICT_ERROR : VERDICT_FAIL,
                   "no TIP.PGD marks where the code left the traced context");
}
