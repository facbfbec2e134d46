/* Rows of ../table.h. */
/* clang-format off */
