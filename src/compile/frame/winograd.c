/* Winograd's minimal filtering, as Lavin and Gray use it (2016). A convolution becomes three statements: one
 * transforms patches of the input, one multiplies matrices for each place in a patch, and one transforms
 * those sums into a block of outputs. */
#include "compile/frame/passes.h"

enum { TAPS = 3, LARGEST_PATCH = 6, MOST_VALUES = 20, LEAST_CHANNELS = 32 };

/* Values from the inputs on: each next one is factor * values[scaled] + values[added]. */
struct transform {
    size_t count;
    struct combination {
        float factor;
        uint8_t scaled, added;
    } steps[MOST_VALUES];
    uint8_t results[LARGEST_PATCH];
};

/* The transformed weights are larger, and must be used often enough to make up for loading them. */
static const struct scheme {
    size_t block, patch, least_blocks;
    struct transform input, output;
    double weights[LARGEST_PATCH][TAPS];
} schemes[] = {
    {4,
     6,
     36,
     {12,
      {{-5, 2, 4},
       {4, 0, 6},
       {-4, 2, 4},
       {-4, 1, 3},
       {1, 9, 8},
       {-1, 9, 8},
       {-1, 2, 4},
       {-1, 1, 3},
       {2, 13, 12},
       {-2, 13, 12},
       {-5, 3, 5},
       {4, 1, 16}},
      {7, 10, 11, 14, 15, 17}},
     {10,
      {{1, 2, 1},
       {-1, 2, 1},
       {1, 4, 3},
       {-1, 4, 3},
       {1, 6, 0},
       {1, 8, 10},
       {2, 9, 7},
       {4, 8, 6},
       {8, 9, 7},
       {1, 5, 14}},
      {11, 12, 13, 15}},
     {{1 / 4., 0, 0},
      {-1 / 6., -1 / 6., -1 / 6.},
      {-1 / 6., 1 / 6., -1 / 6.},
      {1 / 24., 1 / 12., 1 / 6.},
      {1 / 24., -1 / 12., 1 / 6.},
      {0, 0, 1}}},
    {2,
     4,
     25,
     {4, {{-1, 2, 0}, {1, 2, 1}, {-1, 1, 2}, {-1, 3, 1}}, {4, 5, 6, 7}},
     {4, {{1, 1, 0}, {1, 2, 4}, {-1, 2, 1}, {-1, 3, 6}}, {5, 7}},
     {{1, 0, 0}, {.5, .5, .5}, {.5, -.5, .5}, {0, 0, 1}}},
};

struct convolution {
    const struct statement *statement;
    const struct scheme *scheme;
    const struct term *fold;
    const struct memory_access *input, *weights;
    struct side {
        size_t output, tap;   /* indexes */
        struct interval real; /* of their sum, where the input is no padding */
    } sides[2];
    index_set channels, features, blocks; /* summed over; of the weights and the outputs; all others */
};

