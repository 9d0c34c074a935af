// What every file needs: the status type and a few compiler hints.
#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __clang__
#define MUST_USE __attribute__((warn_unused_result))
#define INDEPENDENT_ITERATIONS _Pragma("clang loop vectorize(assume_safety)")
#else
#define MUST_USE [[nodiscard]]
#define INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#endif

// Forced only where it pays: it is what gives each caller of a driver its own specialized loop.
#ifdef NDEBUG
#define INLINE static inline __attribute__((always_inline))
#else
#define INLINE static inline
#endif
#define NOINLINE __attribute__((noinline))
#define UNUSED __attribute__((unused))
#define PRINTF(format_at, arguments_at) __attribute__((format(printf, format_at, arguments_at)))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define BIT(position) (UINT64_C(1) << (position))
// These evaluate an argument twice.
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

// The details of a failure are in the context's `error`.
typedef enum MUST_USE { OK, FAILED } Status;

#define TRY(call)                                                                                  \
    do {                                                                                           \
        if (unlikely((call) != OK))                                                                \
            return FAILED;                                                                         \
    } while (0)

// `AUTO(Buffer) page = {0};` calls Buffer_cleanup(&page) on every way out of the block.
#define AUTO(Type) __attribute__((cleanup(Type##_cleanup))) Type

typedef __int128 int128_t;
typedef unsigned __int128 uint128_t;

typedef struct Ctx Ctx;
typedef struct Arena Arena;

static inline size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

// Unaligned little-endian loads.
INLINE uint32_t load_32(const void *bytes) {
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

INLINE uint64_t load_64(const void *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

// Big-endian ones.
INLINE uint32_t load_big_32(const void *bytes) { return __builtin_bswap32(load_32(bytes)); }
INLINE uint64_t load_big_64(const void *bytes) { return __builtin_bswap64(load_64(bytes)); }

// memcpy, but defined for the null pointer that an empty string or list may hold.
INLINE void copy_bytes(void *to, const void *from, size_t size) {
    if (size > 0)
        memcpy(to, from, size);
}
