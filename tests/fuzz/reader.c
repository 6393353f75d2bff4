/* Opens whatever one reader takes for its own, which DETECT names, and uses the trace. */
#include "model/weft_file.h"
#include "read/format.h"
#include "support/exercise.h"
#include "support/support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* libtraceevent's parser loses a few bytes on some malformed formats. */
const char *__lsan_default_suppressions(void); // NOLINT(bugprone-reserved-identifier)
__attribute__((visibility("default"))) const char *
__lsan_default_suppressions(void) // NOLINT(bugprone-reserved-identifier)
{
    return "leak:libtraceevent.so";
}

[[maybe_unused]] static bool is_wrapped(Text head)
{
    const Wrapper *const wrappers[] = {&gzip_wrapper,
                                       &zlib_wrapper,
                                       &zstd_wrapper,
                                       &xz_wrapper,
                                       &atrace_wrapper,
                                       &utf16_wrapper,
                                       &carriage_return_wrapper,
                                       &systrace_html_wrapper};
    for (size_t i = 0; i < G_N_ELEMENTS(wrappers); i++)
        if (wrappers[i]->detect(head))
            return true;
    return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *padded = memcpy(g_malloc0(size + SOURCE_PADDING), data, size);
    Text bytes = text_sized(padded, size);
    g_autoptr(GError) error = NULL;
    if (!DETECT(text_sized(padded, MIN(size, HEAD_SIZE))))
        return 0;
    g_autoptr(Trace) trace = try_open(bytes, 1, &error);
    g_assert(is_honest_result(trace, error));
    if (trace)
        exercise(trace, text_hash(bytes) % EXERCISES);
    return 0;
}
