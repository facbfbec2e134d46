"""The fields of Intel PT's registers, named as in the SDM, volume 3C."""

from typing import NamedTuple

NAMES = {"ctl": "IA32_RTIT_CTL", "status": "IA32_RTIT_STATUS", "base": "IA32_RTIT_OUTPUT_BASE",
         "mask_ptrs": "IA32_RTIT_OUTPUT_MASK_PTRS"}
RESERVED = "other bits"


class Field(NamedTuple):
    name: str
    low: int
    width: int = 1

    @property
    def mask(self) -> int:
        return ((1 << self.width) - 1) << self.low


FIELDS = {
    "ctl": (
        Field("TraceEn", 0), Field("CYCEn", 1), Field("OS", 2), Field("User", 3),
        Field("PwrEvtEn", 4), Field("FUPonPTW", 5), Field("FabricEn", 6), Field("CR3Filter", 7),
        Field("ToPA", 8), Field("MTCEn", 9), Field("TSCEn", 10), Field("DisRETC", 11),
        Field("PTWEn", 12), Field("BranchEn", 13), Field("MTCFreq", 14, 4),
        Field("CycThresh", 19, 4), Field("PSBFreq", 24, 4), Field("EventEn", 31),
        *(Field(f"ADDR{n}_CFG", 32 + 4 * n, 4) for n in range(4)),
        Field("DisTNT", 55), Field("InjectPsbPmiOnEnable", 56)),
    "status": (
        Field("FilterEn", 0), Field("ContextEn", 1), Field("TriggerEn", 2), Field("Error", 4),
        Field("Stopped", 5), Field("PendPSB", 6), Field("PendToPAPMI", 7),
        Field("PacketByteCnt", 32, 17)),
    "base": (),
    "mask_ptrs": (
        Field("LowerMask", 0, 7), Field("MaskOrTableOffset", 7, 25), Field("OutputOffset", 32, 32)),
}


def decode(register: str, value: int) -> dict[str, int]:
    """Every field, and the bits that belong to none if any is set."""
    known = FIELDS[register]
    decoded = {field.name: (value & field.mask) >> field.low for field in known}
    if known and (others := value & ~sum(field.mask for field in known)):
        decoded[RESERVED] = others
    return decoded
