// Checks what a client presents against a secret.
#pragma once

#include "base/text.h"

// Takes the same time wherever they differ.
bool secret_equal(Str given, Str secret);
// Whether the value of an authorization header is "Bearer" and the token.
bool bearer_matches(Str authorization, const char *token);
