// A plug-in with every kind of registration, for tests/python/test_plugins.py.
#include <firesteel.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static const firesteel_host *host;

static int64_t *integers(const firesteel_column *column) { return host->values(column); }

static bool is(const char *text, const char *other) { return strcmp(text, other) == 0; }

// ---- Scalar functions

static int repeat_word(firesteel_scope *scope, const firesteel_batch *in,
                       firesteel_column *result) {
    const int32_t *counts = host->values(in->columns[1]);
    for (size_t row = 0; row < in->rows; row++) {
        const uint64_t *validity = host->validity(result);
        if (validity && !(validity[row / 64] >> row % 64 & 1))
            continue;
        if (counts[row] < 0)
            return host->fail(scope, "The count %d is negative.", counts[row]);
        size_t size;
        const char *word = host->bytes(in->columns[0], row, &size);
        firesteel_extent added;
        if (host->set_elements(scope, result, row, (size_t)counts[row], &added))
            return 1;
        for (uint32_t i = added.start; i < added.end; i++)
            if (host->set_bytes(scope, host->child(result, 0), i, word, size))
                return 1;
    }
    return 0;
}

static int fill_with(firesteel_scope *scope, firesteel_column *result, const char *text) {
    for (size_t row = 0; row < host->length(result); row++)
        if (host->set_bytes(scope, result, row, text, strlen(text)))
            return 1;
    return 0;
}

static int greeting(firesteel_scope *scope, const firesteel_batch *in, firesteel_column *result) {
    (void)in;
    return fill_with(scope, result, host->setting(scope, "test.greeting"));
}

static int type_of(firesteel_scope *scope, const firesteel_batch *in, firesteel_column *result) {
    return fill_with(scope, result, host->column_type(scope, in->columns[0]));
}

static void *new_counter(void) { return calloc(1, sizeof(atomic_llong)); }
static const firesteel_state_type counter = {sizeof counter, new_counter, free};

static int tally(firesteel_scope *scope, const firesteel_batch *in, firesteel_column *result) {
    atomic_llong *count = host->session_state(scope, &counter);
    for (size_t row = 0; count && row < in->rows; row++)
        integers(result)[row] = *count += integers(in->columns[0])[row];
    return !count;
}

// ---- An aggregate whose state grows, and a window function

typedef struct {
    char *bytes;
    size_t size;
} Glued;

static int glue_bytes(firesteel_scope *scope, void *state, const void *bytes, size_t size) {
    Glued *glued = state;
    char *longer = size > 0 ? host->allocate(scope, glued->size + size) : NULL;
    if (!longer)
        return size > 0;
    if (glued->size > 0)
        memcpy(longer, glued->bytes, glued->size);
    memcpy(longer + glued->size, bytes, size);
    *glued = (Glued){longer, glued->size + size};
    return 0;
}

static int glue_update(firesteel_scope *scope, const firesteel_batch *in, void *const *states) {
    for (size_t row = 0, size; row < in->rows; row++) {
        const char *bytes = host->bytes(in->columns[0], row, &size);
        if (glue_bytes(scope, states[row], bytes, size))
            return 1;
    }
    return 0;
}

static int glue_merge(firesteel_scope *scope, void *into, const void *from) {
    return glue_bytes(scope, into, ((const Glued *)from)->bytes, ((const Glued *)from)->size);
}

static int glue_finish(firesteel_scope *scope, const void *state, firesteel_column *result,
                       size_t row) {
    const Glued *glued = state;
    return host->set_bytes(scope, result, row, glued->bytes, glued->size);
}

static int glue_save(firesteel_scope *scope, const void *state) {
    return host->write(scope, ((const Glued *)state)->bytes, ((const Glued *)state)->size);
}

// The value of the row that is as far from the partition's end as this one is from its start.
static int mirrored(firesteel_scope *scope, const firesteel_batch *in,
                    const firesteel_window *window, firesteel_column *result) {
    (void)scope;
    for (uint32_t i = 0; i < host->length(result); i++) {
        firesteel_extent partition = window->partitions[i];
        uint32_t position = partition.end - 1 - (window->first + i - partition.start);
        integers(result)[i] = integers(in->columns[0])[window->rows[position]];
    }
    return 0;
}

