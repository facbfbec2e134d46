/* Rows of ../table.h. ../firmware.h names their words, in the same order. */
/* clang-format off */
SET(disable, "", "tpm|ec|gpe|hpet|wdat|tco|dma-stop|mca|msr-audit|post",
    "parts of ptwake to leave out, on a machine that cannot bear them")
CHOICE(alarm, "auto", "auto|rtc|tad", "what ends a sleep: the RTC, or ACPI's Time and Alarm device")
CHOICE(pts, "strict", "strict|lenient", "whether a _PTS that fails is an ERROR, or only a finding")
