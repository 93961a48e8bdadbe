#include "kernel/emit_cl/writer.h"
#include "kernel/text.h"

#include <inttypes.h>

struct writer {
    struct arena *arena;
    const struct wrapping *wrapping;
    struct signature signature;
    FILE *out;
    size_t copy_axis;
    const char *prefix; /* of its own functions and tables: the source may be a wrapper itself */
};

#define TEXT(...) arena_format(writer->arena, __VA_ARGS__)

static bool arguments_equal(const struct argument *a, const struct argument *b)
{
    if (a->kind != b->kind || a->kind == ARGUMENT_NULL)
        return a->kind == b->kind;
    if (a->kind == ARGUMENT_SAMPLER)
        return memcmp(a->sampler, b->sampler, sizeof a->sampler) == 0;
    return a->kind == ARGUMENT_SCALAR ? bytes_equal(a->scalar, b->scalar) : a->view == b->view;
}

bool can_choose_between(const struct parameter *parameter, const struct argument *a, const struct argument *b)
{
    return arguments_equal(a, b) ||
           (a->kind == b->kind && ((a->kind == ARGUMENT_SCALAR && parameter->kind == PARAMETER_NUMBER) ||
                                   (a->kind == ARGUMENT_VIEW && parameter->kind == PARAMETER_POINTER)));
}

static struct query_texts texts_on_axis(const struct writer *writer, size_t axis)
{
    const struct wrapping *wrapping = writer->wrapping;
    const struct launch *launch = wrapping->launches[0];
    const char *id = TEXT("%sreal_id(%zu)", writer->prefix, axis);
    if (wrapping->launch_count > 1 && axis == writer->copy_axis)
        id = TEXT("(%s %% %zu)", id, wrapping->extent[axis]);
    return launch_query_texts(writer->arena, launch, axis, id);
}

/* The kernel goes on seeing the sizes and ids that the app gave it, whatever it is now launched with. */
static void write_queries(const struct writer *writer)
{
    static const char *const queries[] = {"get_global_id",    "get_local_id",   "get_group_id",
                                          "get_global_size",  "get_local_size", "get_num_groups",
                                          "get_global_offset"};
    fprintf(writer->out, "static size_t %sreal_id(uint thneed_axis) { return get_global_id(thneed_axis); }\n",
            writer->prefix);
    for (size_t i = 0; i < COUNT_OF(queries); i++) {
        const char *name = queries[i], *texts[3];
        /* Compilers for CPUs make their loops from this, and the groups of such a kernel stay as
         * they were. */
        if (writer->wrapping->kernel->cooperates && strcmp(name, "get_local_id") == 0)
            continue;
        for (size_t axis = 0; axis < 3; axis++)
            texts[axis] = query_expression(writer->arena, name, texts_on_axis(writer, axis));
        fprintf(writer->out,
                "static size_t %s%s(uint thneed_axis)\n"
                "{ return thneed_axis == 0 ? %s : thneed_axis == 1 ? %s : %s; }\n"
                "#undef %s\n#define %s %s%s\n",
                writer->prefix, name, texts[0], texts[1], texts[2], name, name, writer->prefix, name);
    }
    fprintf(writer->out, "#undef get_work_dim\n#define get_work_dim() %zuU\n",
            writer->wrapping->launches[0]->dimensions);
}

static const struct argument *argument_of(const struct writer *writer, size_t copy, size_t place)
{
    return &writer->wrapping->launches[copy]->arguments.items[place];
}

static uint64_t number_of(const struct writer *writer, size_t copy, size_t place)
{
    struct bytes scalar = argument_of(writer, copy, place)->scalar;
    uint64_t number = 0;
    memcpy(&number, scalar.data, min_size(scalar.size, sizeof number));
    return number;
}

static const char *chosen_scalar(const struct writer *writer, struct ir_type type, size_t place)
{
    size_t count = writer->wrapping->launch_count;
    uint64_t first = number_of(writer, 0, place), step = number_of(writer, 1, place) - first;
    bool is_linear = type.kind == TYPE_INTEGER && type.length == 1;
    for (size_t copy = 0; copy < count; copy++)
        is_linear &= number_of(writer, copy, place) == first + copy * step;
    const char *name = type_name(writer->arena, type, false);
    if (is_linear)
        return TEXT("(%s)(%" PRIu64 "UL + thneed_copy * %" PRIu64 "UL)", name, first, step);
    type.kind = TYPE_INTEGER;
    fprintf(writer->out, "__constant %s %stable%zu[] = {", type_name(writer->arena, type, false),
            writer->prefix, place);
    for (size_t copy = 0; copy < count; copy++)
        fprintf(writer->out, "%s, ",
                literal_of_bytes(writer->arena, type, argument_of(writer, copy, place)->scalar));
    fputs("};\n", writer->out);
    return TEXT("as_%s(%stable%zu[thneed_copy])", name, writer->prefix, place);
}

