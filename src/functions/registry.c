#include "functions/registry.h"

#include "base/hash.h"

#define FAMILY(name, layer, heading) extern const Function name##_functions[];
#include "functions/families.def"
#undef FAMILY

const Family function_families[] = {
#define FAMILY(name, layer, heading) {name##_functions, LAYER_##layer, heading},
#include "functions/families.def"
#undef FAMILY
    {0},
};

enum { MAX_NAME_LENGTH = 256 };

typedef struct {
    // This layer's own come first, then those from below that they do not override.
    FunctionList all;
    size_t own;
} Overloads;

// Signatures are not parsed until a call is bound, so that starting up only fills this map.
struct Registry {
    const Registry *below;
    Map overloads; // by name in lower case
    NameList names;
};

const Registry *registry_builtin(Arena *arena) {
    Registry *registry = NULL;
    for (BuiltInLayer layer = LAYER_STANDARD; layer <= LAYER_SPARK; layer++) {
        registry = registry_new_layer(arena, registry);
        for (const Family *family = function_families; family->table; family++)
            if (family->layer == layer)
                registry_add(registry, family->table);
    }
    return registry;
}

Registry *registry_new_layer(Arena *arena, const Registry *below) {
    return NEW(arena, Registry, .below = below, .overloads = {arena});
}

// The next character of a signature's parameter types, passing over names and spaces; 0 at the end.
static char next_type_character(const char **at, int *depth) {
    *at += strspn(*at, " ");
    char c = **at;
    *depth += (c == '(' || c == '<') - (c == ')' || (c == '>' && (*at)[-1] != '-'));
    if (c == '\0' || *depth == 0)
        return '\0';
    ++*at;
    if (*depth == 1 && (c == '(' || c == ',')) {
        *at += strspn(*at, " ");
        *at += strcspn(*at, " )");
    }
    return c;
}

static bool same_parameter_types(const Function *first, const Function *second) {
    const char *a = first->signature, *b = second->signature;
    for (int a_depth = 0, b_depth = 0;;) {
        char c = next_type_character(&a, &a_depth);
        if (c != next_type_character(&b, &b_depth))
            return false;
        if (c == '\0')
            return true;
    }
}

static void add_overload(Registry *layer, const char *name, const Function *function) {
    Arena *arena = layer->overloads.arena;
    void **slot = map_slot(&layer->overloads, str_of(name));
    if (!*slot) {
        *slot = NEW(arena, Overloads, .all = registry_find(layer->below, name));
        list_push(arena, &layer->names, name);
    }
    Overloads *overloads = *slot;
    FunctionList before = overloads->all, after = {0};
    for (size_t i = 0; i < overloads->own; i++)
        list_push(arena, &after, before.items[i]);
    list_push(arena, &after, function);
    for (size_t i = overloads->own; i < before.count; i++)
        if (!same_parameter_types(before.items[i], function))
            list_push(arena, &after, before.items[i]);
    *overloads = (Overloads){after, overloads->own + 1};
}

void registry_add(Registry *layer, const Function *table) {
    for (const Function *function = table; function->names; function++) {
        char *names = name_lower(layer->overloads.arena, function->names), *rest;
        for (char *name = strtok_r(names, " ", &rest); name; name = strtok_r(NULL, " ", &rest))
            add_overload(layer, name, function);
    }
}

FunctionList registry_find(const Registry *registry, const char *name) {
    char lower[MAX_NAME_LENGTH];
    size_t length = 0;
    for (; name[length]; length++) {
        if (length == sizeof lower)
            return (FunctionList){0};
        lower[length] = ascii_lower(name[length]);
    }
    for (; registry; registry = registry->below) {
        const Overloads *overloads = map_get(&registry->overloads, (Str){lower, length});
        if (overloads)
            return overloads->all;
    }
    return (FunctionList){0};
}

static bool is_public(FunctionList overloads) {
    FOR_EACH (function, overloads)
        if (!((*function)->flags & INTERNAL))
            return true;
    return false;
}

NameList registry_names(Arena *arena, const Registry *registry) {
    NameList names = {0};
    for (const Registry *layer = registry; layer; layer = layer->below)
        FOR_EACH (name, layer->names)
            if (registry_find(layer->below, *name).count == 0 &&
                is_public(registry_find(registry, *name)))
                list_push(arena, &names, *name);
    names_sort(names);
    return names;
}
