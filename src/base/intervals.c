/* A treap: a search tree by start, which stays shallow because it is also a heap of hashes. */
#include "base/intervals.h"

struct interval_node {
    struct interval interval;
    size_t reach; /* the highest end in its subtree */
    uint64_t priority;
    struct interval_node *left, *right;
};

static bool comes_before(struct interval a, struct interval b)
{
    return a.span.start != b.span.start ? a.span.start < b.span.start : a.number < b.number;
}

static struct interval_node *update(struct interval_node *node)
{
    node->reach = max_size(node->interval.span.end, max_size(node->left ? node->left->reach : 0,
                                                             node->right ? node->right->reach : 0));
    return node;
}

/* All of the left come before all of the right. */
static struct interval_node *join(struct interval_node *left, struct interval_node *right)
{
    if (!left || !right)
        return left ? left : right;
    if (left->priority > right->priority) {
        left->right = join(left->right, right);
        return update(left);
    }
    right->left = join(left, right->left);
    return update(right);
}

static void split(struct interval_node *node, struct interval at, struct interval_node **before,
                  struct interval_node **rest)
{
    if (!node) {
        *before = *rest = NULL;
    } else if (comes_before(node->interval, at)) {
        split(node->right, at, &node->right, rest);
        *before = update(node);
    } else {
        split(node->left, at, before, &node->left);
        *rest = update(node);
    }
}

void intervals_add(struct arena *arena, struct intervals *set, struct interval interval)
{
    struct interval_node *node = set->spare ? set->spare : NEW(arena, struct interval_node, 1), *before,
                         *rest;
    set->spare = node->left;
    *node = (struct interval_node){interval, interval.span.end, HASH_OBJECT(0, interval), NULL, NULL};
    split(set->root, interval, &before, &rest);
    set->root = join(join(before, node), rest);
}

static struct interval_node *without(struct intervals *set, struct interval_node *node,
                                     struct interval interval)
{
    if (!node)
        return NULL;
    if (comes_before(interval, node->interval)) {
        node->left = without(set, node->left, interval);
    } else if (comes_before(node->interval, interval)) {
        node->right = without(set, node->right, interval);
    } else {
        struct interval_node *children = join(node->left, node->right);
        node->left = set->spare;
        set->spare = node;
        return children;
    }
    return update(node);
}

void intervals_remove(struct intervals *set, struct interval interval)
{
    set->root = without(set, set->root, interval);
}

static void collect(struct arena *arena, const struct interval_node *node, struct span span,
                    interval_list *found)
{
    for (; node && node->reach > span.start;
         node = node->interval.span.start < span.end ? node->right : NULL) {
        collect(arena, node->left, span, found);
        if (spans_overlap(node->interval.span, span))
            *APPEND(arena, *found) = node->interval;
    }
}

void intervals_find(struct arena *arena, const struct intervals *set, struct span span, interval_list *found)
{
    found->count = 0;
    collect(arena, set->root, span, found);
}

/* Plus one, so that 0 is none. */
static size_t highest_under(const struct interval_node *node, struct span span)
{
    if (!node || node->reach <= span.start)
        return 0;
    size_t own = spans_overlap(node->interval.span, span) ? node->interval.number + 1 : 0;
    size_t right = node->interval.span.start < span.end ? highest_under(node->right, span) : 0;
    return max_size(own, max_size(highest_under(node->left, span), right));
}

size_t intervals_highest(const struct intervals *set, struct span span)
{
    size_t highest = highest_under(set->root, span);
    return highest ? highest - 1 : NONE;
}
