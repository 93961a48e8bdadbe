#include "base/number.h"
#include "cli/compare/diff.h"
#include "cli/toolbox/differences.h"

enum { MAX_ROWS = 40, LEADING_ROWS = 10 };
static const double NOTABLE_GROWTH = 2;

static const char *device_of(const struct side *side)
{
    return side->session->device->device;
}

static const char *name_tensor(struct arena *arena, const struct kept_tensor *kept)
{
    const struct tensor *tensor = kept->tensor;
    return kept->last_launch == tensor->launch
               ? arena_format(arena, "%zu:%zu", tensor->launch, tensor->argument)
               : arena_format(arena, "%zu-%zu:%zu", tensor->launch, kept->last_launch, tensor->argument);
}

static const struct pair *first_pair(const struct diff *diff, bool is_beyond_tolerance)
{
    EACH (pair, diff->pairing.pairs)
        if (is_beyond_tolerance ? pair->difference.beyond : pair->difference.differing)
            return pair;
    return NULL;
}

/* Before the end, and after the last tensor that both have. */
static const struct pair *first_unpaired(const struct diff *diff, const struct pair *end)
{
    const struct pair *pairs = diff->pairing.pairs.items,
                      *first = end ? end : pairs + diff->pairing.pairs.count;
    while (first > pairs && !first[-1].a)
        first--;
    return first == end || first == pairs + diff->pairing.pairs.count ? NULL : first;
}

static const char *name_launch(struct diff *diff, const struct pair *pair)
{
    struct arena *arena = &diff->tool.arena;
    const char *second = arena_format(arena, "launch %zu (%s)", pair->b->tensor->launch,
                                      tensor_kernel(&diff->sides[1].analysis, pair->b->tensor));
    if (!diff->pairing.is_by_values)
        return second;
    return !pair->a
               ? arena_format(arena, "%s of B", second)
               : arena_format(arena, "%s of B, against launch %zu (%s) of A", second, pair->a->tensor->launch,
                              tensor_kernel(&diff->sides[0].analysis, pair->a->tensor));
}

static const char *output_name(const struct diff *diff, const struct output_pair *pair)
{
    size_t side = pair->outputs[0] == NONE;
    return diff->sides[side].model->outputs.items[pair->outputs[side]].info.name;
}

static bool is_in_both(const struct output_pair *pair)
{
    return pair->outputs[0] != NONE && pair->outputs[1] != NONE;
}

static const char *mention_lone_outputs(const struct diff *diff)
{
    EACH (pair, diff->outputs)
        if (!is_in_both(pair))
            return " Outputs that only one of them has are not compared.";
    return "";
}

static const char *find_verdict(struct diff *diff)
{
    struct arena *arena = &diff->tool.arena;
    if (!diff->tool.differs)
        return arena_format(arena, "No difference%s in %zu frame%s.%s",
                            diff->tolerance > 0 ? " beyond the tolerance" : "", diff->frame_count,
                            plural(diff->frame_count), mention_lone_outputs(diff));
    const struct pair *first = first_pair(diff, true), *unpaired = first_unpaired(diff, first);
    const char *finding =
        first ? arena_format(arena, "The first launch that differs%s is %s.",
                             diff->tolerance > 0 ? " beyond the tolerance" : "", name_launch(diff, first))
              : "No launch that both have differs.";
    return arena_format(arena, "They differ in frame %zu. %s%s", diff->frame_count - 1, finding,
                        unpaired ? arena_format(arena, " From %s on, nothing in A is like what is written.",
                                                name_launch(diff, unpaired))
                                 : "");
}

static void add_row(struct diff *diff, struct grid *grid, const struct pair *pair)
{
    grid_add(grid, "%s", name_tensor(grid->arena, pair->b));
    grid_add(grid, "%s", tensor_kernel(&diff->sides[1].analysis, pair->b->tensor));
    if (diff->pairing.is_by_values)
        grid_add(grid, "%s", name_tensor(grid->arena, pair->a));
    grid_add_difference(grid, pair->type, &pair->difference);
}

/* Of a long list: its start, its end, and the tensors at which the error has grown. */
static void print_tensors(struct diff *diff)
{
    const struct pair *first = first_pair(diff, false),
                      *end = diff->pairing.pairs.items + diff->pairing.pairs.count;
    if (!first)
        return;
    struct grid grid =
        grid_start(&diff->tool.arena, diff->pairing.is_by_values ? "in B,kernel,in A," DIFFERENCE_HEADINGS
                                                                 : "tensor,kernel," DIFFERENCE_HEADINGS);
    size_t hidden = 0;
    double highest = 0;
    const struct pair *named = first_pair(diff, true);
    for (const struct pair *pair = first; pair < end; pair++) {
        bool has_grown = pair->difference.relative > NOTABLE_GROWTH * highest;
        bool is_shown = diff->shows_all || end - first <= MAX_ROWS || pair - first < LEADING_ROWS ||
                        has_grown || pair == named || pair + 1 == end;
        highest = has_grown ? pair->difference.relative : highest;
        hidden += pair->a && !is_shown;
        if (pair->a && is_shown)
            add_row(diff, &grid, pair);
    }
    grid_print(&grid, diff->tool.out);
    if (hidden)
        print_line(diff->tool.out, "Left out: %zu tensors where the error has not doubled. --all lists them.",
                   hidden);
    fputc('\n', diff->tool.out);
}