static const char *pointer_text(struct writer *writer, const struct parameter *parameter, size_t copy,
                                size_t place)
{
    return TEXT("(%s void *)%s", space_name(parameter->value->spaces),
                signature_add(&writer->signature, parameter, argument_of(writer, copy, place)));
}

static const char *number_text(struct writer *writer, const struct parameter *parameter, size_t place,
                               bool differs)
{
    const struct argument *argument = argument_of(writer, 0, place);
    struct ir_type type = parameter->value->type;
    bool is_baked =
        argument->kind == ARGUMENT_SCALAR &&
        (type.kind == TYPE_FLOAT ? writer->wrapping->bakes_floats : writer->wrapping->bakes_integers);
    const char *text = differs    ? chosen_scalar(writer, type, place)
                       : is_baked ? literal_of_bytes(writer->arena, type, argument->scalar)
                                  : signature_add(&writer->signature, parameter, argument);
    return type.length > 1 ? TEXT("as_%s%u(%s)", parameter->element, type.length, text) : text;
}

static const char *argument_text(struct writer *writer, size_t place)
{
    const struct parameter *parameter = &writer->wrapping->kernel->parameters.items[place];
    size_t count = writer->wrapping->launch_count;
    bool differs = false;
    for (size_t copy = 1; copy < count; copy++)
        differs |= !arguments_equal(argument_of(writer, 0, place), argument_of(writer, copy, place));
    if (parameter->kind == PARAMETER_NUMBER)
        return number_text(writer, parameter, place, differs);
    if (parameter->kind != PARAMETER_POINTER)
        return signature_add(&writer->signature, parameter, argument_of(writer, 0, place));
    const char *text = pointer_text(writer, parameter, 0, place);
    for (size_t copy = 1; differs && copy < count; copy++)
        text = TEXT("thneed_copy == %zu ? %s : %s", copy, pointer_text(writer, parameter, copy, place), text);
    return text;
}

void write_callee(struct arena *arena, FILE *out, const struct kernel *kernel, const struct program *program)
{
    /* As functions, the program's other kernels cost neither time to compile nor room in the binary. */
    bool demotes = kernel->can_demote_kernels;
    struct bytes source = program->units.items[0].code;
    /* The wrapper's own parameters carry this. Oclgrind cannot run what LLVM leaves where it inlines it. */
    fputs("#define restrict\n#define __restrict\n#define __restrict__\n", out);
    if (demotes)
        fputs("#define __kernel static\n#define kernel static\n", out);
    fprintf(out, "#line 1\n%s", (const char *)arena_copy(arena, source.data, source.size));
    fputs("\n\n#undef restrict\n", out);
    if (demotes)
        fputs("#undef __kernel\n#undef kernel\n", out);
}

struct generated write_wrapper(struct arena *arena, const thneed_model *model,
                               const struct wrapping *wrapping)
{
    const struct launch *first = wrapping->launches[0];
    size_t count = wrapping->launch_count;
    struct text source;
    text_open(arena, &source);
    struct writer writer = {arena,
                            wrapping,
                            {.arena = arena, .model = model},
                            source.out,
                            min_size(first->dimensions, 2),
                            arena_format(arena, "thneed%zu_", wrapping->program->units.items[0].code.size)};
    while (writer.copy_axis > 0 && wrapping->extent[writer.copy_axis - 1] == 1 &&
           wrapping->extent[writer.copy_axis] == 1)
        writer.copy_axis--;
    write_queries(&writer);
    write_callee(arena, source.out, wrapping->kernel, wrapping->program);
    const char *list = "";
    for (size_t place = 0; place < first->arguments.count; place++)
        list = arena_format(arena, "%s%s\n        %s", list, place ? "," : "", argument_text(&writer, place));
    struct launch launch = signature_launch(&writer.signature, first->kernel, count > 1 ? "merged" : "baked");
    signature_write(&writer.signature, source.out, launch.kernel, wrapping->may_restrict);
    fprintf(source.out, "{\n    size_t thneed_copy = %sreal_id(%zu) / %zu;\n    %s(%s);\n}\n", writer.prefix,
            writer.copy_axis, wrapping->extent[writer.copy_axis], first->kernel, list);
    launch.dimensions = count > 1 ? max_size(first->dimensions, writer.copy_axis + 1) : first->dimensions;
    for (size_t axis = 0; axis < launch.dimensions; axis++)
        launch.global[axis] = wrapping->extent[axis] * (axis == writer.copy_axis ? count : 1);
    return (struct generated){text_close(arena, &source), launch};
}
