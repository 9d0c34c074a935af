// The physical plan as EXPLAIN shows it.
#include "plan/print.h"

#include "exec/operator.h"

#include <inttypes.h>

static void print_properties(Text *out, const Operator *self) {
    static const char *const partitionings[] = {"", "single", "hashed", "ranged", "round-robin"};
    Properties properties = self->properties;
    if (self->estimated_rows > 0)
        text_printf(out, " ~%.0f rows", self->estimated_rows);
    if (properties.partitioning > PARTITIONS_SINGLE)
        text_printf(out, ", %zu %s partitions", properties.partition_count,
                    partitionings[properties.partitioning]);
    text_add(out, properties.ordering.count > 0 ? ", sorted" : "");
    text_add(out, properties.serial ? ", serial" : "");
    text_add(out, properties.unbounded ? ", unbounded" : "");
    text_add(out, properties.emits_at_end ? ", emits at end" : "");
}

void operator_describe(Ctx *ctx, Text *out, const Operator *self) {
    if (self->kind->describe) {
        self->kind->describe(ctx, out, self);
    } else if (self->exprs.count > 0) {
        text_push(out, '[');
        expr_print_list(ctx, out, self->exprs);
        text_push(out, ']');
    }
}

static void print_line(Ctx *ctx, Text *out, const Operator *self, bool metrics) {
    text_add(out, self->kind->name);
    text_repeat(out, ' ', self->kind->describe || self->exprs.count > 0);
    operator_describe(ctx, out, self);
    print_properties(out, self);
    if (metrics)
        text_printf(out, " (rows=%" PRIu64 " time=%.3fms bytes=%" PRIu64,
                    (uint64_t)self->metrics.rows, (double)self->metrics.nanoseconds / 1e6,
                    (uint64_t)self->metrics.bytes);
    if (metrics && self->metrics.spilled > 0)
        text_printf(out, " spilled=%" PRIu64, (uint64_t)self->metrics.spilled);
    text_add(out, metrics ? ")\n" : "\n");
}

static Status print_tree(Ctx *ctx, Text *out, const Operator *self, Text *margin, bool metrics) {
    TRY(check_limits(ctx));
    print_line(ctx, out, self, metrics);
    for (size_t i = 0; i < self->inputs.count; i++) {
        bool is_last = i + 1 == self->inputs.count;
        text_append(out, text_str(margin));
        text_add(out, is_last ? "+- " : ":- ");
        text_add(margin, is_last ? "   " : ":  ");
        TRY(print_tree(ctx, out, self->inputs.items[i], margin, metrics));
        margin->length -= 3;
    }
    return OK;
}

Status operator_print(Ctx *ctx, Text *out, const Operator *root, bool metrics) {
    Text margin = {ctx->arena};
    return print_tree(ctx, out, root, &margin, metrics);
}
