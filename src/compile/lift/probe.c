#include "compile/lift/probe.h"
#include "compile/emit/emit.h"
#include "compile/lift/instrument.h"
#include "compile/tile/flow.h"

#include <llvm-c/ExecutionEngine.h>
#include <math.h>
#include <stdlib.h>

/* While it records, a name is a number: of an element, or after those, of a result. The numbers are counted
 * from among the tiny floats, where constants are rare. A constant there only spoils a guess. */
#define FIRST_NUMBER 0x84000000U
enum {
    MOST_ELEMENTS = 1 << 27,
    MOST_RESULTS = 1 << 21,
    MARGIN = READ_MARGIN / ELEMENT_SIZE,
    LONG_RUN = 8,
    ALIGNMENT = 128
};
enum filling { FILL_SHAPES, FILL_NAMES, FILL_NUMBERS };

struct change {
    size_t place;
    uint32_t old;
};

static struct {
    const thneed_model *model;
    const struct batch *batch;
    struct probe *probe;
    const struct routine *naming, *recording;
    uint32_t *elements; /* of all areas, with margins */
    size_t *starts, element_count;
    void *scratch;
    size_t part_count;
    uint32_t writer; /* 1 + the launch and the part that is running, or whose results are recorded */
    bool keeps_order, is_recording, has_stray_write;
    LIST(struct change) changes;
    struct arena values;
    LIST(const struct value *) results;
} run = {.values = {.exhausted = abort}};

/* NONE in a margin. */
static size_t area_at(size_t place)
{
    ENUMERATE (index, area, run.batch->areas)
        if (place - run.starts[index] < area->element_count)
            return index;
    return NONE;
}

static void before_write(void *start, size_t size)
{
    size_t offset = (uintptr_t)start - (uintptr_t)run.elements, place = offset / ELEMENT_SIZE;
    if (place >= run.element_count || !size)
        return;
    size_t area = area_at(place), count = size / ELEMENT_SIZE;
    if (area == NONE || offset % ELEMENT_SIZE || size % ELEMENT_SIZE || area_at(place + count - 1) != area) {
        run.has_stray_write = true;
        return;
    }
    struct written *written = &run.probe->written[area];
    if (!written->writers)
        written->writers = NEW(&memory, uint32_t, run.batch->areas.items[area].element_count);
    for (size_t i = place; i < place + count; i++)
        if (run.is_recording)
            *APPEND(&memory, run.changes) = (struct change){i, run.elements[i]};
        else
            written->writers[i - run.starts[area]] = run.writer;
}

static uint32_t name_of_element(size_t place)
{
    return name_of_result(
        (struct naming){0, OTHER_SALT}, OTHER_SALT, NAME_SALT,
        name_of_result((struct naming){0, OTHER_SALT}, OTHER_SALT, NAME_SALT, (uint32_t)place));
}

static const struct value *value_of(uint64_t bits)
{
    size_t place = bits - FIRST_NUMBER, area = place < run.element_count ? area_at(place) : NONE;
    if (place - run.element_count < run.results.count)
        return run.results.items[place - run.element_count];
    struct value *value = NEW(&run.values, struct value, 1);
    if (area == NONE)
        *value = (struct value){VALUE_CONSTANT, .name = name_of_constant(bits), .number = bits,
                                .shape = hash_number(0, bits)};
    else
        *value = (struct value){VALUE_ELEMENT,
                                .name = name_of_element(place),
                                .memory = area,
                                .number = place - run.starts[area],
                                .shape = hash_number(1, area),
                                .areas = UINT64_C(1) << area % 64,
                                .element_count = 1};
    value->outline = value->shape;
    return value;
}

/* Operands that commute get one order, whichever the compiler gave them. */
static bool comes_first(const struct value *a, const struct value *b)
{
    return a->depth != b->depth   ? a->depth > b->depth
           : a->shape != b->shape ? a->shape < b->shape
                                  : run.keeps_order || a->number <= b->number;
}

