// Finds a cheap join order: by dynamic programming for a few relations, and greedily for more.
//
// The cost counts run-time filters. A build side's keys thin out the scans of the probe side before
// anything else is decoded, so the cost of a tree depends on the joins above it. Each candidate is
// therefore costed whole, from its top, with the fraction of each key class that is still kept.
#include "optimizer/cost/cost.h"
#include "optimizer/cost/join_graph.h"

// The exhaustive search takes three times as long for each further relation. It may take a small
// part of the time that reading the relations would.
enum { ALWAYS_SEARCHED_EXHAUSTIVELY = 8, MOST_SEARCHED_EXHAUSTIVELY = 14, COST_PER_SPLIT = 500 };
enum { CROSS_PRODUCT_SCORE = 1000 }; // worse than that of any join with a condition

// The executor drops a filter that keeps more than this.
static const double weakest_useful_filter = 0.75;

// ---- Rows

// What is left of a member's values once the other joins in the set have thinned its relation out:
// a calendar that is filtered through a join has few dates, as one that is filtered directly does.
static ColumnEstimate thinned_member(const JoinGraph *graph, const KeyClass *class,
                                     const KeyMember *member, RelationSet set) {
    ColumnEstimate estimate = member->estimate;
    bool exceeds_a_domain = false;
    FOR_EACH (other, class->members)
        exceeds_a_domain |= estimate.distinct > 2 * other->estimate.domain;
    if (!exceeds_a_domain) // then match_divisor would not notice
        return estimate;
    double rows = graph->relations.items[member->relation].rows, kept = rows;
    FOR_EACH (other_class, graph->classes) {
        const KeyMember *own = NULL;
        FOR_EACH (other, other_class->members)
            own = other->relation == member->relation && other_class != class ? other : own;
        double fraction = 1;
        FOR_EACH (other, other_class->members)
            if (own && other != own && set & BIT(other->relation)) {
                double matched =
                    other->estimate.distinct / match_divisor(own->estimate, other->estimate);
                fraction = MIN(fraction, matched);
            }
        kept *= fraction;
    }
    estimate.distinct = distinct_after_thinning(estimate.distinct, rows, kept);
    return estimate;
}

static double class_divisor(const JoinGraph *graph, const KeyClass *class, RelationSet set) {
    if (__builtin_popcountll(class->relations & set) < 2)
        return 1;
    double divisor = 1;
    ColumnEstimate joined = {0};
    FOR_EACH (member, class->members) {
        if (!(set & BIT(member->relation)))
            continue;
        ColumnEstimate keys = thinned_member(graph, class, member, set);
        if (joined.domain == 0) {
            joined = keys;
            continue;
        }
        double one = match_divisor(joined, keys);
        divisor *= one;
        joined.distinct = MAX(joined.distinct * keys.distinct / one, 1);
        joined.domain = MIN(joined.domain, keys.domain);
    }
    return divisor;
}

// Two relations that share several keys are not joined on independent ones: together the keys
// mostly identify a row of the smaller. This undoes the excess, for the best such partner.
static double compound_key_excess(const JoinGraph *graph, size_t relation, RelationSet partners) {
    double excess = 1;
    for (; partners != 0; partners &= partners - 1) {
        RelationSet pair = BIT(relation) | BIT(first_relation(partners));
        double divisor = 1, widest = 1;
        FOR_EACH (class, graph->classes)
            if (set_contains(class->relations, pair)) {
                double one = class_divisor(graph, class, pair);
                divisor *= one;
                widest = MAX(widest, one);
            }
        if (divisor == widest)
            continue;
        double own = estimate_unfiltered_rows(graph->relations.items[relation].plan);
        double other =
            estimate_unfiltered_rows(graph->relations.items[first_relation(partners)].plan);
        excess = MAX(excess, divisor / MAX(widest, MIN(own, other)));
    }
    return excess;
}

static double count_rows(const JoinGraph *graph, RelationSet set) {
    RelationSet inner = set & ~graph->attached;
    double magnitude = 0; // a logarithm, since the product of many tables overflows
    for (RelationSet rest = set; rest != 0; rest &= rest - 1) {
        size_t index = first_relation(rest);
        const Relation *relation = &graph->relations.items[index];
        magnitude +=
            log(relation->attachment
                    ? relation->growth
                    : relation->rows * compound_key_excess(graph, index, inner & (BIT(index) - 1)));
    }
    FOR_EACH (class, graph->classes)
        magnitude -= log(class_divisor(graph, class, inner));
    FOR_EACH (predicate, graph->predicates)
        if (set_contains(set, predicate->relations))
            magnitude += log(MAX(predicate->selectivity, 1e-12));
    return exp(MIN(MAX(magnitude, 0), 100));
}

// ---- Cost

