/* The access core, for generated code. A program may include the C API too, and with it the core
 * under its usual names, so this copy gets reserved ones. */
#ifndef UPC_PRELUDE_CORE_H
#define UPC_PRELUDE_CORE_H

#include "inline.h"

#include "../compiler_support/interface.h"

extern unsigned __upc_fence_word __asm__("upl_impl_fence_word")
    __attribute__((visibility("default")));

#define UPL_IMPL_FREESTANDING
#define UPL_IMPL_HELPER INLINE
#define UPL_IMPL_WIDE_MOVES __upc_has_vectors /* __upc_find_wide asks about the processor */
#define UPL_IMPL_SANITIZES_THREADS __upc_sanitizes_threads
#define UPL_IMPL_FENCE_WORD __upc_fence_word

#define UPL_IMPL_SIGNED __upc_core_signed
#define UPL_IMPL_UNSIGNED __upc_core_unsigned
#define UPL_IMPL_FLOATING __upc_core_floating
#define UPL_IMPL_POINTER __upc_core_pointer
#define upl_impl_apply __upc_core_apply
#define upl_impl_apply_double __upc_core_apply_double
#define upl_impl_apply_float __upc_core_apply_float
#define upl_impl_bits __upc_core_bits
#define upl_impl_cas_wide __upc_core_cas_wide
#define upl_impl_equal __upc_core_equal
#define upl_impl_execute __upc_core_execute
#define upl_impl_execute_number __upc_core_execute_number
#define upl_impl_fence __upc_core_fence
#define upl_impl_fence_before __upc_core_fence_before
#define upl_impl_fence_unless_x86 __upc_core_fence_unless_x86
#define upl_impl_is_mapped __upc_core_is_mapped
#define upl_impl_key_mismatch __upc_core_key_mismatch
#define upl_impl_kind __upc_core_kind
#define upl_impl_less __upc_core_less
#define upl_impl_native __upc_core_native
#define upl_impl_native_16 __upc_core_native_16
#define upl_impl_native_32 __upc_core_native_32
#define upl_impl_native_64 __upc_core_native_64
#define upl_impl_native_8 __upc_core_native_8
#define upl_impl_native_ops __upc_core_native_ops
#define upl_impl_on_number __upc_core_on_number
#define upl_impl_on_pointer __upc_core_on_pointer
#define upl_impl_translate __upc_core_translate
#define upl_impl_try_load_wide __upc_core_try_load_wide
#define upl_impl_try_store_wide __upc_core_try_store_wide
#define upl_impl_value __upc_core_value
#define upl_impl_value_of __upc_core_value_of
#define upl_impl_wide_word __upc_core_wide_word
#define upl_impl_window_of __upc_core_window_of

#include <upland/impl/core.h>

/* Relaxed moves between a variable and an aligned word. A volatile access is the same instruction
 * as the builtin, which gcc would optimise as a call that may touch any memory. ThreadSanitizer
 * knows only the builtin. */
#define MOVE(value, builtin, assignment)                                                           \
    do {                                                                                           \
        typedef __typeof__(value) __attribute__((may_alias)) word_type;                            \
        if (__upc_sanitizes_threads)                                                               \
            builtin;                                                                               \
        else                                                                                       \
            assignment;                                                                            \
    } while (0)
#define LOAD(value, word)                                                                          \
    MOVE(value, __atomic_load((const word_type *)(word), &(value), __ATOMIC_RELAXED),              \
         (value) = *(const volatile word_type *)(word))
#define STORE(word, value)                                                                         \
    MOVE(value, __atomic_store((word_type *)(word), &(value), __ATOMIC_RELAXED),                   \
         *(volatile word_type *)(word) = (value))

#endif