static size_t count_unpaired(const struct diff *diff)
{
    size_t count = 0;
    EACH (pair, diff->pairing.pairs)
        count += !pair->a;
    return count;
}

static void print_tables(struct diff *diff)
{
    FILE *out = diff->tool.out;
    for (size_t i = 0; i < SIDES; i++)
        print_line(out, "%c: %s on %s", i ? 'B' : 'A', diff->sides[i].path, device_of(&diff->sides[i]));
    print_line(out, "Frame %zu of %s", diff->frame_count - 1, diff->input);
    if (diff->pairing.is_by_values)
        print_line(out,
                   "Their launches are unlike, so tensors are paired by their values: %zu of the %zu in B.",
                   diff->pairing.pairs.count - count_unpaired(diff), diff->pairing.pairs.count);
    fputc('\n', out);
    print_tensors(diff);
    struct grid grid = grid_start(&diff->tool.arena, "output," DIFFERENCE_HEADINGS);
    EACH (pair, diff->outputs)
        if (is_in_both(pair)) {
            grid_add(&grid, "%s", output_name(diff, pair));
            grid_add_difference(&grid, pair->type, &pair->difference);
        }
    grid_print(&grid, out);
    EACH (pair, diff->outputs)
        if (!is_in_both(pair))
            print_line(out, "Only %c has %s.", "AB"[pair->outputs[0] == NONE], output_name(diff, pair));
    fputc('\n', out);
    print_line(out, "%s", find_verdict(diff));
}

static void put_tensor(struct json_writer *writer, cJSON *json, const struct side *side,
                       const struct kept_tensor *kept)
{
    PUT_SIZE(json, "launch", kept->tensor->launch);
    if (kept->last_launch != kept->tensor->launch)
        PUT_SIZE(json, "last_launch", kept->last_launch);
    PUT_SIZE(json, "argument", kept->tensor->argument);
    PUT_TEXT(json, "kernel", tensor_kernel(&side->analysis, kept->tensor));
}

static void put_pair(struct json_writer *writer, cJSON *json, const struct diff *diff,
                     const struct pair *pair)
{
    put_tensor(writer, json, &diff->sides[1], pair->b);
    if (!pair->a)
        return;
    put_tensor(writer, PUT_OBJECT(json, "in_a"), &diff->sides[0], pair->a);
    put_difference(writer, json, pair->type, &pair->difference);
}

static thneed_status print_json(struct diff *diff)
{
    struct json_writer *writer = &(struct json_writer){0};
    cJSON *root = cJSON_CreateObject();
    PUT_FLAG(root, "differs", diff->tool.differs);
    PUT_TEXT(root, "verdict", find_verdict(diff));
    PUT_SIZE(root, "frame", diff->frame_count - 1);
    PUT_FLAG(root, "paired_by_values", diff->pairing.is_by_values);
    cJSON *devices = PUT_ARRAY(root, "devices");
    for (size_t i = 0; i < SIDES; i++)
        PUT_TEXT(devices, NULL, device_of(&diff->sides[i]));
    const struct pair *first = first_pair(diff, true);
    if (first && diff->tool.differs)
        put_pair(writer, PUT_OBJECT(root, "first_launch"), diff, first);
    else
        PUT(root, "first_launch", cJSON_CreateNull());
    cJSON *tensors = PUT_ARRAY(root, "tensors"), *outputs = PUT_ARRAY(root, "outputs");
    EACH (pair, diff->pairing.pairs)
        put_pair(writer, PUT_OBJECT(tensors, NULL), diff, pair);
    EACH (pair, diff->outputs) {
        cJSON *json = PUT_OBJECT(outputs, NULL);
        PUT_TEXT(json, "output", output_name(diff, pair));
        if (is_in_both(pair))
            put_difference(writer, json, pair->type, &pair->difference);
        else
            PUT_TEXT(json, "only_in", pair->outputs[0] == NONE ? "B" : "A");
    }
    return tool_print_json(&diff->tool, writer, root);
}

thneed_status print_diff(struct diff *diff)
{
    const struct pair *first = first_pair(diff, true);
    if (first && diff->tool.differs)
        warn_of_unused_tolerance(name_tensor(&diff->tool.arena, first->b), first->type, &first->difference,
                                 diff->tolerance);
    EACH (pair, diff->outputs)
        warn_of_unused_tolerance(output_name(diff, pair), pair->type, &pair->difference, diff->tolerance);
    if (diff->tool.as_json)
        return print_json(diff);
    print_tables(diff);
    return THNEED_OK;
}
