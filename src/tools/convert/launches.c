#include "graph/edit.h"
#include "kernel/emit_cl/writer.h"
#include "kernel/options.h"
#include "kernel/text.h"
#include "serialize/openpilot/openpilot.h"
#include "tools/convert/lowering.h"

#include <CL/cl.h>

#define TEXT(...) arena_format(lowering->arena, __VA_ARGS__)

static const char *missing_feature(const thneed_model *model, const struct launch *launch)
{
    EACH (argument, launch->arguments) {
        if (argument->kind == ARGUMENT_SAMPLER)
            return "a sampler argument";
        if (argument->kind == ARGUMENT_INPUT)
            return "a scalar that is an input";
        if (argument->kind == ARGUMENT_SCALAR && argument->scalar.size == OPENPILOT_ID_SIZE)
            return "an 8-byte scalar";
        if (argument->kind == ARGUMENT_VIEW && model->views.items[argument->view].offset)
            return "a sub-buffer";
    }
    return launch->offset[0] || launch->offset[1] || launch->offset[2] ? "a global offset" : NULL;
}

static bool may_see_groups(const struct program *program)
{
    static const char *const words[] = {"get_local_", "get_enqueued_", "group", "barrier", "atom"};
    bool may = program->units.count == 0;
    EACH (unit, program->units)
        may |= unit->kind != UNIT_SOURCE;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        may |= program_mentions(program, words[i]);
    return may;
}

/* Loaders always pass a local size. */
static thneed_status choose_local_size(struct lowering *lowering, struct launch *launch)
{
    static const char problem[] = "it leaves its local size to the driver, which the format cannot";
    struct kernel kernel = {0};
    if (may_see_groups(&lowering->original->programs.items[launch->program]))
        TRY_WITHIN(read_launched_kernel(lowering, launch, &kernel), "%s", problem);
    if (kernel.uses_groups || kernel.has_barriers)
        return FAIL_TO_LOWER("%s, and its kernel depends on that size", problem);
    launch_choose_groups(launch, PORTABLE_GROUP_SIZE, PORTABLE_GROUP_SIZE);
    return THNEED_OK;
}

/* Loaders take every argument of 8 bytes for an id, so local memory of that size gets more. But openpilot's
 * files spell a NULL pointer in the same way, and only a source tells the two apart. */
static void resolve_8_byte_locals(struct lowering *lowering, struct launch *launch)
{
    const struct program *program = &lowering->original->programs.items[launch->program];
    bool is_foreign =
        program->units.count == 0 && program->binaries.count &&
        target_is_unknown(&lowering->original->targets.items[program->binaries.items[0].target]);
    EACH (argument, launch->arguments) {
        if (argument->kind != ARGUMENT_LOCAL || argument->local_size != OPENPILOT_ID_SIZE || is_foreign)
            continue;
        struct kernel kernel;
        if (read_launched_kernel(lowering, launch, &kernel) == THNEED_OK &&
            kernel.parameters.items[INDEX_IN(launch->arguments, argument)].value->spaces != 1U << SPACE_LOCAL)
            argument->kind = ARGUMENT_NULL;
        else
            argument->local_size *= 2;
    }
}

/* Be they a number or a NULL pointer, 8 bytes of zeros are what loaders pass for an unknown id. */
static void pass_zeros_as_null(struct launch *launch)
{
    EACH (argument, launch->arguments)
        if (argument->kind == ARGUMENT_SCALAR && argument->scalar.size == OPENPILOT_ID_SIZE &&
            memcmp(argument->scalar.data, &(uint64_t){0}, OPENPILOT_ID_SIZE) == 0)
            argument->kind = ARGUMENT_NULL;
}

static const char *declare_sampler(struct lowering *lowering, FILE *out, size_t place, const size_t *fields)
{
    const char *name = TEXT("thneed_sampler%zu", place);
    write_sampler(out, name, fields[0], fields[1] - CL_ADDRESS_NONE, fields[2] == CL_FILTER_LINEAR);
    return name;
}

/* From a buffer, so that the compiler knows no more of it than it did. */
static const char *load_scalar(struct lowering *lowering, struct signature *signature,
                               const struct parameter *parameter, size_t view)
{
    struct value *pointer = NEW(lowering->arena, struct value, 1);
    pointer->spaces = 1U << SPACE_GLOBAL;
    const char *name = signature_add(signature, &(struct parameter){PARAMETER_POINTER, pointer, .access = ""},
                                     &(struct argument){ARGUMENT_VIEW, .view = view});
    return TEXT("*(__global const %s *)%s", parameter->type_name, name);
}

