#include "serve/http.h"

#include <dlfcn.h>

#define LOOK_UP(name) ok = ok && (http.name = dlsym(library, "MHD_" #name));

Http http;

bool http_load(GError **error)
{
    void *library = dlopen("libmicrohttpd.so.12", RTLD_LAZY);
    bool ok = library;
    HTTP_FUNCTIONS(LOOK_UP)
    return ok || fail(error, "the viewer needs libmicrohttpd 0.9.71 or later: %s", dlerror());
}
