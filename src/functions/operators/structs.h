#pragma once

#include "functions/function.h"

// Users cannot call it by name: see bind_get_field.
extern const Function get_field_function;