static const char *adapted_argument(struct lowering *lowering, struct signature *signature,
                                    const struct parameter *parameter, struct argument argument,
                                    const size_t *input_views)
{
    if (argument.kind == ARGUMENT_INPUT)
        return load_scalar(lowering, signature, parameter, input_views[argument.input]);
    if (argument.kind == ARGUMENT_SCALAR && argument.scalar.size == OPENPILOT_ID_SIZE)
        return load_scalar(lowering, signature, parameter,
                           add_buffer(lowering, argument.scalar.size, argument.scalar));
    size_t offset = 0;
    if (argument.kind == ARGUMENT_VIEW && parameter->kind == PARAMETER_POINTER) {
        offset = lowering->model.views.items[argument.view].offset;
        argument.view = whole_view(lowering, lowering->model.views.items[argument.view].allocation);
    }
    const char *name = signature_add(signature, parameter, &argument),
               *space = space_name(parameter->value->spaces);
    if (parameter->kind == PARAMETER_POINTER)
        return TEXT("(%s void *)((%s uchar *)%s + %zu)", space, space, name, offset);
    bool is_vector = parameter->kind == PARAMETER_NUMBER && parameter->value->type.length > 1;
    return is_vector ? TEXT("as_%s%u(%s)", parameter->element, parameter->value->type.length, name) : name;
}

static void write_offset_ids(FILE *out, const size_t *offset)
{
    fprintf(out,
            "static size_t thneed_offset(uint thneed_axis) { return thneed_axis == 0 ? %zu : thneed_axis == "
            "1 ? %zu : thneed_axis == 2 ? %zu : 0; }\n"
            "static size_t thneed_id(uint thneed_axis) { return get_global_id(thneed_axis) + "
            "thneed_offset(thneed_axis); }\n"
            "#undef get_global_id\n#define get_global_id thneed_id\n#undef get_global_offset\n#define "
            "get_global_offset thneed_offset\n",
            offset[0], offset[1], offset[2]);
}

static thneed_status add_adapter(struct lowering *lowering, struct launch launch, const struct kernel *kernel,
                                 const size_t *input_views, const struct image_plan *images)
{
    const struct program *original = &lowering->original->programs.items[launch.program];
    struct signature signature = {lowering->arena, &lowering->model, {0}};
    struct text source;
    text_open(lowering->arena, &source);
    if (launch.offset[0] || launch.offset[1] || launch.offset[2])
        write_offset_ids(source.out, launch.offset);
    write_callee(lowering->arena, source.out, kernel, original);
    const char *list = "";
    for (size_t place = 0; place < launch.arguments.count; place++) {
        struct argument argument = launch.arguments.items[place];
        list = TEXT("%s%s%s", list, place ? ", " : "",
                    argument.kind == ARGUMENT_SAMPLER
                        ? declare_sampler(lowering, source.out, place, argument.sampler)
                        : adapted_argument(lowering, &signature, &kernel->parameters.items[place], argument,
                                           input_views));
    }
    struct launch adapter = signature_launch(&signature, launch.kernel, "adapted");
    signature_write(&signature, source.out, adapter.kernel, false);
    fprintf(source.out, "{\n    %s(%s);\n}\n", launch.kernel, list);
    struct program program = {.options = program_source_options(original)};
    *APPEND(lowering->arena, program.units) =
        (struct unit){UNIT_SOURCE, bytes_of_text(text_close(lowering->arena, &source)), NULL};
    adapter.dimensions = launch.dimensions;
    memcpy(adapter.global, launch.global, sizeof launch.global);
    memcpy(adapter.local, launch.local, sizeof launch.local);
    return add_launch_with_images(lowering, adapter, program, images);
}

thneed_status lower_launch(struct lowering *lowering, const struct launch *original,
                           const size_t *input_views)
{
    struct launch launch = *original;
    if (max_size(max_size(launch.global[0], launch.global[1]), launch.global[2]) > INT32_MAX)
        return FAIL_TO_LOWER("it has a work size of 2^31 or more, and the format's sizes are ints");
    if (!launch.local[0])
        TRY(choose_local_size(lowering, &launch));
    DETACH(lowering->arena, launch.arguments);
    resolve_8_byte_locals(lowering, &launch);
    pass_zeros_as_null(&launch);
    struct image_plan images;
    TRY(lower_images(lowering, &launch, &images));
    const char *feature = missing_feature(&lowering->model, &launch);
    if (!feature)
        return add_launch_with_images(lowering, launch, lowering->original->programs.items[launch.program],
                                      &images);
    struct kernel kernel;
    thneed_status status = read_launched_kernel(lowering, &launch, &kernel);
    if (status == THNEED_OK && (kernel.has_local_variables || kernel.has_variables))
        status = FAIL_TO_LOWER("it has local or global variables");
    TRY_WITHIN(status, "the format cannot hold %s, and no other kernel can pass it to this one", feature);
    return add_adapter(lowering, launch, &kernel, input_views, &images);
}
