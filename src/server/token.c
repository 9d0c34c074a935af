#include "server/token.h"

bool secret_equal(Str given, Str secret) {
    volatile size_t difference = given.length ^ secret.length;
    for (size_t i = 0; i < secret.length; i++)
        difference |= (uint8_t)(secret.data[i] ^ (i < given.length ? given.data[i] : 0));
    return difference == 0;
}

bool bearer_matches(Str authorization, const char *token) {
    return str_take_prefix(&authorization, STR("Bearer ")) &&
           secret_equal(authorization, str_of(token));
}
