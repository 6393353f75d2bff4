/* A layer for OpenCL's loader. It tells weft, as marks, when each kernel ran and how much memory is in
 * buffers. */
#define CL_TARGET_OPENCL_VERSION 300

#include <CL/cl_layer.h>
#include <search.h>
#include <stdio.h>
#include <time.h>
#include <weft/mark.h>

#define EXPORTED __attribute__((visibility("default")))
#define MAX_DEVICES 64
#define MAX_PROPERTIES 32
#define NAME_SIZE (255 - sizeof(struct weft_mark_launch_))

/* A kernel that may not have ended yet. */
typedef struct Launch {
    struct Launch *next;
    cl_event event;
    cl_device_id device;
    int64_t before, after; /* the call that queued it, on the host's clock */
    struct {
        struct weft_mark_launch_ times;
        char name[NAME_SIZE];
    } entry;
} Launch;

typedef struct {
    const void *handle;
    size_t size;
    unsigned references;
} Buffer;

/* What, added to a device's times, gives the host's lies between these. */
typedef struct {
    cl_device_id device;
    int64_t least, most;
} Clock;

static cl_icd_dispatch below, own;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Launch *first_pending, **end_of_pending = &first_pending;
static Clock clocks[MAX_DEVICES];
static void *buffers;
static size_t memory_in_use;

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

/* A kernel's time of queueing lies within the call that queued it. Bounds that no longer meet mean that a
 * clock has drifted. */
static int64_t calibrate(const Launch *launch)
{
    Clock *clock = clocks, seen = {launch->device, launch->before - launch->entry.times.queued,
                                   launch->after - launch->entry.times.queued};
    while (clock->device && clock->device != launch->device && clock < clocks + MAX_DEVICES - 1)
        clock++;
    if (clock->device != launch->device || seen.least > clock->most || seen.most < clock->least)
        *clock = seen;
    clock->least = seen.least > clock->least ? seen.least : clock->least;
    clock->most = seen.most < clock->most ? seen.most : clock->most;
    /* The caller is often preempted after that time, and seldom before. */
    return clock->least;
}

static bool read_time(const Launch *launch, cl_profiling_info which, int64_t *time)
{
    return below.clGetEventProfilingInfo(launch->event, which, sizeof *time, time, NULL) == CL_SUCCESS;
}

/* False if it has not ended. */
static bool tell_launch(Launch *launch)
{
    cl_int status = CL_COMPLETE;
    struct weft_mark_launch_ *times = &launch->entry.times;
    below.clGetEventInfo(launch->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    if (status > CL_COMPLETE)
        return false;
    if (read_time(launch, CL_PROFILING_COMMAND_QUEUED, &times->queued) &&
        read_time(launch, CL_PROFILING_COMMAND_SUBMIT, &times->submitted) &&
        read_time(launch, CL_PROFILING_COMMAND_START, &times->started) &&
        read_time(launch, CL_PROFILING_COMMAND_END, &times->ended)) {
        times->to_host = calibrate(launch);
        weft_mark_write_(WEFT_MARK_LAUNCH_, (const char *)&launch->entry,
                         sizeof *times + strlen(launch->entry.name), 0);
    }
    below.clReleaseEvent(launch->event);
    return true;
}

/* A driver's callbacks may come after the program has exited, so ended kernels are looked for in its own
 * calls. */
static void collect(bool looks_at_all)
{
    pthread_mutex_lock(&lock);
    Launch **link = &first_pending;
    for (Launch *launch; (launch = *link);) {
        if (tell_launch(launch)) {
            *link = launch->next;
            free(launch);
        } else if (looks_at_all) {
            link = &launch->next;
        } else {
            break;
        }
    }
    end_of_pending = *link ? end_of_pending : link;
    pthread_mutex_unlock(&lock);
}

static void collect_at_exit(void)
{
    collect(true);
}

/* After the driver has set up its own clean-up, so that this runs before it. */
static void watch_for_exit(void)
{
    atexit(collect_at_exit);
}

static void describe_sizes(char *name, const char *label, cl_uint dimensions, const size_t *sizes)
{
    size_t used = strlen(name);
    if (sizes)
        snprintf(name + used, NAME_SIZE - used, " %s[%zu,%zu,%zu]", label, sizes[0],
                 dimensions > 1 ? sizes[1] : 1, dimensions > 2 ? sizes[2] : 1);
}

static cl_int enqueue_kernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                             const size_t *offset, const size_t *global, const size_t *local,
                             cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    char name[1024] = "kernel";
    Launch launch = {.before = now()};
    cl_int status = below.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, wait_count,
                                                 waits, &launch.event);
    launch.after = now();
    if (status != CL_SUCCESS)
        return status;
    if (event)
        below.clRetainEvent(*event = launch.event);
    below.clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &launch.device, NULL);
    below.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    snprintf(launch.entry.name, NAME_SIZE, "%.150s", name);
    describe_sizes(launch.entry.name, "GWS", dimensions, global);
    describe_sizes(launch.entry.name, "LWS", dimensions, local);
    Launch *kept = malloc(sizeof launch);
    pthread_once(&once, watch_for_exit);
    pthread_mutex_lock(&lock);
    if (kept) {
        *(*end_of_pending = kept) = launch;
        end_of_pending = &kept->next;
    }
    pthread_mutex_unlock(&lock);
    collect(false);
    return status;
}

static cl_int enqueue_task(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count,
                           const cl_event *waits, cl_event *event)
{
    return enqueue_kernel(queue, kernel, 1, NULL, &(size_t){1}, &(size_t){1}, wait_count, waits, event);
}

