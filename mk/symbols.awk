# From `nm -n` of the kernel to the table that backtraces read: address and name of each function.
BEGIN { print "section .symbols progbits alloc noexec nowrite align=8" }
# nasm's local labels, "function.label", belong to the function before them.
$2 ~ /^[tT]$/ && ($3 !~ /\./ || $3 ~ /\.(isra|part|constprop|cold)/) && $3 != "image_start" {
    names[++count] = $3
    printf "dq 0x%s, name%d\n", $1, count
}
END {
    print "section .rodata"
    for (i = 1; i <= count; i++)
        printf "name%d: db \"%s\", 0\n", i, names[i]
}
