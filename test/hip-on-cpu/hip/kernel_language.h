/* The stand-in's version of what HIP adds to C++, and the functions that its hipcc puts in place of the rest.
 * It is a part of hip_runtime.h. */
#ifndef HIP_ON_CPU_KERNEL_LANGUAGE_H
#define HIP_ON_CPU_KERNEL_LANGUAGE_H

#include <functional>
#include <math.h>
#include <string.h>
#include <tuple>

/* NOLINTBEGIN(bugprone-reserved-identifier): these are HIP's names. */
#define __global__
#define __device__
#define __host__
#define __forceinline__ inline
#define __launch_bounds__(...)

#define __HIP_MEMORY_SCOPE_AGENT 4
#define __HIP_MEMORY_SCOPE_SYSTEM 5

struct alignas(16) uint4 {
    unsigned x, y, z, w;
};

extern __thread dim3 threadIdx, blockIdx, blockDim, gridDim;

void __syncthreads();
long long wall_clock64();
void __builtin_amdgcn_s_sleep(int);

/* These are in rules.cpp, which checks each use. */
void __builtin_amdgcn_fence(int order, const char *scope);
uint64_t __hip_atomic_load(const uint64_t *flag, int order, int scope);
uint32_t __hip_atomic_load(const uint32_t *word, int order, int scope);
void __hip_atomic_store(uint64_t *flag, uint64_t value, int order, int scope);
uint32_t __hip_atomic_fetch_add(uint32_t *count, uint32_t value, int order, int scope);
/* NOLINTEND(bugprone-reserved-identifier) */

namespace hip_on_cpu {

/* What each thread of a launch runs. It holds a copy of the arguments. */
using kernel_call = std::function<void()>;
using argument_binder = kernel_call (*)(const void *kernel, void **arguments);

hipError_t launch(const kernel_call &call, dim3 grid, dim3 block, size_t shared_bytes, hipStream_t stream);
void register_kernel(const void *kernel, argument_binder bind);
void *dynamic_shared();

/* `kernel<<<grid, block>>>(arguments)` becomes `launcher(kernel, grid, block)(arguments)`. */
template <typename Kernel>
auto launcher(Kernel kernel, dim3 grid, dim3 block, size_t shared_bytes = 0, hipStream_t stream = nullptr)
{
    return
        [=](auto... arguments) { launch([=] { kernel(arguments...); }, grid, block, shared_bytes, stream); };
}

template <typename... Parameters> kernel_call bind_arguments(const void *address, void **arguments)
{
    const auto kernel = reinterpret_cast<void (*)(Parameters...)>(const_cast<void *>(address));
    const std::tuple<Parameters...> copies{*static_cast<Parameters *>(*arguments++)...};
    return [=] { std::apply(kernel, copies); };
}

/* A cast to `const void *` becomes this, so that hipLaunchKernel knows the kernel's parameters. */
template <typename... Parameters> const void *address_of(void (*kernel)(Parameters...))
{
    const void *address = (const void *)kernel;
    register_kernel(address, bind_arguments<Parameters...>);
    return address;
}

template <typename Other> const void *address_of(Other other)
{
    return (const void *)other;
}

template <typename T, typename Update> T update_atomically(T *place, Update update)
{
    T old = *place, updated;
    do
        updated = update(old);
    while (!__atomic_compare_exchange(place, &old, &updated, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    return old;
}

} // namespace hip_on_cpu

template <typename T> T atomicAdd(T *place, std::common_type_t<T> value)
{
    return hip_on_cpu::update_atomically(place, [=](T old) { return old + value; });
}

template <typename T> T atomicMax(T *place, std::common_type_t<T> value)
{
    return hip_on_cpu::update_atomically(place, [=](T old) { return old < value ? value : old; });
}

#endif
