// Picks AVX2 code at run time. FIRESTEEL_PORTABLE=1 in the environment forces the portable path.
#pragma once

#include "base/core.h"

#ifdef __x86_64__
#define HAVE_AVX2 1 // guards code that uses <immintrin.h>
#define AVX2 __attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt")))
#else
#define HAVE_AVX2 0
#define AVX2
#endif

extern bool cpu_has_avx2;

// The cores that this process may use.
size_t cpu_count(void);

// Defines `static Result name parameters` from the INLINE function name##_body, which is compiled
// once for each instruction set:
//     MULTIVERSION(size_t, count_set, (const uint8_t *flags, size_t count), (flags, count))
#define MULTIVERSION(Result, name, parameters, arguments)                                          \
    AVX2 static Result name##_avx2 parameters { return name##_body arguments; }                    \
    static Result name parameters {                                                                \
        return cpu_has_avx2 ? name##_avx2 arguments : name##_body arguments;                       \
    }
