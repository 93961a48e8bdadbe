/* A position in a cache goes only as far as the cache does. The tracer tells from a kernel's code whether a
 * value would take it outside a buffer. */
#include "analysis/launches/launches.h"
#include "analysis/launches/shadow.h"
#include "base/clock.h"
#include "distill/prove/prove.h"

/* No index can be larger than that many times the bytes of a buffer, be it one of bits. */
enum { MOST_INPUTS_TRIED = 16, BITS = 8, MOST_ITEMS = 1 << 26 };
static const double LONGEST_TRACE_SECONDS = 0.25;

/* The numbers that follow one x, which is the root's own value unless that comes from an output. */
struct family {
    size_t root;
    index_list members;
    uint64_t highest; /* that was recorded */
    uint64_t end;     /* from here on x is not known to fit */
    bool has_end, is_unknown, has_sizes;
};

struct prober {
    struct arena *arena;
    struct port_plan *plan;
    const struct layout *layout;
    struct kernel_cache *kernels;
    struct tracer_bench bench;
    index_list *inputs_at; /* for each command */
    uint64_t farthest;
};

static bool is_member(const struct port_plan *plan, size_t root, size_t input)
{
    const struct formula *own = &plan->inputs[input_leader(plan, input)].formula,
                         *roots = &plan->inputs[root].formula;
    if (roots->kind == FORMULA_OF_OUTPUT)
        return own->kind == roots->kind && own->source == roots->source && own->offset == roots->offset;
    return input_leader(plan, input) == root || (own->kind == FORMULA_OF_INPUT && own->source == root);
}

static struct bytes value_at(struct arena *arena, const struct port_plan *plan, size_t input, uint64_t x)
{
    const struct formula *formula = &plan->inputs[input_leader(plan, input)].formula;
    size_t size = plan->candidates->inputs.items[input].size;
    uint8_t *value = arena_copy(arena, &x, sizeof x);
    if (formula->kind > FORMULA_COUNTER)
        formula_evaluate(formula, (struct bytes){NULL, size}, x, value);
    return (struct bytes){value, size};
}

/* The other numbers have their last values. */
static struct command command_at(struct arena *arena, const struct prober *prober,
                                 const struct family *family, size_t index, uint64_t x)
{
    struct command command = prober->layout->commands.items[index].variants.items[0];
    if (command.operation == OP_LAUNCH)
        DETACH(arena, command.launch.arguments);
    EACH (input, prober->inputs_at[index]) {
        const struct candidate *number = &prober->plan->candidates->inputs.items[*input];
        struct bytes value = is_member(prober->plan, family->root, *input)
                                 ? value_at(arena, prober->plan, *input, x)
                                 : number->values[number->recorded->sample];
        if (is_field(number))
            command_set_field(
                &command, number->field,
                max_size(number_in(value.data, value.size),
                         number->field.field == FIELD_GLOBAL || number->field.field == FIELD_EXTENT));
        else
            command.launch.arguments.items[number->argument].scalar = value;
    }
    return command;
}

/* A flag for each view that the command leaves, or NONE if that cannot be told. */
static size_t find_breaches(struct prober *prober, const struct family *family, size_t index, uint64_t x)
{
    const thneed_model *objects = &prober->layout->objects;
    struct arena scratch = {.exhausted = exit_out_of_memory};
    struct command command = command_at(&scratch, prober, family, index, x);
    size_t breaches = NONE, items = 1;
    for (size_t axis = 0; command.operation == OP_LAUNCH && axis < command.launch.dimensions; axis++)
        items = multiply_sizes(items, command.launch.global[axis]);
    const struct kernel *kernel = command.operation == OP_LAUNCH && prober->bench.queue && items <= MOST_ITEMS
                                      ? read_kernel(prober->kernels, objects, &command.launch)
                                      : NULL;
    struct effect effect = kernel ? effect_from_arguments(&scratch, objects, &command) : (struct effect){0};
    if (command.operation == OP_READ || command.operation == OP_WRITE) {
        breaches = region_validate(objects, command.operation == OP_READ ? &command.source
                                                                         : &command.target) != THNEED_OK;
    } else if (command.operation != OP_LAUNCH) {
        breaches = command_validate(objects, &command) != THNEED_OK;
    } else if (kernel &&
               run_tracer(&scratch, &prober->bench, objects, kernel, &command.launch, &effect) == THNEED_OK) {
        breaches = 0;
        ENUMERATE (view, footprint, effect.footprints)
            breaches |= (size_t)footprint->is_out_of_bounds << min_size(view, 30);
    }
    arena_free(&scratch);
    return breaches;
}

/* A buffer that the kernel leaves with the recorded values too tells nothing. */
static void lower_end(struct prober *prober, struct family *family, size_t index)
{
    size_t usual = find_breaches(prober, family, index, family->highest);
    family->is_unknown |= usual == NONE;
    if (usual == NONE)
        return;
    uint64_t low = family->highest, high = family->has_end ? family->end : prober->farthest;
    bool is_bounded = false;
    while (low + 1 < high) {
        uint64_t x = is_bounded ? low + (high - low) / 2
                                : min_size(family->has_end ? high : (family->has_sizes ? 2 : BITS) * low + 1,
                                           high - 1);
        double start = clock_seconds();
        size_t breaches = find_breaches(prober, family, index, x);
        bool fits = breaches != NONE && !(breaches & ~usual),
             is_slow = clock_seconds() - start > LONGEST_TRACE_SECONDS;
        is_bounded |= !fits;
        *(fits ? &low : &high) = x;
        /* The number drives a loop, or the work-items. */
        if (is_slow && !is_bounded && x > BITS * (family->highest + 1)) {
            is_bounded = family->has_sizes;
            high = low + 1;
        }
    }
    family->end = is_bounded ? high : family->end;
    family->has_end |= is_bounded;
}

