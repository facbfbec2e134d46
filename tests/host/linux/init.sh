#!/bin/sh
# The guest's first process. It runs /script with its output on COM2, away from the kernel's
# console, between two marks: firmware writes to that port too.

/bin/busybox --install -s /bin
export PATH=/bin:/usr/bin:/usr/sbin HOME=/tmp
mount -t devtmpfs dev /dev
mount -t proc proc /proc
mount -t sysfs sys /sys
cd /tmp || exit

{
    stty raw 115200 <&1
    echo script-start
    sh -e /script </dev/null 2>&1
    printf '\nscript-status=%d\n' $?
    # Changing a setting waits until all the output has left.
    stty -echo <&1
} 1<>/dev/ttyS1
poweroff -f