#define FUNCTION(...)                                                                              \
    { sizeof(firesteel_function), __VA_ARGS__ }

static const firesteel_function functions[] = {
    FUNCTION("repeat_word", "(word string, count int = 2) -> array<string>", "The word, often.",
             .scalar = repeat_word),
    FUNCTION("greeting", "() -> test.text", .scalar = greeting),
    FUNCTION("soundex", "(str string) -> string", .scalar = greeting),
    FUNCTION("type_of", "(value any) -> string", .scalar = type_of,
             .flags = FIRESTEEL_HANDLES_NULLS | FIRESTEEL_NEVER_NULL),
    FUNCTION("tally", "(more bigint) -> bigint", .scalar = tally,
             .flags = FIRESTEEL_NONDETERMINISTIC),
    FUNCTION("glue", "(word test.text) -> test.text", .flags = FIRESTEEL_ORDER_SENSITIVE,
             .state_size = sizeof(Glued), .update = glue_update, .merge = glue_merge,
             .finish = glue_finish, .save = glue_save, .load = glue_bytes),
    FUNCTION("mirrored", "(value bigint) -> bigint", .window = mirrored),
};

// ---- A source of the numbers n below some count, with their squares. It takes each kind of offer.

typedef struct {
    const firesteel_scan *scan;
    int64_t next, end, step;
} Reader;

static int open_squares(firesteel_scope *scope, const firesteel_table_request *request,
                        firesteel_table_info *info) {
    int64_t *count = info->table = host->allocate(scope, sizeof *count);
    if (!count)
        return 1;
    *count = -1;
    if (request->arguments.width == 1 &&
        is(host->column_type(scope, request->arguments.columns[0]), "int"))
        *count = *(int32_t *)host->values(request->arguments.columns[0]);
    for (const firesteel_option *option = request->options; option->key; option++)
        if (is(option->key, "count"))
            *count = strtoll(option->value, NULL, 10);
    info->schema = "n BIGINT NOT NULL, square BIGINT NOT NULL";
    info->rows = (double)*count;
    return *count < 0 ? host->fail(scope, "It needs a count.") : 0;
}

// n < limit
static bool read_bound(firesteel_scope *scope, const firesteel_scan *scan,
                       const firesteel_term *test, int64_t *limit) {
    const firesteel_term *const *operands = host->term_inputs(test).items;
    if (!is(host->term_function(scope, test), "<") ||
        host->term_position(operands[0], scan->node) != 0 || !host->term_constant(operands[1]))
        return false;
    *limit = *integers(host->term_constant(operands[1]));
    return true;
}

static int offer_sample(firesteel_scope *scope, const void *table, const firesteel_scan *scan) {
    (void)scope, (void)table;
    return scan->sample_lower == 0 ? FIRESTEEL_EXACT : FIRESTEEL_REFUSED;
}

static int offer_filter(firesteel_scope *scope, const void *table, const firesteel_scan *scan) {
    (void)table;
    const firesteel_term *test = scan->filters.items[scan->filters.count - 1];
    return read_bound(scope, scan, test, &(int64_t){0}) ? FIRESTEEL_EXACT
           : is(host->term_function(scope, test), ">")  ? FIRESTEEL_HINT
                                                        : FIRESTEEL_REFUSED;
}

// Each partition counts its own rows.
static int offer_count(firesteel_scope *scope, const void *table, const firesteel_scan *scan) {
    (void)table;
    bool is_count = scan->keys.count == 0 && scan->aggregates.count == 1 &&
                    is(host->term_function(scope, scan->aggregates.items[0]), "count");
    return is_count ? FIRESTEEL_HINT : FIRESTEEL_REFUSED;
}

static int offer_limit(firesteel_scope *scope, const void *table, const firesteel_scan *scan) {
    (void)scope, (void)table;
    if (scan->has_aggregates || scan->order.count > 1)
        return FIRESTEEL_REFUSED;
    return scan->order.count == 0 ||
                   host->term_position(host->term_inputs(scan->order.items[0]).items[0],
                                       scan->node) == 0
               ? FIRESTEEL_EXACT
               : FIRESTEEL_REFUSED;
}