static uint64_t recorded_x(const struct port_plan *plan, size_t root, size_t frame)
{
    const struct formula *formula = &plan->inputs[root].formula;
    struct bytes value = plan->candidates->inputs.items[root].values[frame];
    if (formula->kind != FORMULA_OF_OUTPUT)
        return number_in(value.data, value.size);
    value = plan->candidates->outputs.items[formula->source].values[frame];
    return value.data ? number_in(value.data + formula->offset, formula->width) : 0;
}

static struct family probe_family(struct prober *prober, size_t root)
{
    const struct port_plan *plan = prober->plan;
    struct family family = {.root = root};
    for (size_t frame = 0; frame < prober->layout->frames->count; frame++)
        if (is_present(plan, &plan->inputs[root], frame))
            family.highest = max_size(family.highest, recorded_x(plan, root, frame));
    ENUMERATE (index, input, plan->candidates->inputs)
        if (is_scalar(input) && is_member(plan, root, index)) {
            *APPEND(prober->arena, family.members) = index;
            family.has_sizes |= is_field(input) && input->field.field == FIELD_GLOBAL;
        }
    struct table tried = {0};
    for (size_t i = 0; i < family.members.count && family.highest < prober->farthest; i++) {
        const struct candidate *member = &plan->candidates->inputs.items[family.members.items[i]];
        struct command command = command_at(prober->arena, prober, &family, member->command, family.highest);
        uint64_t shape = command.operation == OP_LAUNCH
                             ? launch_shape_hash(&prober->layout->objects, &command.launch)
                             : member->command;
        EACH_VIEW (view, &command)
            shape = hash_number(shape, prober->layout->objects.views.items[view].size);
        if (table_get(&tried, shape) == NONE && own_command(member->recorded)->sample > 0)
            lower_end(prober, &family, member->command);
        table_set(&tried, prober->arena, shape, 0);
    }
    return family;
}

static void apply(const struct prober *prober, struct family family, struct notes *notes)
{
    struct port_plan *plan = prober->plan;
    struct port_decision *root = &plan->inputs[family.root];
    const struct candidate *number = &plan->candidates->inputs.items[family.root];
    if (family.is_unknown && (family.has_sizes || is_field(number))) {
        family.end = family.highest + 1;
        family.has_end = true;
        add_remark(notes,
                   "a size at %s may grow only as far as it did while recording, since its kernel cannot be "
                   "analyzed",
                   describe_candidate(plan->candidates, number).text);
    } else if (root->formula.kind == FORMULA_COUNTER && !is_field(number) &&
               (family.is_unknown || (family.has_end && root->formula.scale < 0))) {
        root->use = PORT_REQUIRED;
        root->formula = (struct formula){0};
        add_remark(
            notes,
            "a scalar of %s counts frames, but stays an input, since it is not known how far it may go",
            describe_candidate(plan->candidates, number).text);
    }
    if (!family.has_end)
        return;
    if (root->formula.kind != FORMULA_OF_OUTPUT)
        root->limit = family.end;
    EACH (member, family.members) {
        struct port_decision *decision = &plan->inputs[*member];
        struct bytes last = value_at(prober->arena, plan, *member, family.end - 1);
        if (decision->formula.kind == FORMULA_OF_OUTPUT && decision->formula.scale > 0)
            decision->limit = number_in(last.data, last.size) + 1;
    }
}

void find_limits(struct arena *arena, struct context *context, struct kernel_cache *kernels,
                 struct port_plan *plan, struct port_types types, struct notes *notes)
{
    const struct layout *layout = plan->candidates->layout;
    struct prober prober = {arena, plan, layout, kernels,
                            .inputs_at = NEW(arena, index_list, layout->commands.count)};
    ENUMERATE (index, input, plan->candidates->inputs)
        if (is_scalar(input))
            *APPEND(arena, prober.inputs_at[input->command]) = index;
    EACH (allocation, layout->objects.allocations)
        prober.farthest = min_size(max_size(prober.farthest, BITS * allocation->size), INT32_MAX);
    if (kernels && tracer_bench_open(context, &prober.bench) != THNEED_OK)
        prober.bench.queue = NULL;
    size_t tried = 0;
    ENUMERATE (index, input, plan->candidates->inputs) {
        const struct port_decision *decision = &plan->inputs[index];
        const struct formula *formula = &decision->formula;
        bool is_root = formula->kind ? formula->kind != FORMULA_OF_INPUT && !formula->later.size &&
                                           !formula->modulo && !decision->limit
                                     : decision->use == PORT_REQUIRED && input->size <= sizeof(uint64_t) &&
                                           tried++ < MOST_INPUTS_TRIED;
        if (is_root && types.inputs[index] < THNEED_TYPE_FLOAT16)
            apply(&prober, probe_family(&prober, index), notes);
    }
    tracer_bench_close(&prober.bench);
}
