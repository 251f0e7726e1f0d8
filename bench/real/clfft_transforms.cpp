/* Transforms random data with clFFT, in one and two dimensions and several radices. */
#define CL_TARGET_OPENCL_VERSION 120
#include <clFFT.h>

#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

static void check(int status)
{
    if (status != 0) {
        std::fprintf(stderr, "error %d\n", status);
        std::exit(1);
    }
}

static void transform(cl_context context, cl_command_queue queue, std::vector<size_t> lengths,
                      int rounds)
{
    std::vector<float> data(2 * lengths[0] * (lengths.size() > 1 ? lengths[1] : 1));
    std::mt19937 source(1);
    for (float &value : data)
        value = source() % 100;
    size_t bytes = data.size() * sizeof(float);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, data.data(), nullptr);

    clfftPlanHandle plan;
    check(clfftCreateDefaultPlan(&plan, context, clfftDim(lengths.size()), lengths.data()));
    for (int round = 0; round < 2 * rounds; round++)
        check(clfftEnqueueTransform(plan, round % 2 ? CLFFT_BACKWARD : CLFFT_FORWARD, 1, &queue, 0,
                                    nullptr, nullptr, &buffer, nullptr, nullptr));
    check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, data.data(), 0, nullptr, nullptr));
    std::printf("%a\n", std::accumulate(data.begin(), data.end(), 0.0));
    check(clfftDestroyPlan(&plan));
    check(clReleaseMemObject(buffer));
}

int main(int, char **argv)
{
    cl_platform_id platform;
    cl_device_id device;
    check(clGetPlatformIDs(1, &platform, nullptr));
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
    cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
    clfftSetupData setup;
    check(clfftInitSetupData(&setup));
    check(clfftSetup(&setup));
    transform(context, queue, {1 << 16}, std::atoi(argv[1]));
    transform(context, queue, {256, 120}, std::atoi(argv[1]));
    check(clfftTeardown());
}
