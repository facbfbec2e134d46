#include <err.h>
#include <inttypes.h>
#include <stdio.h>

#include "tools/ptdecode/ptdecode.h"

/* A wrong trace can lead into an endless loop of direct jumps, which needs no packet. */
enum { MOST_INSTRUCTIONS_A_PACKET = 1000000 };

enum { MOST_FUPS_MENDED = 1000 };

struct flow {
    const struct flow_request *request;
    struct pt_insn_decoder *decoder;
    bool quiet;
    uint8_t size; /* of the instruction at `ip` */
    uint64_t ip, instructions, errors;
    uint64_t offset, instructions_at_offset;
    uint64_t run_start, run_length; /* the instructions in one symbol that are not yet printed */
};

static const char *place(const struct flow *flow, uint64_t address)
{
    return kernel_describe(flow->request->kernel, address);
}

static void end_run(struct flow *flow)
{
    if (flow->run_length)
        printf("run at=%s instructions=%" PRIu64 "\n", place(flow, flow->run_start),
               flow->run_length);
    flow->run_length = 0;
}

static void print_at(struct flow *flow, const char *word, uint64_t address)
{
    end_run(flow);
    if (!flow->quiet)
        printf("%s at=%s\n", word, place(flow, address));
}

static void take_instruction(struct flow *flow, uint64_t ip, uint8_t size)
{
    const struct flow_request *request = flow->request;
    uint64_t distance = ip - request->first_waypoint;

    flow->ip = ip;
    flow->size = size;
    flow->instructions++;
    if (request->list_symbols) {
        if (kernel_symbol_at(request->kernel, ip) !=
            kernel_symbol_at(request->kernel, flow->run_start))
            end_run(flow);
        if (!flow->run_length++)
            flow->run_start = ip;
    }
    if (distance < WAYPOINTS * request->spacing && distance % request->spacing == 0)
        printf("waypoint number=%" PRIu64 "\n", distance / request->spacing);
}

static void take_event(struct flow *flow, const struct pt_event *event)
{
    if (event->status_update) /* from version 2.1, libipt restates at each PSB what holds */
        return;
    switch (event->type) {
    case ptev_enabled:
        print_at(flow, "enable", event->variant.enabled.ip);
        break;
    case ptev_disabled:
        print_at(flow, "disable", flow->ip);
        break;
    case ptev_async_disabled: /* by WRMSR, or by an SMI */
        print_at(flow, "disable", event->variant.async_disabled.at);
        break;
    case ptev_async_branch:
        print_at(flow, "interrupt", event->variant.async_branch.from);
        break;
    case ptev_overflow:
        print_at(flow, "overflow", flow->ip);
        break;
    case ptev_stop:
        print_at(flow, "stop", flow->ip);
        break;
    default:
        break;
    }
}

static bool is_stuck(struct flow *flow)
{
    uint64_t offset = 0;

    pt_insn_get_offset(flow->decoder, &offset);
    if (offset != flow->offset) {
        flow->offset = offset;
        flow->instructions_at_offset = flow->instructions;
    }
    return flow->instructions - flow->instructions_at_offset > MOST_INSTRUCTIONS_A_PACKET;
}

/* Goes on from a synchronisation that gave `status`, and returns the error that ends it. */
static int follow(struct flow *flow, int status)
{
    while (status >= 0) {
        if (status & pts_event_pending) {
            struct pt_event event;

            status = pt_insn_event(flow->decoder, &event, sizeof(event));
            if (status >= 0)
                take_event(flow, &event);
        } else if (is_stuck(flow)) {
            return status & pts_eos ? -pte_eos : -pte_bad_query;
        } else {
            struct pt_insn instruction = {0};

            /* Even with an error, the instruction may be good and only its successor unknown. */
            status = pt_insn_next(flow->decoder, &instruction, sizeof(instruction));
            if (instruction.iclass != ptic_error)
                take_instruction(flow, instruction.ip, instruction.size);
        }
    }
    return status;
}

static void report(struct flow *flow, int error)
{
    uint64_t offset = 0;

    if (error == -pte_overflow) {
        print_at(flow, "overflow", flow->ip);
        return;
    }
    end_run(flow);
    pt_insn_get_offset(flow->decoder, &offset);
    printf("error offset=0x%" PRIx64 " at=%s %s\n", offset, place(flow, flow->ip),
           pt_errstr(pt_errcode(error)));
    flow->errors++;
}

static void follow_from_each_psb(struct flow *flow)
{
    for (uint64_t last_sync = UINT64_MAX, sync = 0;; last_sync = sync) {
        int error = follow(flow, pt_insn_sync_forward(flow->decoder));

        if (error == -pte_eos)
            return;
        report(flow, error);
        if (pt_insn_get_sync_offset(flow->decoder, &sync) < 0 || sync == last_sync)
            return;
    }
}

static struct pt_insn_decoder *new_decoder(const struct pt_config *config, struct pt_image *image)
{
    struct pt_insn_decoder *decoder = pt_insn_alloc_decoder(config);

    if (!decoder || pt_insn_set_image(decoder, image) < 0)
        errx(STATUS_UNUSABLE, "libipt cannot make an instruction decoder");
    return decoder;
}

/* Decodes up to the first error. True if a FUP with the next address caused it, and is mended. */
static bool mend_first_error(const struct pt_config *config, struct pt_image *image,
                             const struct kernel *kernel)
{
    struct flow flow = {.request = &(struct flow_request){.kernel = kernel},
                        .decoder = new_decoder(config, image),
                        .quiet = true};
    int error = follow(&flow, pt_insn_sync_forward(flow.decoder));
    uint64_t offset = 0;

    pt_insn_get_offset(flow.decoder, &offset);
    pt_insn_free_decoder(flow.decoder);
    if (error == -pte_eos || !flow.size || !nlip_mend_fup(config, offset, flow.ip, flow.size))
        return false;
    printf("nlip at=%s\n", place(&flow, flow.ip));
    return true;
}

bool flow_print(const struct pt_config *config, const struct flow_request *request)
{
    const struct kernel *kernel = request->kernel;
    struct pt_image *image = pt_image_alloc(NULL);
    struct pt_image_section_cache *sections = pt_iscache_alloc(NULL);
    int text = pt_iscache_add_file(sections, kernel->path, kernel->text_offset, kernel->text_size,
                                   kernel->text_address);

    if (text < 0 || pt_image_add_cached(image, sections, text, NULL) < 0)
        errx(STATUS_UNUSABLE, "libipt cannot load %s", kernel->path);
    for (int left = request->nlip ? MOST_FUPS_MENDED : 0;
         left && mend_first_error(config, image, kernel);)
        left--;

    struct flow flow = {.request = request, .decoder = new_decoder(config, image)};

    follow_from_each_psb(&flow);
    end_run(&flow);
    printf("total instructions=%" PRIu64 "\n", flow.instructions);
    pt_insn_free_decoder(flow.decoder);
    pt_image_free(image);
    pt_iscache_free(sections);
    return !flow.errors;
}
