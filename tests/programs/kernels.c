/* Launches an OpenCL kernel three times, and leaks the smaller of two buffers. With a file's name, it
 * profiles the launches itself, and writes there the four times of each. It also frees shared memory, in each
 * of the three ways. */
#define CL_TARGET_OPENCL_VERSION 300

#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <weft/mark.h>

#define ITEMS 4096

static void free_by_hand(cl_command_queue queue, cl_uint count, void **pointers, void *context)
{
    /* The memory stays in use until here, so this is the peak. */
    clSVMFree(context, clSVMAlloc(context, CL_MEM_READ_WRITE, 30000, 0));
    clSVMFree(context, *pointers);
}

static int use_shared_memory(cl_context context, cl_command_queue queue)
{
    void *queued = clSVMAlloc(context, CL_MEM_READ_WRITE, 200, 0);
    if (clEnqueueSVMFree(queue, 1, &queued, NULL, NULL, 0, NULL, NULL))
        return 1;
    void *by_hand = clSVMAlloc(context, CL_MEM_READ_WRITE, 500, 0);
    cl_event gate = clCreateUserEvent(context, NULL);
    return clEnqueueSVMFree(queue, 1, &by_hand, free_by_hand, context, 1, &gate, NULL) ||
           clSetUserEventStatus(gate, CL_COMPLETE) || clFinish(queue);
}

int main(int argc, char **argv)
{
    const char *source = "kernel void churn(global float *x) { for (int i = 0; i < 500; i++) "
                         "x[get_global_id(0)] = sin(x[get_global_id(0)] + i); }";

    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return 1;
    FILE *times = argc > 1 ? fopen(argv[1], "w") : NULL;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(
        context, device,
        times ? (cl_queue_properties[]){CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0} : NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 1, &device, "", NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "churn", NULL);
    cl_mem data = clCreateBuffer(context, CL_MEM_READ_WRITE, ITEMS * sizeof(float), NULL, NULL);
    clCreateBuffer(context, CL_MEM_READ_WRITE, 1000, NULL, NULL);
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &data);
    for (int launch = 0; launch < 3; launch++) {
        cl_event event;
        WEFT_MARK_SCOPE("launch");
        if (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){ITEMS}, &(size_t){64}, 0, NULL,
                                   times ? &event : NULL) ||
            clFinish(queue))
            exit(1);
        for (cl_profiling_info which = CL_PROFILING_COMMAND_QUEUED;
             times && which <= CL_PROFILING_COMMAND_END; which++) {
            cl_ulong time;
            clGetEventProfilingInfo(event, which, sizeof time, &time, NULL);
            fprintf(times, "%lu\n", time);
        }
    }
    clRetainMemObject(data);
    clReleaseMemObject(data);
    return clReleaseMemObject(data) || use_shared_memory(context, queue) || (times && fclose(times));
}
