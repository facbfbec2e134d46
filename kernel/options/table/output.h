/* Rows of ../table.h. */
/* clang-format off */
STRING(console, "com1,screen", console_spec_check,
       "where the log goes, any of screen, com1 to com4, and io:PORT for a 16550")
NUMBER(baud, "115200", 300, 115200, "speed of the serial consoles")
CHOICE(end, "halt", "poweroff|reboot|halt", "what the machine does after the verdict")
