#include "cli/viewing.h"

Api *open_for_viewing(const Invocation *invocation, bool compares, const Input **input, GError **error)
{
    static Input before, after;
    if (!compares) {
        *input = open_input(invocation, error);
        return *input ? api_new((*input)->trace, &(*input)->selection, (*input)->title) : NULL;
    }
    if ((g_strv_length(invocation->arguments) != 2 &&
         !fail_usage(error, "--diff takes two traces: BEFORE AFTER")) ||
        !open_alone(invocation, invocation->arguments[0], &before, error) ||
        !open_alone(invocation, invocation->arguments[1], &after, error))
        return NULL;
    *input = &after;
    Api *api = api_new(after.trace, &after.selection, g_strdup_printf("%s to %s", before.title, after.title));
    return api_compare(api, (Side){before.trace, &before.selection}, error) ? api : NULL;
}
