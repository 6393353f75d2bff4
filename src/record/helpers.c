#include "record/helpers.h"

#include "base/file.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

static const unsigned char launcher[] = {
#embed "launcher"
};
static const unsigned char layer[] = {
#embed "opencl_layer.so"
};

const char *helper_path(Helper helper, GError **error)
{
    const Text images[] = {text_sized(launcher, sizeof launcher), text_sized(layer, sizeof layer)};
    static char paths[HELPER_COUNT][40];
    if (*paths[helper])
        return paths[helper];
    int fd = memfd_create("weft-helper", MFD_CLOEXEC);
    if (fd < 0 ? !fail(error, "cannot make a file in memory: %s", g_strerror(errno))
               : !file_write(fd, images[helper], error))
        return NULL;
    g_snprintf(paths[helper], sizeof paths[helper], "/proc/%d/fd/%d", getpid(), fd);
    return paths[helper];
}

GStrv with_opencl_layer(GStrv environment)
{
    const char *path = helper_path(HELPER_OPENCL_LAYER, NULL),
               *others = g_environ_getenv(environment, "OPENCL_LAYERS");
    g_autofree char *layers = others && *others ? g_strjoin(":", others, path, NULL) : g_strdup(path);
    return path ? g_environ_setenv(environment, "OPENCL_LAYERS", layers, true) : environment;
}
