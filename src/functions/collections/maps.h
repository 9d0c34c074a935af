// What every function that makes a map shares.
#pragma once

#include "functions/collections/lists.h"

// Sets the result to maps of `key` and `value`, and reads the settings that result_finish_maps
// needs.
Status bind_map_result(Binding *binding, const Type *key, const Type *value, bool value_nullable);
// call->result is packed. Refuses NULL keys, and deals with repeated ones as the session says.
Status result_finish_maps(Call *call);
