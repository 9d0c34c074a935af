// A join of the points that lie within a radius of each other, and the rule that chooses it.
//
// The right side's points are hashed by their cell, in a grid whose cells are as wide as the
// radius. So each left point needs to look at only nine cells. Both inputs have their point last,
// and the node gives their other columns.
#include "spatial.h"

#include <stdio.h>
#include <string.h>

// ---- The operator

typedef struct {
    int32_t x, y;
} Cell;

typedef struct {
    Point point;
    Cell cell;
    uint32_t row;
} Entry;

typedef struct {
    double radius, cell_size;
    const firesteel_batch *right;
    uint32_t mask;
    uint32_t *starts; // of each bucket's entries
    Entry *entries;
} Grid;

// Far-off points share the outermost cells. That is slow, but loses no pair.
static int32_t cell_along(const Grid *grid, double coordinate) {
    return (int32_t)fmax(-1e9, fmin(1e9, floor(coordinate / grid->cell_size)));
}

// False for a point that is near no other.
static bool locate(const Grid *grid, const Points *points, size_t row, Entry *out) {
    if (!point_at(points, row, &out->point) || !isfinite(out->point.x) || !isfinite(out->point.y))
        return false;
    out->cell = (Cell){cell_along(grid, out->point.x), cell_along(grid, out->point.y)};
    out->row = (uint32_t)row;
    return true;
}

static uint32_t bucket_of(const Grid *grid, Cell cell) {
    uint64_t key = (uint64_t)(uint32_t)cell.x << 32 | (uint32_t)cell.y;
    return (uint32_t)((key ^ key >> 29) * 0x9e3779b97f4a7c15 >> 32) & grid->mask;
}

static int build_grid(firesteel_scope *scope, const void *radius, const firesteel_batch *right,
                      const void **shared) {
    Grid *grid = host->allocate(scope, sizeof *grid);
    if (!grid)
        return 1;
    *grid = (Grid){.radius = *(const double *)radius, .right = right};
    grid->cell_size = fmax(grid->radius * 1.001, 1e-6); // a little wider, for rounding
    while (grid->mask < right->rows)
        grid->mask = 2 * grid->mask + 1;
    grid->starts = host->allocate(scope, ((size_t)grid->mask + 2) * sizeof *grid->starts);
    grid->entries = host->allocate(scope, right->rows * sizeof *grid->entries);
    if (!grid->starts || !grid->entries)
        return 1;

    // A counting sort: each bucket's end, and then its entries from there downward.
    Points points = points_of(right->columns[right->width - 1]);
    Entry entry;
    for (size_t row = 0; row < right->rows; row++)
        if (locate(grid, &points, row, &entry))
            grid->starts[bucket_of(grid, entry.cell)]++;
    for (size_t bucket = 0; bucket <= grid->mask; bucket++)
        grid->starts[bucket + 1] += grid->starts[bucket];
    for (size_t row = right->rows; row-- > 0;)
        if (locate(grid, &points, row, &entry))
            grid->entries[--grid->starts[bucket_of(grid, entry.cell)]] = entry;
    *shared = grid;
    return 0;
}

// How far the search of one batch has come, and the pairs that it has not handed over yet.
typedef struct {
    size_t row;
    int neighbour;
    uint32_t skipped; // entries of that cell's bucket
    size_t count;
    uint32_t *lefts, *rights;
} Search;

// False if it stopped for lack of room.
static bool search_around(const Grid *grid, const Entry *left, Search *search, size_t room) {
    for (; search->neighbour < 9; search->neighbour++, search->skipped = 0) {
        Cell cell = {left->cell.x + search->neighbour % 3 - 1,
                     left->cell.y + search->neighbour / 3 - 1};
        const uint32_t *bucket = &grid->starts[bucket_of(grid, cell)];
        for (; bucket[0] + search->skipped < bucket[1]; search->skipped++) {
            const Entry *right = &grid->entries[bucket[0] + search->skipped];
            if (right->cell.x != cell.x || right->cell.y != cell.y ||
                distance_between(left->point, right->point) > grid->radius)
                continue;
            if (search->count == room)
                return false;
            search->lefts[search->count] = left->row;
            search->rights[search->count++] = right->row;
        }
    }
    search->neighbour = 0;
    return true;
}

static Search *search_new(firesteel_scope *scope, size_t room) {
    Search *search = host->allocate(scope, sizeof *search + 2 * room * sizeof(uint32_t));
    if (search) {
        search->lefts = (uint32_t *)(search + 1);
        search->rights = search->lefts + room;
    }
    return search;
}

static int probe_grid(firesteel_scope *scope, const void *shared, firesteel_step *step) {
    const Grid *grid = shared;
    const firesteel_batch *left = &step->input, *right = grid->right;
    Search *search = step->resume ? step->resume : search_new(scope, step->most_rows);
    if (!search)
        return 1;
    Points points = points_of(left->columns[left->width - 1]);
    Entry entry;
    for (search->count = 0; search->row < left->rows; search->row++)
        if (locate(grid, &points, search->row, &entry) &&
            !search_around(grid, &entry, search, step->most_rows))
            break;
    step->resume = search->row < left->rows ? search : NULL;
    step->output.rows = search->count;
    firesteel_column **next = step->output.columns;
    for (size_t i = 0; i + 1 < left->width; i++)
        *next++ = host->take(scope, left->columns[i], search->lefts, search->count);
    for (size_t i = 0; i + 1 < right->width; i++)
        *next++ = host->take(scope, right->columns[i], search->rights, search->count);
    return 0;
}

