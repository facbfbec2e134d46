#!/bin/sh
# Runs in the guest, booted by UEFI with iomem=relaxed. It shows the bug: Linux lets Intel PT write
# over physical page 0 after S3. First come two controls, each with one of the two causes.

SLEEP='echo +2 >/sys/class/rtc/rtc0/wakealarm; echo mem >/sys/power/state; sleep 1'

traced() {
    perf record -q -B -N --no-bpf-event -C 0 --aux-sample -c10000000 \
        -e '{intel_pt//,cpu-clock}' -- "$@"
}

# Usage: watch_page0 LABEL COMMAND...
watch_page0() {
    label=$1
    shift
    head -c 4096 /dev/mem >before
    "$@"
    head -c 4096 /dev/mem >after
    echo "$label: $(cmp -l before after | wc -l) bytes of page 0 changed"
}

watch_page0 "sleep alone" sh -c "$SLEEP"
watch_page0 "trace alone" traced sleep 1
watch_page0 "trace across sleep" traced sh -c "$SLEEP"

echo "page 0 before:"
hexdump -C before
echo "page 0 after:"
hexdump -C after
