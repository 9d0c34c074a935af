#include "optimizer/cost/cost.h"

double row_width(ColumnList columns) {
    double width = 0;
    FOR_EACH (column, columns)
        width += column->type->layout >= LAYOUT_STRING ? 4 : 1;
    return width;
}

// How much slower a hash table gets as it outgrows the caches: from 1 to 4.
static double cache_penalty(double table_rows) {
    double doublings = log2(MAX(table_rows, 1) / 16384);
    return 1 + MIN(MAX(doublings, 0), 9) / 3;
}

double cost_of_building(double rows, double width) {
    return rows * (4 * cache_penalty(rows) + 3 * width);
}

double cost_of_probing(double rows, double table_rows) {
    return rows * 2 * cache_penalty(table_rows);
}

double cost_of_emitting(double rows, double width) { return rows * (1 + width / 2); }

double cost_of_grouping(double rows, double groups, double key_width) {
    return rows * (2 + key_width) * cache_penalty(groups) + groups * 3 * (2 + key_width);
}

double cost_of_plan(const Plan *plan) {
    double rows = plan->estimated_rows, cost = 0;
    if (plan->inputs.count == 0 ||
        (plan->kind == PLAN_FILTER && plan_input(plan)->kind == PLAN_SCAN))
        return rows * 2 * row_width(plan->output); // only the rows that pass are decoded
    FOR_EACH (input, plan->inputs)
        cost += cost_of_plan(*input);
    double input_rows = plan_input(plan)->estimated_rows;
    if (plan->kind == PLAN_AGGREGATE)
        return cost +
               cost_of_grouping(input_rows, rows,
                                row_width((ColumnList){plan->output.items, plan->key_count}));
    if (plan->kind != PLAN_JOIN)
        return cost + input_rows;
    const Plan *build = plan->inputs.items[!plan->join.build_left];
    const Plan *probe = plan->inputs.items[plan->join.build_left];
    return cost + cost_of_building(build->estimated_rows, row_width(build->output)) +
           cost_of_probing(probe->estimated_rows, build->estimated_rows);
}