// ---- The node, whose state is the radius

static int describe(firesteel_scope *scope, const void *radius) {
    char text[40];
    int length = snprintf(text, sizeof text, "within %g", *(const double *)radius);
    return host->write(scope, text, (size_t)length);
}

static int encode(firesteel_scope *scope, const void *radius) {
    return host->write(scope, radius, sizeof(double));
}

static int decode(firesteel_scope *scope, const void *bytes, size_t size, void **radius) {
    if (size != sizeof(double))
        return host->fail(scope, "A radius has %zu bytes.", size);
    *radius = host->allocate(scope, size);
    return !*radius || !memcpy(*radius, bytes, size);
}

// ---- The rule

typedef struct {
    const firesteel_term *points[2];
    double radius;
} Nearness;

static bool is_call(firesteel_scope *scope, const firesteel_term *term, const char *name) {
    return strcmp(host->term_function(scope, term), name) == 0;
}

// st_dwithin(a, b, r), or st_distance(a, b) compared with r, where r is a constant.
static bool read_nearness(firesteel_scope *scope, const firesteel_term *test, Nearness *out) {
    const firesteel_term *const *operands = host->term_inputs(test).items, *call, *limit;
    if (is_call(scope, test, "st_dwithin"))
        call = test, limit = operands[2];
    else if (is_call(scope, test, "<=") || is_call(scope, test, "<"))
        call = operands[0], limit = operands[1];
    else if (is_call(scope, test, ">=") || is_call(scope, test, ">"))
        call = operands[1], limit = operands[0];
    else
        return false;
    const firesteel_column *radius = host->term_constant(limit);
    if (!radius || (call != test && !is_call(scope, call, "st_distance")))
        return false;
    const uint64_t *validity = host->validity(radius);
    operands = host->term_inputs(call).items;
    *out = (Nearness){{operands[0], operands[1]}, *(const double *)host->values(radius)};
    return (!validity || *validity & 1) && isfinite(out->radius);
}

// Puts the left side's point first. False unless each side has one.
static bool assign_sides(const firesteel_node *join, Nearness *near) {
    for (int turn = 0; turn < 2; turn++) {
        if (host->term_follows_from(near->points[0], host->node_input(join, 0)) &&
            host->term_follows_from(near->points[1], host->node_input(join, 1)))
            return true;
        *near = (Nearness){{near->points[1], near->points[0]}, near->radius};
    }
    return false;
}

static firesteel_node *with_point(firesteel_scope *scope, firesteel_node *input,
                                  const firesteel_term *point) {
    firesteel_terms columns = host->node_columns(scope, input);
    const firesteel_term **values = host->allocate(scope, (columns.count + 1) * sizeof *values);
    if (!values)
        return NULL;
    for (size_t i = 0; i < columns.count; i++)
        values[i] = columns.items[i];
    values[columns.count] = point;
    return host->node_project(scope, input, (firesteel_terms){columns.count + 1, values});
}

// The whole condition stays above the new node, which only has to lose no pair.
static int choose_grid_join(firesteel_scope *scope, firesteel_node *join,
                            firesteel_node **replacement) {
    if (strcmp(host->node_kind(join), "inner join") != 0)
        return 0;
    firesteel_terms conjuncts = host->node_terms(join);
    Nearness near;
    size_t i = 0;
    while (i < conjuncts.count &&
           !(read_nearness(scope, conjuncts.items[i], &near) && assign_sides(join, &near)))
        i++;
    if (i == conjuncts.count)
        return 0;
    void *radius;
    firesteel_node *inputs[] = {with_point(scope, host->node_input(join, 0), near.points[0]),
                                with_point(scope, host->node_input(join, 1), near.points[1]), NULL};
    if (!inputs[0] || !inputs[1] || decode(scope, &near.radius, sizeof near.radius, &radius))
        return 1;
    firesteel_node *pairs =
        host->node_extension(scope, "GridJoin", radius, inputs, host->node_columns(scope, join));
    *replacement = host->node_filter(scope, pairs, conjuncts);
    return !*replacement;
}

int register_grid_join(firesteel_scope *scope) {
    static const firesteel_node_kind kind = {.size = sizeof kind,
                                             .name = "GridJoin",
                                             .describe = describe,
                                             .encode = encode,
                                             .decode = decode,
                                             .open = build_grid,
                                             .push = probe_grid};
    // By then the joins are in order, and their inputs have only the columns that are needed.
    static const firesteel_rule rule = {.size = sizeof rule,
                                        .name = "spatial_grid_join",
                                        .phase = FIRESTEEL_LOGICAL,
                                        .after = "prune_columns",
                                        .on_node = choose_grid_join};
    return host->register_node_kind(scope, &kind) || host->register_rule(scope, &rule);
}
