#include "optimise/analyse/library.h"

#include "base/numbers.h"
#include "syntax/symbol.h"

#include <fnmatch.h>
#include <string.h>

static const char builtin[] = "__builtin_";

const char *library_callee(const node *call)
{
    const node *callee = node_bare(call->left);
    if (callee->kind != NODE_NAME)
        return "";
    const symbol *function = callee->symbol;
    const char *called = callee->at->name->text;
    if (!function)
        return strncmp(called, builtin, strlen(builtin)) == 0 ? called : "";
    bool is_systems = (!function->place || function->place->file->is_system) &&
                      (!function->definition || function->definition->first->file->is_system);
    return is_systems && function->type->kind == TYPE_FUNCTION ? called : "";
}

library_role library_role_of(const node *call)
{
    /* For fnmatch. */
    static const char *const patterns[] = {
        [LIBRARY_FIRST_ARGUMENT] = "expect?(_with_probability)",
        /* Arithmetic may set errno, which is no invariant if its address is unknown. */
        [LIBRARY_NOTHING] = "@(unreachable|prefetch|constant_p|__errno_location)",
        [LIBRARY_THREAD_OF] = "upc_threadof",
        [LIBRARY_ARITHMETIC] =
            "@(?(l|ll|imax)abs|@(clz|ctz|clrsb|ffs|popcount|parity)?(l|ll)|bswap@(16|32|64)|"
            "?(c)@(sqrt|exp|log|pow|?(a)@(sin|cos|tan)?(h))?(f|l)|@(fabs|cbrt|exp2|exp10|expm1|"
            "log2|"
            "log10|log1p|logb|ilogb|hypot|atan2|erf|erfc|tgamma|floor|ceil|trunc|?(l|ll)@(round|"
            "rint)|"
            "nearbyint|fmod|remainder|fmin|fmax|fdim|fma|copysign|nextafter|ldexp|scalbn|creal|"
            "cimag|"
            "conj|cabs|carg|huge_val|inf|signbit)?(f|l)|is@(nan|inf|inf_sign|finite|normal|less*|"
            "greater*|unordered)|fpclassify|complex|to@(lower|upper)|upc_@(phaseof|addrfield))",
        [LIBRARY_MEMORY] =
            "@(mem@(cpy|move|set|cmp|chr)|ato@(i|l|ll|f)|"
            "str@(?(n)@(len|cmp|cpy|cat|casecmp)|?(r)chr|str|?(c)spn)|va_@(start|end|copy)|"
            "@(frexp|modf|sincos|nan)?(f|l)|*_overflow|rand_r|[enj]rand48)",
        [LIBRARY_STATEFUL] = "@(rand|random|[dlm]rand48|srand?(om|48)|strerror|malloc|calloc|"
                             "realloc|aligned_alloc|free|time|clock|gettimeofday|"
                             "clock_gettime|upc_ticks_@(now|to_ns))",
        [LIBRARY_OUTPUT] = "@(?(v)?(f|s|sn)printf|?(f)puts|putchar|?(f)putc|fwrite|fflush|perror)",
        [LIBRARY_INPUT] = "?(f|s)scanf",
        [LIBRARY_FATAL] = "@(abort|trap|__assert_fail|__assert_perror_fail|upc_global_exit)"};
    const char *called = library_callee(call);
    if (strncmp(called, builtin, strlen(builtin)) == 0)
        called += strlen(builtin);
    for (library_role role = LIBRARY_UNKNOWN + 1; *called && role < COUNT_OF(patterns); role++) {
        if (fnmatch(patterns[role], called, FNM_EXTMATCH) == 0)
            return role;
    }
    return LIBRARY_UNKNOWN;
}
