/* Stands in for a QEMU that is not installed: `other-qemu MAJOR MINOR PLUGIN` loads the plugin. */
#include <dlfcn.h>
#include <err.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

struct info {
    const char *target;
    int versions[2];
    bool system_emulation;
    int cpus[2];
};

static int64_t version[3];

/* The only function of QEMU's that this program has. */
void *qmp_query_version(void *error)
{
    static int64_t *answer = version;

    (void)error;
    return &answer;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(2, "usage: MAJOR MINOR PLUGIN");
    version[0] = strtol(argv[1], NULL, 10);
    version[1] = strtol(argv[2], NULL, 10);

    void *plugin = dlopen(argv[3], RTLD_NOW);

    if (!plugin)
        errx(2, "%s", dlerror());

    int (*install)(uint64_t, struct info *, int, char **) = dlsym(plugin, "qemu_plugin_install");

    return install(0, &(struct info){"x86_64", {0, 1}, true, {1, 1}}, 0, NULL) != 0;
}
