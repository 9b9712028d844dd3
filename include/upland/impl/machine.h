/* What differs between processors: fences, and 16-byte atomics. The latter are assembly because
 * compilers inline them only under flags that a user's build may lack, and otherwise may use a lock
 * that is private to the process. */
#ifndef UPLAND_IMPL_MACHINE_H
#define UPLAND_IMPL_MACHINE_H

#include <upland/pointer.h>

#if defined(__SANITIZE_THREAD__)
#define UPL_IMPL_THREAD_SANITIZER 1
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define UPL_IMPL_THREAD_SANITIZER 1
#endif
#endif

UPL_IMPL_BEGIN
/* ThreadSanitizer does not model fences; under it, every fence updates this word instead. */
extern unsigned upl_impl_fence_word;
UPL_IMPL_END

/* Orders every earlier access before every later one. */
UPL_IMPL_HELPER void upl_impl_fence(void)
{
#if defined(UPL_IMPL_THREAD_SANITIZER)
    __atomic_fetch_add(&upl_impl_fence_word, 1, __ATOMIC_SEQ_CST);
#elif defined(__x86_64__)
    /* Several times faster than the mfence that clang emits, and as strong for ordinary memory. */
    __asm__ __volatile__("lock orl $0, -4(%%rsp)" : : : "memory", "cc");
#else
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
#endif
}

/* The same, where x86-64 needs no instruction: after a load, or next to a locked instruction. */
UPL_IMPL_HELPER void upl_impl_fence_unless_x86(void)
{
#if defined(__x86_64__) && !defined(UPL_IMPL_THREAD_SANITIZER)
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
#else
    upl_impl_fence();
#endif
}

/* The order of a read-modify-write. On x86-64 every order is the same locked instruction, and
 * strict operations rely on it; but clang turns a relaxed exchange whose result is unused into a
 * plain store, and a relaxed addition of 0 into a load. */
#if defined(__x86_64__) && !defined(UPL_IMPL_THREAD_SANITIZER)
#define UPL_IMPL_UPDATE_ORDER __ATOMIC_SEQ_CST
#else
#define UPL_IMPL_UPDATE_ORDER __ATOMIC_RELAXED
#endif

/* The second eight bytes of a pointer. */
UPL_IMPL_HELPER uint64_t upl_impl_high_half(upl_ptr pointer)
{
    return (uint64_t)pointer.phase << 32 | pointer.rank;
}

/* Relaxed compare-and-swap of all 16 bytes. It never fails spuriously; on failure, `*expected`
 * becomes what the word held. */
UPL_IMPL_HELPER bool upl_impl_cas_wide(upl_ptr *word, upl_ptr *expected, upl_ptr desired)
{
    uint64_t low = expected->offset;
    uint64_t high = upl_impl_high_half(*expected);
    bool swapped;
#ifdef __x86_64__
    __asm__ __volatile__("lock cmpxchg16b %1"
                         : "=@ccz"(swapped), "+m"(*word), "+a"(low), "+d"(high)
                         : "b"(desired.offset), "c"(upl_impl_high_half(desired)));
#else
    /* The pair is read atomically only if a store follows, so a failure writes the old one back. */
    uint64_t expected_low = low, expected_high = high, new_low, new_high;
    unsigned interrupted;
    __asm__ __volatile__(
        "1: ldxp %[low], %[high], %[word]\n"
        "cmp %[low], %[expected_low]\n"
        "ccmp %[high], %[expected_high], #0, eq\n"
        "csel %[new_low], %[desired_low], %[low], eq\n"
        "csel %[new_high], %[desired_high], %[high], eq\n"
        "stxp %w[interrupted], %[new_low], %[new_high], %[word]\n"
        "cbnz %w[interrupted], 1b"
        : [low] "=&r"(low), [high] "=&r"(high), [new_low] "=&r"(new_low),
          [new_high] "=&r"(new_high), [interrupted] "=&r"(interrupted), [word] "+Q"(*word)
        : [expected_low] "r"(expected_low), [expected_high] "r"(expected_high),
          [desired_low] "r"(desired.offset), [desired_high] "r"(upl_impl_high_half(desired))
        : "cc");
    swapped = low == expected_low && high == expected_high;
#endif
    expected->offset = low;
    expected->rank = (uint32_t)high;
    expected->phase = (uint32_t)(high >> 32);
    return swapped;
}

UPL_IMPL_HELPER upl_ptr upl_impl_load_wide(upl_ptr *word)
{
    upl_ptr value = UPL_NULL;
#ifdef __x86_64__
    if (UPL_IMPL_LIKELY(upl_impl_job.wide_moves)) {
        uint64_t halves __attribute__((vector_size(16)));
        __asm__ __volatile__("vmovdqa %1, %0" : "=x"(halves) : "m"(*word));
        __builtin_memcpy(&value, &halves, sizeof value);
        return value;
    }
#endif
    upl_impl_cas_wide(word, &value, value);
    return value;
}

UPL_IMPL_HELPER upl_ptr upl_impl_exchange_wide(upl_ptr *word, upl_ptr value)
{
    upl_ptr old = upl_impl_load_wide(word);
    while (!upl_impl_cas_wide(word, &old, value)) {}
    return old;
}

UPL_IMPL_HELPER void upl_impl_store_wide(upl_ptr *word, upl_ptr value)
{
#ifdef __x86_64__
    if (UPL_IMPL_LIKELY(upl_impl_job.wide_moves)) {
        uint64_t halves
            __attribute__((vector_size(16))) = {value.offset, upl_impl_high_half(value)};
        __asm__ __volatile__("vmovdqa %1, %0" : "=m"(*word) : "x"(halves));
        return;
    }
#endif
    upl_impl_exchange_wide(word, value);
}

#endif
