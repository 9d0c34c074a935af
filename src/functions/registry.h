// The function registry. It is a stack of layers: standard, Spark, plug-ins, then the session's.
// A later layer overrides an earlier one's entry of the same name and parameter types.
#pragma once

#include "functions/function.h"

typedef LIST(const Function *) FunctionList;

typedef enum { LAYER_STANDARD, LAYER_SPARK } BuiltInLayer;

typedef struct {
    const Function *table;
    BuiltInLayer layer;
    const char *heading;
} Family;

extern const Family function_families[]; // ends with one that has no table

// The standard and Spark layers, from the tables listed in families.def.
const Registry *registry_builtin(Arena *arena);
Registry *registry_new_layer(Arena *arena, const Registry *below);
// `table` ends with an entry that has no names.
void registry_add(Registry *layer, const Function *table);

// The overloads of a name, in any letter case; none if it is unknown.
FunctionList registry_find(const Registry *registry, const char *name);
NameList registry_names(Arena *arena, const Registry *registry); // sorted; not the INTERNAL ones