static cl_int collected(cl_int status)
{
    collect(false);
    return status;
}

static cl_int finish(cl_command_queue queue)
{
    return collected(below.clFinish(queue));
}

static cl_int wait_for_events(cl_uint count, const cl_event *events)
{
    return collected(below.clWaitForEvents(count, events));
}

static cl_int release_queue(cl_command_queue queue)
{
    collect(true);
    return below.clReleaseCommandQueue(queue);
}

static cl_command_queue create_queue(cl_context context, cl_device_id device,
                                     cl_command_queue_properties properties, cl_int *status)
{
    return below.clCreateCommandQueue(context, device, properties | CL_QUEUE_PROFILING_ENABLE, status);
}

static cl_command_queue create_queue_with(cl_context context, cl_device_id device,
                                          const cl_queue_properties *given, cl_int *status)
{
    cl_queue_properties properties[MAX_PROPERTIES + 3] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE},
                                                    *next = properties + 2;
    for (; given && *given && next < properties + MAX_PROPERTIES; given += 2) {
        if (*given == CL_QUEUE_PROPERTIES) {
            properties[1] |= given[1];
        } else {
            *next++ = given[0];
            *next++ = given[1];
        }
    }
    return below.clCreateCommandQueueWithProperties(context, device, properties, status);
}

static int compare_buffers(const void *first, const void *second)
{
    uintptr_t one = (uintptr_t)((const Buffer *)first)->handle,
              other = (uintptr_t)((const Buffer *)second)->handle;
    return (one > other) - (one < other);
}

/* The program's own memory is not counted. */
static void *allocated(void *handle, cl_mem_flags flags, size_t size)
{
    Buffer *buffer = handle && !(flags & CL_MEM_USE_HOST_PTR) ? malloc(sizeof *buffer) : NULL;
    if (!buffer)
        return handle;
    *buffer = (Buffer){handle, size, 1};
    pthread_mutex_lock(&lock);
    tsearch(buffer, &buffers, compare_buffers);
    weft_mark_counter(WEFT_MARK_OPENCL_MEMORY_, (double)(memory_in_use += size));
    pthread_mutex_unlock(&lock);
    return handle;
}

static void count_reference(const void *handle, int change)
{
    pthread_mutex_lock(&lock);
    Buffer **found = tfind(&(Buffer){handle}, &buffers, compare_buffers), *buffer = found ? *found : NULL;
    if (buffer && !(buffer->references += (unsigned)change)) {
        weft_mark_counter(WEFT_MARK_OPENCL_MEMORY_, (double)(memory_in_use -= buffer->size));
        tdelete(buffer, &buffers, compare_buffers);
        free(buffer);
    }
    pthread_mutex_unlock(&lock);
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *status)
{
    return allocated(below.clCreateBuffer(context, flags, size, host, status), flags, size);
}

static cl_mem create_buffer_with(cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
                                 size_t size, void *host, cl_int *status)
{
    return allocated(below.clCreateBufferWithProperties(context, properties, flags, size, host, status),
                     flags, size);
}

static void *allocate_shared(cl_context context, cl_svm_mem_flags flags, size_t size, unsigned alignment)
{
    return allocated(below.clSVMAlloc(context, flags, size, alignment), 0, size);
}

static void free_shared(cl_context context, void *memory)
{
    count_reference(memory, -1);
    below.clSVMFree(context, memory);
}

/* With a function of its own, the program frees them itself. */
static cl_int enqueue_free(cl_command_queue queue, cl_uint count, void **pointers,
                           void (*own_free)(cl_command_queue, cl_uint, void **, void *), void *data,
                           cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    cl_int status = below.clEnqueueSVMFree(queue, count, pointers, own_free, data, wait_count, waits, event);
    for (cl_uint i = 0; status == CL_SUCCESS && !own_free && i < count; i++)
        count_reference(pointers[i], -1);
    return status;
}

static cl_int retain_buffer(cl_mem buffer)
{
    count_reference(buffer, 1);
    return below.clRetainMemObject(buffer);
}

static cl_int release_buffer(cl_mem buffer)
{
    count_reference(buffer, -1);
    return below.clReleaseMemObject(buffer);
}

EXPORTED cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                               size_t *param_value_size_ret)
{
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (param_name != CL_LAYER_API_VERSION || (param_value && param_value_size < sizeof version))
        return CL_INVALID_VALUE;
    if (param_value)
        memcpy(param_value, &version, sizeof version);
    if (param_value_size_ret)
        *param_value_size_ret = sizeof version;
    return CL_SUCCESS;
}

/* The loader fills the entries that are left empty. */
EXPORTED cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                            cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
    *num_entries_ret = num_entries < sizeof own / sizeof(void *) ? num_entries : sizeof own / sizeof(void *);
    memcpy(&below, target_dispatch, *num_entries_ret * sizeof(void *));
    own = (cl_icd_dispatch){
        .clCreateCommandQueue = create_queue,
        .clCreateCommandQueueWithProperties = create_queue_with,
        .clReleaseCommandQueue = release_queue,
        .clEnqueueNDRangeKernel = enqueue_kernel,
        .clEnqueueTask = enqueue_task,
        .clFinish = finish,
        .clWaitForEvents = wait_for_events,
        .clCreateBuffer = create_buffer,
        .clCreateBufferWithProperties = create_buffer_with,
        .clRetainMemObject = retain_buffer,
        .clReleaseMemObject = release_buffer,
        .clSVMAlloc = allocate_shared,
        .clSVMFree = free_shared,
        .clEnqueueSVMFree = enqueue_free,
    };
    *layer_dispatch_ret = &own;
    return CL_SUCCESS;
}
