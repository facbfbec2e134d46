/* Rows of ../table.h. */
/* clang-format off */
CHOICE(apic, "keep", "keep|x2apic", "stay in firmware's APIC mode, or enter x2APIC mode if offered")
NUMBER(deadline, "120", 0, 86400, "seconds without progress that count as a hang; 0 for no limit")