static uint32_t bits_of(float number)
{
    uint32_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

static void apply(struct statement *statement, const struct transform *transform, size_t *terms,
                  size_t stride, size_t inputs, size_t outputs)
{
    size_t values[LARGEST_PATCH + MOST_VALUES];
    for (size_t i = 0; i < inputs; i++)
        values[i] = terms[i * stride];
    for (size_t i = 0; i < transform->count; i++) {
        struct combination step = transform->steps[i];
        values[inputs + i] =
            step.factor == 1 || step.factor == -1
                ? add_arithmetic(statement, real_arithmetic(step.factor > 0 ? LLVMFAdd : LLVMFSub),
                                 values[step.added], values[step.scaled], 0)
                : add_arithmetic(statement, multiply_add(),
                                 add_constant_term(statement, bits_of(step.factor)), values[step.scaled],
                                 values[step.added]);
    }
    for (size_t i = 0; i < outputs; i++)
        terms[i * stride] = values[transform->results[i]];
}

/* Along the columns of a patch, and then along its rows. */
static void apply_twice(struct statement *statement, const struct transform *transform, size_t *terms,
                        size_t patch, size_t outputs)
{
    for (size_t column = 0; column < patch; column++)
        apply(statement, transform, terms + column, patch, patch, outputs);
    for (size_t row = 0; row < outputs; row++)
        apply(statement, transform, terms + row * patch, 1, patch, outputs);
}

/* With the convolution's indexes, of which only those have more than one value. Its sides count blocks. */
static void begin_statement(const struct convolution *found, index_set indexes, struct statement *statement)
{
    memset(statement, 0, sizeof *statement);
    for (size_t i = 0; i < found->statement->index_count; i++) {
        size_t unit = i == found->sides[0].output || i == found->sides[1].output ? found->scheme->block : 1;
        add_index(statement,
                  indexes & INDEX_FLAG(i) ? round_up(found->statement->extents[i], unit) / unit : 1);
    }
}

/* In a tensor that has, for each block and each place in its patch, those indexes. Gives its size. */
static size_t lay_out_patches(const struct convolution *found, const struct statement *statement,
                              index_set inner, size_t place, struct form *form)
{
    size_t size = 1, sorted[MAX_INDEXES];
    *form = (struct form){0};
    for (size_t i = 0, count = sort_indexes(inner == found->channels ? &found->input->place
                                                                     : &first_store(found->statement)->place,
                                            inner, sorted);
         i < count; i++) {
        form->steps[sorted[i]] = (int64_t)size;
        size *= found->statement->extents[sorted[i]];
    }
    form->base = (int64_t)(place * size);
    size *= found->scheme->patch * found->scheme->patch;
    EACH_INDEX(index, found->blocks)
    {
        form->steps[index] = (int64_t)size;
        size *= statement->extents[index];
    }
    return size;
}

/* The access at that place in each block, as far as it lies in the range along each side. */
static struct memory_access at_place(const struct convolution *found, struct statement *statement,
                                     struct memory_access access, const size_t place[2],
                                     const struct interval ranges[2])
{
    access.guards = access.fallback = 0;
    for (size_t i = 0; i < 2; i++) {
        size_t index = found->sides[i].output;
        struct bound bound = {.value.base = (int64_t)place[i] - ranges[i].least,
                              .limit = ranges[i].most - ranges[i].least + 1};
        int64_t block = bound.value.steps[index] = (int64_t)found->scheme->block;
        if (access.place.steps[index] &&
            (bound.value.base < 0 ||
             bound.value.base + block * (int64_t)(statement->extents[index] - 1) >= bound.limit))
            access.guards |= add_bound(statement, bound);
        access.place.base += (int64_t)place[i] * access.place.steps[index];
        access.place.steps[index] *= block;
        access.place.steps[found->sides[i].tap] = 0;
    }
    return access;
}

static size_t transform_input(const struct convolution *found, size_t tensor, struct statement *statement)
{
    size_t patch = found->scheme->patch, terms[LARGEST_PATCH * LARGEST_PATCH] = {0}, size = 0;
    const struct interval ranges[] = {found->sides[0].real, found->sides[1].real};
    begin_statement(found, found->channels | found->blocks, statement);
    for (size_t i = 0; i < patch * patch; i++)
        terms[i] = add_load(
            statement, at_place(found, statement, *found->input, (size_t[]){i % patch, i / patch}, ranges));
    apply_twice(statement, &found->scheme->input, terms, patch, patch);
    for (size_t i = 0; i < patch * patch; i++) {
        struct form place;
        size = lay_out_patches(found, statement, found->channels, i, &place);
        add_store(statement, tensor, place, terms[i]);
    }
    return size;
}

static struct memory_access transform_weights(struct frame *frame, const struct convolution *found,
                                              size_t place_index)
{
    const struct statement *statement = found->statement;
    const struct scheme *scheme = found->scheme;
    const uint32_t *elements = known_elements(frame, statement, found->weights);
    const int64_t *steps = found->weights->place.steps;
    size_t count = 1, places = scheme->patch * scheme->patch;
    struct form form = {0};
    EACH_INDEX(index, found->channels | found->features)
    {
        form.steps[index] = (int64_t)count;
        count *= statement->extents[index];
    }
    form.steps[place_index] = (int64_t)count;
    uint32_t *values = NEW(&memory, uint32_t, count * places);
    int64_t point[MAX_INDEXES] = {0};
    for (size_t i = 0; i < count; i++) {
        find_point(statement, found->channels | found->features, i, point);
        const uint32_t *kernel = elements + form_at(&found->weights->place, point);
        for (size_t place = 0; place < places; place++) {
            double sum = 0;
            for (int64_t x = 0; x < TAPS; x++)
                for (int64_t y = 0; y < TAPS; y++) {
                    float weight;
                    memcpy(&weight, &kernel[x * steps[found->sides[0].tap] + y * steps[found->sides[1].tap]],
                           sizeof weight);
                    sum += weight * scheme->weights[place % scheme->patch][x] *
                           scheme->weights[place / scheme->patch][y];
                }
            values[place * count + i] = bits_of((float)sum);
        }
    }
    size_t tensor = add_tensor(frame, count * places);
    frame->tensors.items[tensor].values = values;
    return (struct memory_access){tensor, .place = form};
}

/* From one tensor into the next. Gives the size of that. */
static size_t multiply(struct frame *frame, const struct convolution *found, size_t tensor,
                       struct statement *statement)
{
    begin_statement(found, found->channels | found->features | found->blocks, statement);
    size_t place = found->sides[0].tap;
    statement->extents[place] = found->scheme->patch * found->scheme->patch;
    statement->folds[statement->fold_count++].indexes = found->channels;
    struct memory_access patches = {.memory = tensor};
    struct form sums;
    lay_out_patches(found, statement, found->channels, 0, &patches.place);
    size_t size = lay_out_patches(found, statement, found->features, 0, &sums);
    patches.place.steps[place] = (int64_t)count_points(statement, found->channels);
    sums.steps[place] = (int64_t)count_points(statement, found->features);
    size_t start = add_constant_term(statement, 0),
           carry = add_term(statement, (struct term){.kind = TERM_CARRY}),
           patch = add_load(statement, patches);
    size_t step = add_arithmetic(statement, multiply_add(), patch,
                                 add_load(statement, transform_weights(frame, found, place)), carry);
    add_store(
        statement, tensor + 1, sums,
        add_term(statement, (struct term){TERM_FOLD, .operand_count = 2, {(uint32_t)start, (uint32_t)step}}));
    return size;
}

/* All that the convolution does with its sum, at one place in each block. */
static bool finish_output(const struct convolution *found, size_t sum, const size_t place[2],
                          struct statement *statement)
{
    const struct statement *old = found->statement;
    struct interval ranges[2];
    for (size_t i = 0; i < 2; i++)
        ranges[i] = (struct interval){0, (int64_t)old->extents[found->sides[i].output] - 1};
    index_set dependencies[MAX_TERMS];
    size_t terms[MAX_TERMS];
    find_dependencies(old, dependencies);
    for (size_t i = 0; i < old->term_count; i++) {
        struct term term = old->terms[i];
        for (size_t j = 0; j < term.operand_count; j++)
            term.operands[j] = (uint32_t)terms[term.operands[j]];
        const struct term *start = &old->terms[old->terms[i].operands[0]];
        if (dependencies[i] & ~output_indexes(old))
            terms[i] = NONE;
        else if (term.kind == TERM_FOLD)
            terms[i] = start->kind == TERM_CONSTANT && !(start->number & ~MINUS_ZERO)
                           ? sum
                           : add_arithmetic(statement, real_arithmetic(LLVMFAdd), term.operands[0], sum, 0);
        else
            terms[i] = term.kind == TERM_LOAD
                           ? add_load(statement,
                                      at_place(found, statement, old->accesses[term.number], place, ranges))
                           : add_term(statement, term);
    }
    struct memory_access store = at_place(found, statement, *first_store(old), place, ranges);
    store.stored = terms[store.stored];
    return store.stored != NONE && add_access(statement, store) != NONE;
}

/* False if it has no room for all. */
static bool transform_output(const struct convolution *found, size_t tensor, struct statement *statement)
{
    size_t patch = found->scheme->patch, block = found->scheme->block,
           terms[LARGEST_PATCH * LARGEST_PATCH] = {0};
    begin_statement(found, found->features | found->blocks, statement);
    for (size_t i = 0; i < patch * patch; i++) {
        struct memory_access load = {.memory = tensor};
        lay_out_patches(found, statement, found->features, i, &load.place);
        terms[i] = add_load(statement, load);
    }
    apply_twice(statement, &found->scheme->output, terms, patch, block);
    bool fits = true;
    for (size_t i = 0; fits && i < block * block; i++)
        fits = finish_output(found, terms[i / block * patch + i % block], (size_t[]){i % block, i / block},
                             statement);
    return fits;
}

/* Indexes of the outputs and of the fold that move the input alike. */
static bool find_sides(struct convolution *found, const struct fold *fold)
{
    const struct statement *statement = found->statement;
    const int64_t *steps = found->input->place.steps;
    size_t count = 0, guarded = 0;
    EACH_INDEX(output, output_indexes(statement) & form_indexes(&found->input->place))
    EACH_INDEX(tap, fold->indexes)
    {
        if (steps[tap] != steps[output] || statement->extents[tap] != TAPS || count == 2 ||
            (count && found->sides->tap == tap))
            continue;
        struct side *side = &found->sides[count++];
        *side = (struct side){output, tap, {0, (int64_t)statement->extents[output] + TAPS - 2}};
        for (const struct bound *bound = statement->bounds;
             bound < statement->bounds + statement->bound_count; bound++)
            if (bound->value.steps[output] == 1 && bound->value.steps[tap] == 1) {
                side->real = form_range(statement, found->input, &bound->value);
                side->real = (struct interval){side->real.least - bound->value.base,
                                               side->real.most - bound->value.base};
                guarded++;
            }
    }
    return count == 2 && guarded == statement->bound_count &&
           found->sides[0].output != found->sides[1].output;
}

static bool find_convolution(struct frame *frame, struct statement *statement, struct convolution *found)
{
    struct contraction contraction;
    if (!statement || !as_contraction(statement, &contraction))
        return false;
    bool is_first_input = is_private(frame, contraction.factors[0]->memory);
    *found = (struct convolution){statement, NULL, contraction.term, contraction.factors[!is_first_input],
                                  .weights = contraction.factors[is_first_input]};
    if (!is_private(frame, found->input->memory) || !known_elements(frame, statement, found->weights) ||
        found->input->guards || found->weights->guards || !find_sides(found, contraction.fold))
        return false;
    found->channels =
        contraction.fold->indexes & ~INDEX_FLAG(found->sides[0].tap) & ~INDEX_FLAG(found->sides[1].tap);
    found->features = output_indexes(statement) & form_indexes(&found->weights->place);
    found->blocks = output_indexes(statement) & ~found->features;
    return !(found->features & form_indexes(&found->input->place)) &&
           count_points(statement, found->channels) >= LEAST_CHANNELS &&
           count_points(statement, found->features) >= LEAST_CHANNELS;
}

void transform_convolutions(struct frame *frame)
{
    static struct statement parts[3];
    for (size_t index = 0; index < frame->tasks.count; index++) {
        struct task task = frame->tasks.items[index];
        struct convolution found;
        if (!find_convolution(frame, task.statement, &found))
            continue;
        size_t patches = frame->tensors.count;
        for (found.scheme = schemes; found.scheme < schemes + COUNT_OF(schemes); found.scheme++)
            if (transform_output(&found, patches + 1, &parts[2]) &&
                count_points(&parts[2], found.blocks) >= found.scheme->least_blocks)
                break;
        if (found.scheme == schemes + COUNT_OF(schemes))
            continue;
        add_tensor(frame, transform_input(&found, patches, &parts[0]));
        add_tensor(frame, 0);
        size_t size = multiply(frame, &found, patches, &parts[1]);
        frame->tensors.items[patches + 1].size = size;
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            tidy_statement(&parts[i]);
        *task.statement = parts[2];
        insert_task(frame, index++, task.command, &parts[0]);
        insert_task(frame, index++, task.command, &parts[1]);
        frame->outcomes[task.command].note =
            arena_format(&memory, "%s, by Winograd's %zux%zu", frame->outcomes[task.command].note,
                         found.scheme->block, found.scheme->block);
    }
}
