// The formats of a schema that comes through Arrow's C interface. Each line of the input is a
// field: a digit that counts its children, or 9 for a dictionary, and then its format.
#include "../fuzz.h"

#include "vector/arrow/c_data.h"

static void release(struct ArrowSchema *schema) { schema->release = NULL; }

static struct ArrowSchema *take_field(Arena *arena, char **rest, int depth) {
    const char *line = strsep(rest, "\n");
    if (!line || !ascii_is_digit(*line) || depth > 20)
        return NULL;
    int count = *line == '9' ? 0 : *line - '0';
    struct ArrowSchema *field =
        NEW(arena, struct ArrowSchema, line + 1, .n_children = count,
            .children = NEW_ARRAY(arena, struct ArrowSchema *, count), .release = release);
    for (int i = 0; i < count; i++)
        field->children[i] = take_field(arena, rest, depth + 1);
    if (*line == '9')
        field->dictionary = take_field(arena, rest, depth + 1);
    return field;
}

FUZZ_TARGET(arrow_schema) {
    Ctx *ctx = query_context(query);
    ArrowColumn root;
    struct ArrowSchema exported;
    char *rest = str_copy(ctx->arena, input);
    if (fuzz_succeeded(ctx, arrow_import_schema(ctx, take_field(ctx->arena, &rest, 0), &root)) &&
        fuzz_succeeded(ctx, arrow_export_schema(ctx, root.field.type, "UTC", &exported)))
        exported.release(&exported);
}
