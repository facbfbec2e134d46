/* Runs as init, and answers each line that the host sends to the second serial port with one. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <intel-pt.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>
#include <termios.h>
#include <unistd.h>

#include "tools/linux-probe/probe.h"

enum { SERIAL_MAJOR = 4, SECOND_PORT = 65, LINE_BYTES = 200 };

void give_up(const char *config, const char *what)
{
    printf("cannot config=\"%s\" what=\"%s\"\n", config, what);
    for (;;)
        pause();
}

void require(bool holds, const char *what)
{
    char text[LINE_BYTES];

    if (holds)
        return;
    snprintf(text, sizeof(text), "%s failed: %s", what, strerror(errno));
    give_up("", text);
}

static void connect_to_host(void)
{
    struct termios settings;

    mknod("/port", S_IFCHR | S_IRUSR | S_IWUSR, makedev(SERIAL_MAJOR, SECOND_PORT));

    int port = open("/port", O_RDWR | O_NOCTTY);

    if (port < 0 || tcgetattr(port, &settings) != 0)
        err(1, "no second serial port");
    cfmakeraw(&settings);
    tcsetattr(port, TCSANOW, &settings);
    dup2(port, STDIN_FILENO);
    dup2(port, STDOUT_FILENO);
    setlinebuf(stdout);
}

/* The file's first line, which lasts until the next call; "" if there is none. */
static const char *read_setting(const char *path)
{
    static char line[LINE_BYTES];
    FILE *file = fopen(path, "r");

    if (!file || !fgets(line, sizeof(line), file))
        line[0] = '\0';
    if (file)
        fclose(file);
    return line;
}

static void write_setting(const char *path, const char *word)
{
    int file = open(path, O_WRONLY);

    require(file >= 0 && write(file, word, strlen(word)) > 0, path);
    close(file);
}

void sleep_in_s3(void)
{
    write_setting("/sys/power/mem_sleep", "deep");
    write_setting("/sys/power/state", "mem");
}

/* Returns the number of the Intel PT PMU. */
static unsigned check_kernel(void)
{
    unsigned pmu;

    mkdir("/sys", S_IRWXU);
    if (mount("sys", "/sys", "sysfs", 0, NULL) != 0)
        give_up("CONFIG_SYSFS", "the kernel has no sysfs");
    if (access("/sys/bus/event_source", F_OK) != 0)
        give_up("CONFIG_PERF_EVENTS", "the kernel has no perf events");
    if (sscanf(read_setting("/sys/bus/event_source/devices/intel_pt/type"), "%u", &pmu) != 1)
        give_up("CONFIG_CPU_SUP_INTEL", "the kernel found no Intel PT");
    if (!strstr(read_setting("/sys/power/state"), "mem"))
        give_up("CONFIG_SUSPEND", "the kernel cannot suspend");
    if (!strstr(read_setting("/sys/power/mem_sleep"), "deep"))
        give_up("CONFIG_ACPI and CONFIG_PCI", "the kernel offers no S3");
    return pmu;
}

int main(void)
{
    char line[LINE_BYTES];
    struct utsname system;

    connect_to_host();

    struct recording how = {.pmu = check_kernel()};

    require(uname(&system) == 0, "uname");
    printf("ready release=\"%s\"\n", system.release);
    while (fgets(line, sizeof(line), stdin)) {
        struct decoded found = {0};
        unsigned samples = 0;

        require(sscanf(line, "pages=%u per_thread=%u snapshot=%u sleeps=%u", &how.pages,
                       &how.per_thread, &how.snapshot, &how.sleeps) == 4,
                "reading the host's request");
        if (how.pages)
            found = record(&how, &samples);
        else
            sleep_in_s3();
        printf("done made=%d decoded=%u samples=%u error=\"%s\"\n", FINAL_CALLS, found.calls,
               samples, found.error ? pt_errstr(pt_errcode(found.error)) : "");
    }
    return 1;
}