static uint64_t mix(uint64_t hash, uint64_t number)
{
    hash = (hash ^ number) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

static uint32_t record(uint64_t arithmetic, uint64_t a, uint64_t b, uint64_t c)
{
    const uint64_t given[] = {a, b, c};
    uint32_t names[MOST_OPERANDS] = {0};
    if (run.results.count == MOST_RESULTS)
        return 0;
    struct value *value = NEW(&run.values, struct value, 1);
    *value = (struct value){VALUE_RESULT, .shape = arithmetic, .outline = arithmetic, .run_length = 1};
    memcpy(&value->arithmetic, &arithmetic, sizeof arithmetic);
    for (size_t i = 0; i < MOST_OPERANDS && value->arithmetic.operand_types[i]; i++)
        value->operands[value->operand_count++] = value_of(given[i]);
    if (commutes(value->arithmetic) && !comes_first(value->operands[0], value->operands[1])) {
        const struct value *first = value->operands[1];
        value->operands[1] = value->operands[0];
        value->operands[0] = first;
    }
    for (size_t i = 0; i < value->operand_count; i++) {
        const struct value *operand = value->operands[i];
        names[i] = operand->name;
        value->shape = mix(value->shape, operand->shape);
        value->outline = mix(value->outline, operand->outline);
        value->depth = max_size(value->depth, operand->depth + 1);
        value->element_count = add_sizes(value->element_count, operand->element_count);
        value->has_long_run |= operand->has_long_run;
        value->areas |= operand->areas;
        /* A polynomial runs through the factors, and stays as it is. */
        bool is_factor = value->arithmetic.opcode == LLVMCall && commutes(value->arithmetic) && i < 2;
        if (!is_factor && memcmp(&operand->arithmetic, &arithmetic, sizeof arithmetic) == 0)
            value->run_length = max_size(value->run_length, operand->run_length + 1);
    }
    value->outline = value->run_length >= LONG_RUN ? arithmetic : value->outline;
    value->has_long_run |= value->run_length >= LONG_RUN;
    value->number = value->operands[0]->number;
    value->name = name_of_result(naming_of(value->arithmetic), names[0], names[1], names[2]);
    *APPEND(&memory, run.results) = value;
    return (uint32_t)(FIRST_NUMBER + run.element_count + run.results.count - 1);
}

static thneed_status load_routine(struct item item, struct hooks hooks, const struct routine **routine)
{
    item.module = LLVMCloneModule(item.module);
    item.function = LLVMGetNamedFunction(item.module, name_of(item.function));
    instrument(&item, hooks);
    struct tiled tiled = {{{{0, 1}, {0, 1}}, {{0, 1}, {0, 1}}}, .function = item.function};
    if (item.cooperates)
        tiled = tile_item(&item, &(struct processor){.lanes = 1});
    tiled.cycles = INFINITY; /* for as many parts as there can be */
    add_routine(&item, &tiled, "probe");
    run_passes(item.module, "always-inline,function(sroa,early-cse,adce,simplifycfg)", NULL);
    struct LLVMMCJITCompilerOptions options;
    LLVMExecutionEngineRef engine;
    char *message;
    LLVMInitializeMCJITCompilerOptions(&options, sizeof options);
    options.OptLevel = !hooks.record;
    if (LLVMCreateMCJITCompilerForModule(&engine, item.module, &options, sizeof options, &message))
        return FAIL(THNEED_ERROR_UNSUPPORTED, "%s", message);
    uintptr_t address = LLVMGetGlobalValueAddress(engine, "probe");
    memcpy(routine, &address, sizeof address);
    return THNEED_OK;
}

static void run_part(const struct routine *routine, uint32_t writer)
{
    const struct launch *launch =
        &run.model->commands.items[run.batch->commands.start + (writer - 1) / run.part_count].launch;
    const void *arguments[launch->arguments.count + 1];
    ENUMERATE (index, argument, launch->arguments) {
        const struct seat *seat = &run.batch->seats[index];
        arguments[index] = argument->kind == ARGUMENT_VIEW
                               ? (const void *)(run.elements + run.starts[seat->area] + seat->place)
                           : argument->kind == ARGUMENT_SCALAR ? argument->scalar.data
                                                               : NULL;
    }
    run.writer = writer;
    routine->run(&(struct routine_call){.arguments = arguments}, (writer - 1) % run.part_count,
                 run.part_count, run.scratch);
}

static void fill(enum filling filling)
{
    for (size_t place = 0; place < run.element_count; place++)
        run.elements[place] =
            filling == FILL_NUMBERS ? FIRST_NUMBER + (uint32_t)place : name_of_element(place);
    ENUMERATE (index, area, run.batch->areas)
        for (size_t i = 0; filling == FILL_SHAPES && i < area->element_count; i++)
            run.elements[run.starts[index] + i] = name_of_element(run.starts[index] - 1);
}

static uint32_t *copy_area(size_t area)
{
    return arena_copy(&memory, run.elements + run.starts[area],
                      run.batch->areas.items[area].element_count * ELEMENT_SIZE);
}

static void run_all(enum filling filling)
{
    fill(filling);
    ENUMERATE (index, area, run.batch->areas)
        if (filling == FILL_NAMES)
            run.probe->memories[index] = (struct names){copy_area(index), area->element_count};
    for (size_t writer = 1; writer <= span_size(run.batch->commands) * run.part_count; writer++)
        run_part(run.naming, (uint32_t)writer);
    for (size_t area = 0; area < run.batch->areas.count; area++) {
        struct written *written = &run.probe->written[area];
        *(filling == FILL_NAMES ? &written->names : &written->shapes) =
            written->writers ? copy_area(area) : NULL;
    }
}

static void *allocate_aligned(size_t size)
{
    uint8_t *start = NEW(&memory, uint8_t, size + 2 * READ_MARGIN + ALIGNMENT);
    return start + READ_MARGIN + -(uintptr_t)start % ALIGNMENT;
}

thneed_status probe_open(struct item item, const struct plan *plan, const struct batch *batch,
                         struct probe *probe)
{
    run.model = plan->model;
    run.batch = batch;
    run.probe = probe;
    run.starts = NEW(&memory, size_t, batch->areas.count);
    ENUMERATE (index, area, batch->areas) {
        run.starts[index] = run.element_count + MARGIN;
        run.element_count = run.starts[index] + round_up(area->element_count, MARGIN) + MARGIN;
    }
    if (run.element_count > MOST_ELEMENTS)
        return FAIL(THNEED_ERROR_UNSUPPORTED, "its memory has more than %d elements", MOST_ELEMENTS);
    EACH_INSTRUCTION (at, item.function)
        if (is_remark(*at))
            LLVMInstructionEraseFromParent(*at);
    flatten_branches(&item);
    TRY(check_obliviousness(&item));
    spell_choices_alike(&item);
    TRY(load_routine(item, (struct hooks){before_write, NULL}, &run.naming));
    TRY(load_routine(item, (struct hooks){before_write, record}, &run.recording));
    run.part_count = run.naming->most_parts;
    run.elements = allocate_aligned(run.element_count * ELEMENT_SIZE);
    run.scratch = allocate_aligned(max_size(run.naming->scratch_size, run.recording->scratch_size));
    *probe = (struct probe){NEW(&memory, struct names, batch->areas.count),
                            NEW(&memory, struct written, batch->areas.count)};
    run_all(FILL_NAMES);
    if (run.has_stray_write)
        return FAIL(THNEED_ERROR_UNSUPPORTED, "it writes outside its buffers, or parts of elements");
    run_all(FILL_SHAPES);
    fill(FILL_NUMBERS);
    run.is_recording = true;
    run.writer = 0;
    return THNEED_OK;
}

const struct value *probe_expression(size_t area, size_t place)
{
    uint32_t writer = run.probe->written[area].writers[place];
    if (writer != run.writer) {
        for (; run.changes.count; run.changes.count--)
            run.elements[LAST(run.changes).place] = LAST(run.changes).old;
        arena_free(&run.values);
        run.results.count = 0;
        run_part(run.recording, writer);
    }
    return value_of(run.elements[run.starts[area] + place]);
}

void probe_keep_order(bool keeps)
{
    run.keeps_order = keeps;
    run.writer = 0;
}
