/* One thread applies the events, since what each means depends on all before it. */
#include "model/kernel/import.h"

#include "model/kernel/live.h"
#include "model/kernel/merge.h"

static bool apply_all(Builder *builder, Kernel *kernel, const KernelFeed *feed, GError **error)
{
    g_autoptr(Merge) merge = merge_start(feed, builder->must_sort, builder->trace->jobs);
    g_autoptr(GError) failure = NULL;
    for (const Batch *batch; !builder->error && (batch = merge_next(merge, &failure));) {
        batch_report_problems(batch, builder, feed->place_unit);
        if (!kernel_apply(kernel, batch)) {
            builder->found_disorder = true;
            return fail(error, "events are out of order");
        }
    }
    return !failure || fail(error, "%s", failure->message);
}

bool kernel_import(Builder *builder, const KernelFeed *feed, GError **error)
{
    g_autoptr(Kernel) kernel = kernel_new(builder, feed->types);
    builder_problem(builder, PROBLEM_OUT_OF_ORDER, builder->must_sort);
    if (!apply_all(builder, kernel, feed, error))
        return false;
    kernel_finish(kernel, feed->saved_names, feed->lost_events, PROBLEM_LOST_EVENTS);
    return builder_check(builder, error);
}
