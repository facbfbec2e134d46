/* Rows of ../table.h. ../output.h names the words of the choices. */
/* clang-format off */
STRING(label, "", label_check, "text for the log's header; double quotes keep its spaces")
STRING(console, "com1,acpi,pci,screen", console_spec_check,
       "where the log goes, any of screen, com1 to com4, acpi (SPCR and DBG2), pci, pci:BUS:DEV.FN, "
       "io:PORT, mmio:ADDRESS and mmio32:ADDRESS")
NUMBER(baud, "115200", 300, 115200, "speed of the serial consoles that firmware has not set up")
NUMBER(uartclock, "1843200", 1843200, 200000000, "input clock of PCI and MMIO serial ports, in Hz")
CHOICE(end, "auto", "poweroff|reboot|halt|auto",
       "what follows the verdict; auto reboots if the UEFI loader has a log to save, and else halts")
CHOICE(onfail, "continue", "continue|halt", "halt at the first failure, before any clean-up")
CHOICE(onhang, "stop", "stop|continue", "whether a soak goes on after a hang and a reset")
NUMBER(menu, "5", 0, 3600, "seconds that the UEFI boot menu waits")
CHOICE(again, "no", "no|yes", "whether a stick that holds results starts a run unattended")
CHOICE(record, "on", "on|ram|off",
       "keep the log in RAM and the verdict in a UEFI variable, for the loader to save")
NUMBER(logsize, "16384", 32, 262144, "KiB of RAM for the log; a longer one loses its middle")
CHOICE(bootnext, "yes", "no|yes", "ask firmware to boot the stick again after the run")
