#include "base/uuid.h"

#include "base/thread.h"

#include <sys/random.h>

static const char uuid_pattern[] = "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx";

const char *uuid_new(Arena *arena) {
    uint8_t random[sizeof uuid_pattern] = {0};
    if (getrandom(random, sizeof random, 0) < 0) // ids need only differ, not be secret
        memcpy(random, &(int64_t){clock_nanoseconds()}, sizeof(int64_t));
    char *uuid = name_copy(arena, uuid_pattern);
    for (size_t i = 0; uuid[i]; i++)
        if (uuid[i] == 'x')
            uuid[i] = "0123456789abcdef"[random[i] % 16];
    return uuid;
}

Str uuid_print(Arena *arena, const char bytes[UUID_SIZE]) {
    char *uuid = name_copy(arena, uuid_pattern);
    for (size_t i = 0, digit = 0; uuid[i]; i++) {
        if (uuid[i] == '-')
            continue;
        uuid[i] = "0123456789abcdef"[(uint8_t)bytes[digit / 2] >> (digit % 2 ? 0 : 4) & 15];
        digit++;
    }
    return (Str){uuid, sizeof uuid_pattern - 1};
}

bool uuid_is_valid(const char *text) {
    size_t i = 0;
    for (; uuid_pattern[i] && text[i]; i++)
        if (!strchr(uuid_pattern[i] == '-' ? "-" : "0123456789abcdefABCDEF", text[i]))
            return false;
    return !uuid_pattern[i] && !text[i];
}