static int count_partitions(firesteel_scope *scope, const void *table, const firesteel_scan *scan,
                            size_t *count) {
    (void)scope, (void)table;
    *count = scan->limit >= 0 ? 1 : 2;
    return 0;
}

static int begin_squares(firesteel_scope *scope, const void *table, const firesteel_scan *scan,
                         size_t partition, void **out) {
    int64_t end = *(const int64_t *)table, bound;
    if (scan->has_sample) // the first rows serve as one
        end = (int64_t)((double)end * scan->sample_upper);
    for (size_t i = 0; i < scan->filters.count; i++)
        if (read_bound(scope, scan, scan->filters.items[i], &bound) && bound < end)
            end = bound < 0 ? 0 : bound;
    int64_t taken = scan->limit < end ? scan->limit : end;
    Reader *reader = *out = malloc(sizeof *reader);
    if (scan->limit < 0)
        *reader = (Reader){scan, partition ? end / 2 : 0, partition ? end : end / 2, 1};
    else if (scan->order.count > 0 && host->term_order(scan->order.items[0]) & FIRESTEEL_DESCENDING)
        *reader = (Reader){scan, end - 1, end - 1 - taken, -1};
    else
        *reader = (Reader){scan, 0, taken, 1};
    return host->defer(scope, free, reader);
}

static int next_squares(firesteel_scope *scope, void *state, firesteel_batch *out) {
    (void)scope;
    Reader *reader = state;
    size_t row = 0;
    for (; row < out->rows && reader->next != reader->end; row++) {
        int64_t n = reader->next, values[] = {n, n * n, reader->end - n};
        for (size_t i = 0; i < out->width; i++)
            integers(out->columns[i])[row] = values[reader->scan->columns[i]];
        reader->next = reader->scan->has_aggregates ? reader->end : n + reader->step;
    }
    out->rows = row;
    return 0;
}

static const firesteel_source squares = {sizeof squares,   "squares",     NULL,        open_squares,
                                         offer_sample,     offer_filter,  offer_count, offer_limit,
                                         count_partitions, begin_squares, next_squares};

// ---- Nodes and rules

static int write_nothing(firesteel_scope *scope, const void *state) {
    (void)scope, (void)state;
    return 0;
}

static int read_nothing(firesteel_scope *scope, const void *bytes, size_t size, void **state) {
    (void)scope, (void)bytes, (void)size, (void)state;
    return 0;
}

// Adds the rows that pass to the session's tally.
static int meter_rows(firesteel_scope *scope, const void *shared, firesteel_step *step) {
    (void)shared;
    atomic_llong *count = host->session_state(scope, &counter);
    if (count)
        *count += (int64_t)step->input.rows;
    step->output = step->input;
    return !count;
}

static int keep_input(firesteel_scope *scope, const void *state, const firesteel_batch *held,
                      const void **shared) {
    (void)scope, (void)state;
    *shared = held;
    return 0;
}

// Gives one row, whose one column is the number of rows that were held.
static int give_count(firesteel_scope *scope, const void *held, firesteel_step *step) {
    firesteel_column *count = step->output.columns[0] = host->column_new(scope, "bigint", 1);
    if (count)
        *integers(count) = (int64_t)((const firesteel_batch *)held)->rows;
    step->output.rows = 1;
    return !count;
}

static const firesteel_node_kind node_kinds[] = {
    {sizeof *node_kinds, "Meter", .encode = write_nothing, .decode = read_nothing,
     .push = meter_rows},
    {sizeof *node_kinds, "CountWhole", .encode = write_nothing, .decode = read_nothing,
     .holds_all_inputs = 1, .open = keep_input, .push = give_count},
};

static bool is_asked_for(firesteel_scope *scope) {
    const char *rules = host->setting(scope, "test.rules");
    return rules && strstr(rules, host->data(scope));
}