// For each key class, the fraction of its values that the joins above let through.
typedef struct {
    double fractions[MOST_KEY_CLASSES];
    uint64_t classes; // those whose fraction is set
} Kept;

static double kept_fraction(const Kept *kept, uint64_t classes) {
    double fraction = 1;
    for (classes &= kept->classes; classes != 0; classes &= classes - 1)
        fraction *= kept->fractions[__builtin_ctzll(classes)];
    return fraction;
}

static const Relation *attached_relation(const JoinGraph *graph, const JoinTree *tree) {
    return !tree->left && tree->relations & graph->attached
               ? &graph->relations.items[first_relation(tree->relations)]
               : NULL;
}

// What a side has of a class: its members are equal there, so the fewest values of any.
static ColumnEstimate side_keys(const JoinGraph *graph, const KeyClass *class, const JoinTree *side,
                                double rows) {
    ColumnEstimate keys = {.distinct = INFINITY, .domain = INFINITY};
    RelationSet set = side->left ? side->relations & ~graph->attached : side->relations;
    FOR_EACH (member, class->members)
        if (set & BIT(member->relation)) {
            double left = distinct_after_thinning(
                member->estimate.distinct, graph->relations.items[member->relation].rows, rows);
            keys.distinct = MIN(keys.distinct, left);
            keys.domain = MIN(keys.domain, member->estimate.domain);
        }
    return keys;
}

static void add_filters(const JoinGraph *graph, const JoinTree *build, const JoinTree *probe,
                        const Kept *above, Kept *kept) {
    for (uint64_t classes = probe->filtered_classes; classes != 0; classes &= classes - 1) {
        size_t index = (size_t)__builtin_ctzll(classes);
        const KeyClass *class = &graph->classes.items[index];
        if (!(class->relations & build->relations))
            continue;
        double rows = build->rows * kept_fraction(above, build->filtered_classes & ~BIT(index));
        ColumnEstimate keys = side_keys(graph, class, build, rows);
        double fraction =
            keys.distinct / match_divisor(keys, side_keys(graph, class, probe, INFINITY));
        if (fraction < weakest_useful_filter) {
            kept->fractions[index] = fraction * kept_fraction(above, BIT(index));
            kept->classes |= BIT(index);
        }
    }
}

static double cost_of_tree(const JoinGraph *graph, const JoinTree *tree, const Kept *above) {
    if (!(tree->filtered_classes & above->classes) && tree->cost > 0)
        return tree->cost;
    double fraction = kept_fraction(above, tree->filtered_classes);
    if (!tree->left)
        return tree->cost * fraction;
    const JoinTree *build = tree->build_left ? tree->left : tree->right;
    const JoinTree *probe = tree->build_left ? tree->right : tree->left;
    const Relation *attached = attached_relation(graph, tree->right);
    Kept kept = *above;
    if (!attached || tree->build_left || attached->attachment->join.kind == JOIN_SEMI)
        add_filters(graph, build, probe, above, &kept);
    double built = build->rows * kept_fraction(above, build->filtered_classes);
    double probing = probe->rows * kept_fraction(&kept, probe->filtered_classes);
    return cost_of_tree(graph, build, above) + cost_of_tree(graph, probe, &kept) +
           cost_of_building(built, build->width) +
           (tree->has_keys ? cost_of_probing(probing, built) : probing * MAX(built, 1)) +
           cost_of_emitting(tree->rows * fraction, tree->width);
}

// ---- Search

typedef enum { LINK_NONE, LINK_CROSS, LINK_CONDITION, LINK_KEYS } Link;

static Link link_between(const JoinGraph *graph, const JoinTree *left, const JoinTree *right) {
    const Relation *attached = attached_relation(graph, right);
    if (attached_relation(graph, left) ||
        (attached && !set_contains(left->relations, attached->needs)))
        return LINK_NONE;
    if (attached)
        return attached->has_keys ? LINK_KEYS : LINK_CONDITION;
    FOR_EACH (class, graph->classes) {
        RelationSet inner = class->relations & ~graph->attached;
        if (inner & left->relations && inner & right->relations)
            return LINK_KEYS;
    }
    Link link = LINK_CROSS;
    FOR_EACH (predicate, graph->predicates)
        if (set_contains(left->relations | right->relations, predicate->relations) &&
            predicate->relations & left->relations && predicate->relations & right->relations)
            link = MAX(link, predicate->is_key ? LINK_KEYS : LINK_CONDITION);
    return link;
}

