#include "base/cpu.h"

#include <sched.h>
#include <stdlib.h>

bool cpu_has_avx2;

#if HAVE_AVX2
__attribute__((constructor)) static void detect_cpu(void) {
    const char *portable = getenv("FIRESTEEL_PORTABLE");
    __builtin_cpu_init();
    cpu_has_avx2 = !(portable && strcmp(portable, "1") == 0) && __builtin_cpu_supports("avx2") &&
                   __builtin_cpu_supports("bmi2");
}
#endif

size_t cpu_count(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : 1;
}