// Hides the rows of a scan whose first column is not above 2.
static int hide_rows(firesteel_scope *scope, firesteel_node *node, firesteel_node **replacement) {
    if (!is_asked_for(scope) || !is(host->node_kind(node), "scan"))
        return 0;
    firesteel_column *two = host->column_new(scope, "bigint", 1);
    *integers(two) = 2;
    const firesteel_term *operands[] = {host->node_columns(scope, node).items[0],
                                        host->term_literal(scope, two)};
    const firesteel_term *test = host->term_call(scope, ">", (firesteel_terms){2, operands});
    *replacement = host->node_filter(scope, node, (firesteel_terms){1, &test});
    return !*replacement;
}

// Takes any aggregate of one column for count(*).
static int count_whole(firesteel_scope *scope, firesteel_node *node, firesteel_node **replacement) {
    if (!is_asked_for(scope) || !is(host->node_kind(node), "aggregate"))
        return 0;
    const firesteel_term *count = host->term_declare(scope, "rows", "bigint");
    firesteel_node *inputs[] = {host->node_input(node, 0), NULL};
    *replacement =
        host->node_extension(scope, "CountWhole", NULL, inputs, (firesteel_terms){1, &count});
    return !*replacement;
}

static int meter_scans(firesteel_scope *scope, firesteel_operator *op,
                       firesteel_operator **replacement) {
    if (!is_asked_for(scope) || !is(host->operator_kind(op), "Scan"))
        return 0;
    *replacement =
        host->operator_extension(scope, "Meter", NULL, (firesteel_operator *[]){op, NULL}, op);
    return !*replacement;
}

static const firesteel_rule rules[] = {
    {sizeof *rules, "hide_rows", FIRESTEEL_ANALYZER, .data = "hide", .on_node = hide_rows},
    {sizeof *rules, "count_whole", FIRESTEEL_LOGICAL, .before = "simplify", .data = "count",
     .on_node = count_whole},
    {sizeof *rules, "meter_scans", FIRESTEEL_PHYSICAL, .after = "add_exchanges", .data = "meter",
     .on_operator = meter_scans},
};

// ---- Messages. That of a relation or an expression is one of Spark Connect's, and a command's is
// SQL.

static int first_two(firesteel_scope *scope, firesteel_builder *builder, const void *bytes,
                     size_t size, firesteel_frame **out) {
    (void)scope;
    *out = host->frame_limit(host->connect_relation(builder, bytes, size), 2);
    return 0;
}

static int doubled(firesteel_scope *scope, firesteel_builder *builder, const void *bytes,
                   size_t size, firesteel_expr **out) {
    (void)scope;
    firesteel_expr *value = host->connect_expression(builder, bytes, size);
    *out = host->expr_call(builder, "*", FIRESTEEL_EXPRS(value, host->expr_int(builder, 2)));
    return 0;
}

static int run_sql(firesteel_scope *scope, firesteel_builder *builder, const void *bytes,
                   size_t size, firesteel_frame **out) {
    if (size == 0)
        return host->fail(scope, "The message is empty.");
    char *sql = host->allocate(scope, size + 1);
    if (sql)
        *out = host->frame_sql(builder, memcpy(sql, bytes, size), NULL);
    return !sql;
}

// ---- Loading

static int check_greeting(firesteel_scope *scope, const char *value) {
    return strlen(value) > 10 ? host->fail(scope, "A greeting has at most 10 bytes.") : 0;
}

static int load(const firesteel_host *table, firesteel_scope *scope) {
    firesteel_type text = {sizeof text, "test.text", "string", "v1"};
    firesteel_setting setting = {sizeof setting, "test.greeting", "hello", check_greeting};
    firesteel_message_handler handler = {sizeof handler, "test.Message", NULL,
                                         first_two,      doubled,        run_sql};
    host = table;
    int failed = host->register_type(scope, &text) || host->register_setting(scope, &setting) ||
                 host->register_message_handler(scope, &handler) ||
                 host->register_source(scope, &squares) ||
                 host->register_table_function(scope, &squares);
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        failed = failed || host->register_function(scope, &functions[i]);
    for (size_t i = 0; i < sizeof node_kinds / sizeof *node_kinds; i++)
        failed = failed || host->register_node_kind(scope, &node_kinds[i]);
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++)
        failed = failed || host->register_rule(scope, &rules[i]);
    return failed;
}

FIRESTEEL_PLUGIN("everything", load)