// Replaces `best`, which has the same relations or none, if joining these two is cheaper. Small
// savings do not count, so that small joins keep the order in which they were written.
static void consider(const JoinGraph *graph, const JoinTree *left, const JoinTree *right, Link link,
                     JoinTree *best) {
    const Relation *attached = attached_relation(graph, right);
    bool keeps_right = !attached || join_outputs_right(attached->attachment->join.kind);
    JoinTree tree = {left->relations | right->relations,
                     left,
                     right,
                     .has_keys = link == LINK_KEYS,
                     .filtered_classes =
                         left->filtered_classes | (attached ? 0 : right->filtered_classes),
                     .width = left->width + (keeps_right ? right->width : 0)};
    tree.rows = best->relations ? best->rows : count_rows(graph, tree.relations);
    for (int side = 0; side < 2; side++) {
        tree.build_left = side == 1;
        if (tree.build_left && attached && attached->attachment->join.null_aware)
            break;
        tree.cost = 0;
        tree.cost = cost_of_tree(graph, &tree, &(Kept){0});
        if (!best->relations || tree.cost + NEGLIGIBLE_COST < best->cost)
            *best = tree;
    }
}

// Either may be the one that must go on the right; otherwise the earlier one goes on the left.
static Link orient(const JoinGraph *graph, const JoinTree **a, const JoinTree **b) {
    bool swaps = attached_relation(graph, *a) ||
                 (!attached_relation(graph, *b) &&
                  first_relation((*b)->relations) < first_relation((*a)->relations));
    if (swaps) {
        const JoinTree *first = *b;
        *b = *a;
        *a = first;
    }
    return link_between(graph, *a, *b);
}

static JoinTree leaf_of(const JoinGraph *graph, size_t index) {
    const Relation *relation = &graph->relations.items[index];
    return (JoinTree){BIT(index), .filtered_classes = relation->filtered_classes,
                      .rows = relation->rows, .width = relation->width,
                      .cost = MAX(relation->cost, 1)};
}

// The best tree for every connected set, from the smallest up. NULL if the whole is not connected.
static const JoinTree *search_exhaustively(const JoinGraph *graph) {
    RelationSet all = BIT(graph->relations.count) - 1;
    JoinTree *best = NEW_ARRAY(graph->ctx->arena, JoinTree, all + 1);
    for (RelationSet set = 1; set <= all; set++) {
        if ((set & (set - 1)) == 0)
            best[set] = leaf_of(graph, first_relation(set));
        // Each split once; the first is the last relation against the rest, as a query is written.
        RelationSet rest = set & ~BIT(63 - __builtin_clzll(set));
        for (RelationSet part = rest; part != 0; part = (part - 1) & rest) {
            const JoinTree *left = &best[part], *right = &best[set & ~part];
            Link link =
                left->relations && right->relations ? orient(graph, &left, &right) : LINK_NONE;
            if (link > LINK_CROSS)
                consider(graph, left, right, link, &best[set]);
        }
    }
    return best[all].relations ? &best[all] : NULL;
}

// Joins the pair that gives the fewest rows for what it takes in, until one tree is left.
static Status search_greedily(const JoinGraph *graph, const JoinTree **out) {
    Arena *arena = graph->ctx->arena;
    size_t count = graph->relations.count;
    const JoinTree **trees = RAW_ARRAY(arena, const JoinTree *, count);
    for (size_t i = 0; i < count; i++) {
        JoinTree leaf = leaf_of(graph, i);
        trees[i] = arena_copy(arena, &leaf, sizeof leaf);
    }
    for (; count > 1; count--) {
        TRY(check_limits(graph->ctx));
        JoinTree best = {0};
        size_t first = 0, second = 0;
        double lowest = INFINITY;
        for (size_t j = 1; j < count; j++)
            for (size_t i = 0; i < j; i++) {
                const JoinTree *left = trees[i], *right = trees[j];
                Link link = orient(graph, &left, &right);
                if (link == LINK_NONE || (link == LINK_CROSS && lowest < CROSS_PRODUCT_SCORE))
                    continue;
                JoinTree joined = {0};
                consider(graph, left, right, link, &joined);
                double score =
                    log(joined.rows / MAX(left->rows, right->rows)) + log(joined.rows) / 100;
                score += link == LINK_CROSS ? 2 * CROSS_PRODUCT_SCORE : 0;
                if (score < lowest) {
                    lowest = score;
                    best = joined;
                    first = i;
                    second = j;
                }
            }
        trees[first] = arena_copy(arena, &best, sizeof best);
        memmove(trees + second, trees + second + 1, (count - second - 1) * sizeof *trees);
    }
    *out = trees[0];
    return OK;
}

Status join_search(const JoinGraph *graph, const JoinTree **out) {
    size_t count = graph->relations.count;
    double reading = 0;
    FOR_EACH (relation, graph->relations)
        reading += relation->cost;
    bool is_affordable =
        count <= ALWAYS_SEARCHED_EXHAUSTIVELY ||
        (count <= MOST_SEARCHED_EXHAUSTIVELY && pow(3, (double)count) * COST_PER_SPLIT < reading);
    *out = is_affordable ? search_exhaustively(graph) : NULL;
    return *out ? OK : search_greedily(graph, out);
}
