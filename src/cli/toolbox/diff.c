#include "tools/compare/diff.h"
#include "cli/toolbox/tool.h"

enum { MAX_ROWS = 40, LEADING_ROWS = 10 };
static const double NOTABLE_GROWTH = 2;

static struct diff diff;
static word_list devices;
static bool shows_all;

static const char *device_of(const struct side *side)
{
    return side->session->device->device;
}

static const char *name_tensor(const struct kept_tensor *kept)
{
    const struct tensor *tensor = kept->tensor;
    return kept->last_launch == tensor->launch
               ? TEXT("%zu:%zu", tensor->launch, tensor->argument)
               : TEXT("%zu-%zu:%zu", tensor->launch, kept->last_launch, tensor->argument);
}

static const struct pair *first_pair(bool is_beyond_tolerance)
{
    EACH (pair, diff.pairing.pairs)
        if (is_beyond_tolerance ? pair->difference.beyond : pair->difference.differing)
            return pair;
    return NULL;
}

/* Before the end, and after the last tensor that both have. */
static const struct pair *first_unpaired(const struct pair *end)
{
    const struct pair *pairs = diff.pairing.pairs.items,
                      *first = end ? end : pairs + diff.pairing.pairs.count;
    while (first > pairs && !first[-1].a)
        first--;
    return first == end || first == pairs + diff.pairing.pairs.count ? NULL : first;
}

static const char *name_launch(const struct pair *pair)
{
    const char *second = TEXT("launch %zu (%s)", pair->b->tensor->launch,
                              tensor_kernel(&diff.sides[1].analysis, pair->b->tensor));
    if (!diff.pairing.is_by_values)
        return second;
    return !pair->a ? TEXT("%s of B", second)
                    : TEXT("%s of B, against launch %zu (%s) of A", second, pair->a->tensor->launch,
                           tensor_kernel(&diff.sides[0].analysis, pair->a->tensor));
}

static const char *output_name(const struct output_pair *pair)
{
    size_t side = pair->outputs[0] == NONE;
    return diff.sides[side].model->outputs.items[pair->outputs[side]].info.name;
}

static bool is_in_both(const struct output_pair *pair)
{
    return pair->outputs[0] != NONE && pair->outputs[1] != NONE;
}

static const char *mention_lone_outputs(void)
{
    EACH (pair, diff.outputs)
        if (!is_in_both(pair))
            return " Outputs that only one of them has are not compared.";
    return "";
}

static const char *find_verdict(void)
{
    if (!diff.differs)
        return TEXT("No difference%s in %zu frame%s.%s", diff.tolerance > 0 ? " beyond the tolerance" : "",
                    diff.frame_count, plural(diff.frame_count), mention_lone_outputs());
    const struct pair *first = first_pair(true), *unpaired = first_unpaired(first);
    const char *finding = first ? TEXT("The first launch that differs%s is %s.",
                                       diff.tolerance > 0 ? " beyond the tolerance" : "", name_launch(first))
                                : "No launch that both have differs.";
    return TEXT("They differ in frame %zu. %s%s", diff.frame_count - 1, finding,
                unpaired ? TEXT(" From %s on, nothing in A is like what is written.", name_launch(unpaired))
                         : "");
}

static void add_row(struct grid *grid, const struct pair *pair)
{
    CELLS(grid, name_tensor(pair->b), tensor_kernel(&diff.sides[1].analysis, pair->b->tensor));
    if (diff.pairing.is_by_values)
        CELLS(grid, name_tensor(pair->a));
    grid_add_difference(grid, pair->type, &pair->difference);
}

/* Of a long list: its start, its end, and the tensors at which the error has grown. */
static void print_tensors(void)
{
    const struct pair *first = first_pair(false), *end = diff.pairing.pairs.items + diff.pairing.pairs.count;
    if (!first)
        return;
    struct grid grid = grid_start(diff.pairing.is_by_values ? "in B,kernel,in A," DIFFERENCE_HEADINGS
                                                            : "tensor,kernel," DIFFERENCE_HEADINGS);
    size_t hidden = 0;
    double highest = 0;
    const struct pair *named = first_pair(true);
    for (const struct pair *pair = first; pair < end; pair++) {
        bool has_grown = pair->difference.relative > NOTABLE_GROWTH * highest;
        bool is_shown = shows_all || end - first <= MAX_ROWS || pair - first < LEADING_ROWS || has_grown ||
                        pair == named || pair + 1 == end;
        highest = has_grown ? pair->difference.relative : highest;
        hidden += pair->a && !is_shown;
        if (pair->a && is_shown)
            add_row(&grid, pair);
    }
    grid_print(&grid);
    if (hidden)
        print_line("Left out: %zu tensors where the error has not doubled. --all lists them.", hidden);
    print_blank_line();
}

static size_t count_unpaired(void)
{
    size_t count = 0;
    EACH (pair, diff.pairing.pairs)
        count += !pair->a;
    return count;
}

