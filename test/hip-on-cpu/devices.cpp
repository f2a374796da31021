/* The stand-in's devices and errors. */
#include "internal.h"

#include <cstdio>
#include <cstdlib>
#include <utility>

namespace {

thread_local hipError_t last_error;
thread_local int current_device;

const char *architecture()
{
    const char *name = getenv("HIP_ON_CPU_ARCH");
    if (name && strcmp(name, "gfx90a") != 0 && strcmp(name, "gfx1100") != 0)
        hip_on_cpu::broke_rule("HIP_ON_CPU_ARCH must be gfx90a or gfx1100");
    return name ? name : "gfx90a";
}

bool is_radeon()
{
    return strcmp(architecture(), "gfx1100") == 0;
}

int device_count()
{
    return hip_on_cpu::setting("HIP_ON_CPU_DEVICES", 1);
}

} // namespace

hipError_t hip_on_cpu::fail(hipError_t code)
{
    return last_error = code;
}

void hip_on_cpu::broke_rule(const char *rule)
{
    fprintf(stderr, "FAIL hip_on_cpu: %s\n", rule);
    abort();
}

int hip_on_cpu::setting(const char *name, int otherwise)
{
    const char *text = getenv(name);
    const int value = text ? int(strtol(text, nullptr, 10)) : otherwise;
    if (value < 1)
        broke_rule("the numbers of devices and of hardware queues must be positive");
    return value;
}

unsigned hip_on_cpu::wavefront_size()
{
    return is_radeon() ? 32 : 64;
}

hipError_t hipGetLastError()
{
    return std::exchange(last_error, hipSuccess);
}

const char *hipGetErrorString(hipError_t code)
{
    switch (code) {
    case hipSuccess: return "no error";
    case hipErrorInvalidValue: return "invalid argument";
    case hipErrorOutOfMemory: return "out of memory";
    case hipErrorInvalidConfiguration: return "invalid configuration argument";
    case hipErrorInvalidDevice: return "invalid device ordinal";
    case hipErrorNotReady: return "device not ready";
    case hipErrorNotSupported: return "operation not supported";
    case hipErrorStreamCaptureUnsupported: return "operation not permitted when stream is capturing";
    }
    return "unknown error";
}

hipError_t hipGetDeviceCount(int *count)
{
    *count = device_count();
    return hipSuccess;
}

hipError_t hipGetDevice(int *device)
{
    *device = current_device;
    return hipSuccess;
}

hipError_t hipSetDevice(int device)
{
    if (device < 0 || device >= device_count())
        return hip_on_cpu::fail(hipErrorInvalidDevice);
    current_device = device;
    return hipSuccess;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int)
{
    *properties = {};
    snprintf(properties->name, sizeof properties->name, "%s on the CPU", architecture());
    snprintf(properties->gcnArchName, sizeof properties->gcnArchName, "%s", architecture());
    properties->totalGlobalMem = size_t(16) << 30;
    properties->multiProcessorCount = 4;
    properties->warpSize = int(hip_on_cpu::wavefront_size());
    properties->l2CacheSize = 1 << 20;
    return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t, int)
{
    *value = 100000; /* The wall clock's rate in kilohertz is the only attribute. */
    return hipSuccess;
}

hipError_t hipDeviceGetPCIBusId(char *id, int size, int device)
{
    snprintf(id, size_t(size), "0000:%02x:00.0", device);
    return hipSuccess;
}

hipError_t hipDeviceGetByPCIBusId(int *device, const char *id)
{
    *device = int(strtol(id + strlen("0000:"), nullptr, 16));
    return *device < device_count() ? hipSuccess : hip_on_cpu::fail(hipErrorInvalidValue);
}

hipError_t hipExtGetLinkTypeAndHopCount(int, int, uint32_t *type, uint32_t *hops)
{
    enum { PCIE = 2, XGMI = 4 };
    *type = is_radeon() ? PCIE : XGMI;
    *hops = 1;
    return hipSuccess;
}
