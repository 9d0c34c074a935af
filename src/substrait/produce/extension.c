// The simple extension that declares Spark's functions. Their implicit casts and result types are
// beyond what one can say, so each takes and gives `any`, and a call states its own result type.
#include "encoding/json.h"
#include "functions/registry.h"
#include "substrait/protocol.h"
#include "substrait/substrait.h"

#include "base/hash.h"

static const char implementation[] =
    "\n"
    "      - args: [{name: argument, value: any}]\n"
    "        variadic: {min: 0, parameterConsistency: INCONSISTENT}\n"
    "        options:\n"
    "          ansi: {values: ['TRUE', 'FALSE'], description: spark.sql.ansi.enabled}\n"
    "          ignore_nulls: {values: ['FALSE', 'TRUE'], description: IGNORE NULLS in a window}\n"
    "        nullability: DECLARED_OUTPUT\n"
    "        return: any?\n";

// YAML's anchors spare repeating the one implementation.
static void add_function(Text *out, Str name, const char *description, bool is_first) {
    text_add(out, "  - name: ");
    json_write_string(out, name);
    text_add(out, "\n    description: ");
    json_write_string(out, str_of(description));
    text_printf(out, "\n    impls: %s%s", is_first ? "&spark" : "*spark\n",
                is_first ? implementation : "");
}

static size_t kind_of(const Function *function) {
    return function->window ? 2 : function->aggregate ? 1 : 0;
}

static void add_functions(Text *out, size_t kind, Map *seen) {
    for (const Family *family = function_families; family->table; family++) {
        for (const Function *function = family->table; function->names; function++) {
            if (kind_of(function) != kind || function->flags & GENERATOR ||
                name_starts_with(function->names, "standard."))
                continue;
            const char *description = arena_printf(out->arena, "%s %s", function->signature,
                                                   function->doc ? function->doc : "");
            for (const char *rest = function->names; *rest; rest += strspn(rest, " ")) {
                Str name = {rest, strcspn(rest, " ")};
                void **slot = map_slot(seen, name);
                if (!*slot)
                    add_function(out, name, description, false);
                *slot = seen;
                rest += name.length;
            }
        }
    }
}

const char *substrait_spark_extension(Arena *arena) {
    static const char *const kinds[] = {"scalar", "aggregate", "window"};
    Text out = {arena};
    Map seen = {arena};
    text_add(&out, "%YAML 1.2\n---\nurn: " SPARK_URN "\n");
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        text_printf(&out, "%s_functions:\n", kinds[kind]);
        if (kind == 0) {
            add_function(&out, STR("cast"), "CAST of a value, to a type in Spark's JSON form.",
                         true);
            add_function(&out, STR("try_cast"), "TRY_CAST, with the arguments of `cast`.", false);
        }
        add_functions(&out, kind, &seen);
    }
    return text_finish(&out);
}
