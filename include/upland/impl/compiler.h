/* What the public headers need from gcc and clang, in C and in C++. */
#ifndef UPLAND_IMPL_COMPILER_H
#define UPLAND_IMPL_COMPILER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if !defined(__x86_64__) && !defined(__aarch64__)
#error "Upland runs on x86-64 and AArch64"
#endif

#if defined(__SANITIZE_THREAD__)
#define UPL_IMPL_THREAD_SANITIZER 1
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define UPL_IMPL_THREAD_SANITIZER 1
#endif
#endif

/* Everything declared between these two is exported, with C linkage. */
#ifdef __cplusplus
#define UPL_IMPL_BEGIN                                                                             \
    _Pragma("GCC visibility push(default)") extern "C"                                             \
    {
#define UPL_IMPL_END                                                                               \
    }                                                                                              \
    _Pragma("GCC visibility pop")
#else
#define UPL_IMPL_BEGIN _Pragma("GCC visibility push(default)")
#define UPL_IMPL_END _Pragma("GCC visibility pop")
#endif

/* A helper of the inline functions. Its type, operation and order arguments are constants at most
 * call sites, so inlining leaves only the instructions that the call needs.
 *
 * A check needs them inline to find the program's line, and under clang to have no lines of their
 * own: addr2line loses some inlined calls in its DWARF 5. */
#if defined UPLAND_CHECK && __has_attribute(nodebug)
#define UPL_IMPL_HELPER static __inline__ __attribute__((always_inline, nodebug, unused))
#elif defined UPLAND_CHECK || defined __OPTIMIZE__
#define UPL_IMPL_HELPER static __inline__ __attribute__((always_inline, unused))
#else
#define UPL_IMPL_HELPER static __inline__ __attribute__((unused))
#endif

/* A public inline function. The library also exports each one, for other languages. */
#ifndef UPL_IMPL_INLINE
#define UPL_IMPL_INLINE UPL_IMPL_HELPER
#endif

/* For a function so short that the jump through the linker's table would show. */
#if __has_attribute(noplt)
#define UPL_IMPL_BRIEF __attribute__((noplt))
#else
#define UPL_IMPL_BRIEF
#endif

#define UPL_IMPL_LIKELY(condition) __builtin_expect_with_probability(!!(condition), 1, 0.999)
#define UPL_IMPL_UNLIKELY(condition) __builtin_expect_with_probability(!!(condition), 0, 0.999)
#define UPL_IMPL_COLD __attribute__((cold))
#define UPL_IMPL_NORETURN __attribute__((noreturn))
#define UPL_IMPL_MUST_CHECK __attribute__((warn_unused_result))
#define UPL_IMPL_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define UPL_IMPL_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

#ifdef UPLAND_CHECK
#include <upland/impl/checked.h>
#define UPL_IMPL_CHECKS true
#else
#define UPL_IMPL_CHECKS false
#endif

/* Asks for a cache line in the state that a write needs. On x86-64 the builtin asks only for a copy
 * to read, unless an option says otherwise; a processor that lacks this instruction ignores it. */
UPL_IMPL_HELPER void upl_impl_prefetch_to_write(const void *address)
{
#ifdef __x86_64__
    __asm__ __volatile__("prefetchw %0" : : "m"(*(const char *)address));
#else
    __builtin_prefetch(address, 1);
#endif
}

#endif