static void print_tables(void)
{
    for (size_t i = 0; i < SIDES; i++)
        print_line("%c: %s on %s", i ? 'B' : 'A', diff.sides[i].path, device_of(&diff.sides[i]));
    print_line("Frame %zu of %s", diff.frame_count - 1, input_frames_describe(&diff.inputs));
    if (diff.pairing.is_by_values)
        print_line("Their launches are unlike, so tensors are paired by their values: %zu of the %zu in B.",
                   diff.pairing.pairs.count - count_unpaired(), diff.pairing.pairs.count);
    print_blank_line();
    print_tensors();
    struct grid grid = grid_start("output," DIFFERENCE_HEADINGS);
    EACH (pair, diff.outputs)
        if (is_in_both(pair)) {
            CELLS(&grid, output_name(pair));
            grid_add_difference(&grid, pair->type, &pair->difference);
        }
    grid_print(&grid);
    EACH (pair, diff.outputs)
        if (!is_in_both(pair))
            print_line("Only %c has %s.", "AB"[pair->outputs[0] == NONE], output_name(pair));
    print_blank_line();
    print_line("%s", find_verdict());
}

static void put_tensor(cJSON *json, const struct side *side, const struct kept_tensor *kept)
{
    PUT_SIZE(json, "launch", kept->tensor->launch);
    if (kept->last_launch != kept->tensor->launch)
        PUT_SIZE(json, "last_launch", kept->last_launch);
    PUT_SIZE(json, "argument", kept->tensor->argument);
    PUT_TEXT(json, "kernel", tensor_kernel(&side->analysis, kept->tensor));
}

static void put_pair(cJSON *json, const struct pair *pair)
{
    put_tensor(json, &diff.sides[1], pair->b);
    if (!pair->a)
        return;
    put_tensor(PUT_OBJECT(json, "in_a"), &diff.sides[0], pair->a);
    put_difference(json, pair->type, &pair->difference);
}

static void put_findings(void)
{
    cJSON *root = json_results();
    PUT_FLAG(root, "differs", diff.differs);
    PUT_TEXT(root, "verdict", find_verdict());
    PUT_SIZE(root, "frame", diff.frame_count - 1);
    PUT_FLAG(root, "paired_by_values", diff.pairing.is_by_values);
    cJSON *names = PUT_ARRAY(root, "devices");
    for (size_t i = 0; i < SIDES; i++)
        PUT_TEXT(names, NULL, device_of(&diff.sides[i]));
    const struct pair *first = first_pair(true);
    if (first && diff.differs)
        put_pair(PUT_OBJECT(root, "first_launch"), first);
    else
        PUT(root, "first_launch", cJSON_CreateNull());
    cJSON *tensors = PUT_ARRAY(root, "tensors"), *outputs = PUT_ARRAY(root, "outputs");
    EACH (pair, diff.pairing.pairs)
        put_pair(PUT_OBJECT(tensors, NULL), pair);
    EACH (pair, diff.outputs) {
        cJSON *json = PUT_OBJECT(outputs, NULL);
        PUT_TEXT(json, "output", output_name(pair));
        if (is_in_both(pair))
            put_difference(json, pair->type, &pair->difference);
        else
            PUT_TEXT(json, "only_in", pair->outputs[0] == NONE ? "B" : "A");
    }
}

static void print_findings(void)
{
    const struct pair *first = first_pair(true);
    if (first && diff.differs)
        warn_of_unused_tolerance(name_tensor(first->b), first->type, &first->difference, diff.tolerance);
    EACH (pair, diff.outputs)
        warn_of_unused_tolerance(output_name(pair), pair->type, &pair->difference, diff.tolerance);
    (tool.as_json ? put_findings : print_tables)();
}

static thneed_status compare(void)
{
    if (devices.count > SIDES || (tool.operands.count < SIDES && devices.count < SIDES))
        fail_usage("expected two models, or one model and two devices");
    for (size_t i = 0; i < SIDES; i++) {
        diff.sides[i].path = tool.operands.items[min_size(i, tool.operands.count - 1)];
        diff.sides[i].device = devices.count ? devices.items[min_size(i, devices.count - 1)] : NULL;
    }
    thneed_status status = diff_run(&tool.arena, operands_after(SIDES), &diff);
    if (status == THNEED_OK)
        print_findings();
    tool.exit_status = diff.differs;
    diff_close(&diff);
    return status;
}

const struct subcommand diff_command = {
    "diff",
    "find where two models, or two devices, begin to differ",
    compare,
    RUNS_KERNELS,
    {"A B [INPUT] [NAME=FILE]... [options]\n"
     "       thneed diff MODEL --device FIRST --device SECOND [options]",
     "Runs two models, or one on two devices, on the same input. It names the first launch that differs, "
     "and\n"
     "shows how the error grows from there. The exit status is 1 if they differ.\n" INPUTS_HELP "\n"
     "For one model on two devices with an INPUT, give it as both A and B.",
     FLAGS({"-d, --device DEVICE", "a device's number, or a part of a name; twice, for one on each side",
            .texts = &devices},
           {TOLERANCE_OPTION, .number = &diff.tolerance},
           {"--all", "list every tensor from the first difference on, however many there are",
            .is_set = &shows_all},
           {JSON_FLAG("the findings")}),
     "model.thneed optimized.thneed input.bin", "two models, or one model and two devices", 1,
     .max_operands = NONE}};
