#include "tests/harness/pt/fields.h"

const struct trace_msr trace_msrs[TRACE_MSRS] = {
    {"CTL", IA32_RTIT_CTL},
    {"STATUS", IA32_RTIT_STATUS},
    {"OUTPUT_BASE", IA32_RTIT_OUTPUT_BASE},
    {"OUTPUT_MASK_PTRS", IA32_RTIT_OUTPUT_MASK_PTRS},
    {"CR3_MATCH", IA32_RTIT_CR3_MATCH},
    {"ADDR0_A", IA32_RTIT_ADDR_A(0)},
    {"ADDR0_B", IA32_RTIT_ADDR_B(0)},
    {"ADDR1_A", IA32_RTIT_ADDR_A(1)},
    {"ADDR1_B", IA32_RTIT_ADDR_B(1)},
    {"ADDR2_A", IA32_RTIT_ADDR_A(2)},
    {"ADDR2_B", IA32_RTIT_ADDR_B(2)},
    {"ADDR3_A", IA32_RTIT_ADDR_A(3)},
    {"ADDR3_B", IA32_RTIT_ADDR_B(3)},
};

struct field {
    const char *name;
    uint8_t low, width;
};

/* Each list ends with a NULL name. */
/* clang-format off */
static const struct field ctl_fields[] = {
    {"TraceEn", 0, 1}, {"CYCEn", 1, 1}, {"OS", 2, 1}, {"User", 3, 1}, {"PwrEvtEn", 4, 1},
    {"FUPonPTW", 5, 1}, {"FabricEn", 6, 1}, {"CR3Filter", 7, 1}, {"ToPA", 8, 1}, {"MTCEn", 9, 1},
    {"TSCEn", 10, 1}, {"DisRETC", 11, 1}, {"PTWEn", 12, 1}, {"BranchEn", 13, 1},
    {"MTCFreq", 14, 4}, {"CycThresh", 19, 4}, {"PSBFreq", 24, 4}, {"EventEn", 31, 1},
    {"ADDR0_CFG", 32, 4}, {"ADDR1_CFG", 36, 4}, {"ADDR2_CFG", 40, 4}, {"ADDR3_CFG", 44, 4},
    {"DisTNT", 55, 1}, {"InjectPsbPmiOnEnable", 56, 1}, {0},
}, status_fields[] = {
    {"FilterEn", 0, 1}, {"ContextEn", 1, 1}, {"TriggerEn", 2, 1}, {"Error", 4, 1},
    {"Stopped", 5, 1}, {"PendPSB", 6, 1}, {"PendToPAPMI", 7, 1}, {"PacketByteCnt", 32, 17}, {0},
}, mask_ptrs_fields[] = {
    {"LowerMask", 0, 7}, {"MaskOrTableOffset", 7, 25}, {"OutputOffset", 32, 32}, {0},
};
/* clang-format on */

const char *trace_msr_name(uint32_t msr)
{
    for (size_t i = 0; i < TRACE_MSRS; i++)
        if (trace_msrs[i].number == msr)
            return trace_msrs[i].name;
    return "an unknown MSR";
}

const char *register_text(struct text text, uint32_t msr, uint64_t value)
{
    const struct field *field = msr == IA32_RTIT_CTL                ? ctl_fields
                                : msr == IA32_RTIT_STATUS           ? status_fields
                                : msr == IA32_RTIT_OUTPUT_MASK_PTRS ? mask_ptrs_fields
                                                                    : NULL;
    const char *before = " (";

    text_add(&text, "%s=%#lx", trace_msr_name(msr), value);
    if (!field || !value)
        return text.data;
    for (; field->name; field++) {
        uint64_t bits = value >> field->low & (BIT(field->width) - 1);

        if (!bits)
            continue;
        text_add(&text, "%s%s", before, field->name);
        if (field->width > 1)
            text_add(&text, "=%#lx", bits);
        value ^= bits << field->low;
        before = " ";
    }
    if (value)
        text_add(&text, "%sreserved=%#lx", before, value);
    text_add(&text, ")");
    return text.data;
}
