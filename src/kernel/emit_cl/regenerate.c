#include "kernel/emit_cl/writer.h"
#include "kernel/text.h"

#define TEXT(...) arena_format(writer->arena, __VA_ARGS__)

static const char *parameter_text(const struct bundle_writer *writer, struct signature *signature,
                                  size_t place)
{
    const struct bundle *bundle = writer->bundle;
    const struct parameter *parameter = &bundle->kernel->parameters.items[place];
    const struct packing *packing = &bundle->packings[place];
    struct argument argument = bundle->launch->arguments.items[place];
    if (argument.kind == ARGUMENT_SCALAR && parameter->value->type.kind == TYPE_INTEGER)
        return literal_of_bytes(writer->arena, parameter->value->type, argument.scalar);
    argument.view = packing->is_packed ? packing->view : argument.view;
    const char *name = signature_add(signature, parameter, &argument);
    if (parameter->kind != PARAMETER_POINTER)
        return name;
    name = TEXT("((%s)%s)", piece_type(writer, parameter->value), name);
    if (!packing->is_packed)
        return name;
    return TEXT("(%s + (member * %zu - %zuL))", name, packing->length, packing->start * bundle->width);
}

static void write_variables(const struct bundle_writer *writer, const struct value *value)
{
    for (size_t piece = 0; value->type.kind != TYPE_VOID && piece < piece_count(writer, value); piece++) {
        const char *name = piece_name(writer, value, piece), *type = piece_type(writer, value);
        fprintf(writer->out, "    %s %s;\n", type, name);
        if (value->opcode == IR_PHI)
            fprintf(writer->out, "    %s next_%s;\n", type, name);
        if (value->opcode == IR_ALLOCA)
            fprintf(writer->out, "    uchar room_%s[%zu] __attribute__((aligned(%zu)));\n", name,
                    round_up(value->size, value->alignment), value->alignment);
    }
}

static void write_jump(const struct bundle_writer *writer, size_t from, size_t to)
{
    fputs("    {\n", writer->out);
    EACH (item, writer->bundle->kernel->blocks.items[to].values) {
        const struct value *phi = *item;
        EACH (source, phi->targets)
            for (size_t piece = 0;
                 phi->opcode == IR_PHI && *source == from && piece < piece_count(writer, phi); piece++)
                fprintf(writer->out, "        next_%s = %s;\n", piece_name(writer, phi, piece),
                        operand_text(writer, phi, piece, OPERAND(phi, INDEX_IN(phi->targets, source))));
    }
    fprintf(writer->out, "        goto block%zu_%zu;\n    }\n", writer->part, to);
}

static void write_block(const struct bundle_writer *writer, const struct block *block)
{
    const struct value *branch = LAST(block->values);
    fprintf(writer->out, "block%zu_%zu:;\n", writer->part, branch->block);
    EACH (value, block->values)
        if (*value != branch)
            write_statements(writer, *value);
    for (size_t i = branch->targets.count; i-- > 0;) {
        if (!is_target_live(&writer->bundle->lanes, branch, i))
            continue;
        if (i)
            fprintf(writer->out, "    if (%s == %s)\n", operand_text(writer, branch, 0, OPERAND(branch, 0)),
                    operand_text(writer, branch, 0, OPERAND(branch, i)));
        write_jump(writer, branch->block, branch->targets.items[i]);
    }
    if (branch->opcode == IR_RETURN)
        fprintf(writer->out, "    goto end%zu;\n", writer->part);
}

static void write_bundle(struct bundle_writer *writer, struct signature *signature)
{
    const struct kernel *kernel = writer->bundle->kernel;
    writer->parameters = NEW(writer->arena, const char *, kernel->parameters.count);
    for (size_t place = 0; place < kernel->parameters.count; place++)
        writer->parameters[place] = parameter_text(writer, signature, place);
    fprintf(writer->out, "    { /* %s */\n", kernel->name);
    EACH (value, kernel->values)
        if ((*value)->block != NONE)
            write_variables(writer, *value);
    EACH (block, kernel->blocks)
        if (writer->bundle->lanes.is_live[INDEX_IN(kernel->blocks, block)])
            write_block(writer, block);
    fprintf(writer->out, "end%zu:;\n    }\n", writer->part);
}

/* A sampler's flags, as clang numbers them. */
enum { SAMPLER_NORMALIZED = 0x1, SAMPLER_ADDRESSING = 0xe, SAMPLER_LINEAR = 0x20 };

static void write_preamble(struct arena *arena, FILE *out, const struct bundle *bundles, size_t count)
{
    unsigned float_bits = 0;
    bool writes_volumes = false;
    for (size_t part = 0; part < count; part++) {
        EACH (value, bundles[part].kernel->values) {
            float_bits |= (*value)->type.kind == TYPE_FLOAT ? (*value)->type.bits : 0;
            for (size_t copy = 0; (*value)->opcode == IR_SAMPLER && copy <= (bundles->border != NULL); copy++)
                write_sampler(out, arena_format(arena, "sampler%zu_%zu", part + copy, (*value)->index),
                              (*value)->number & SAMPLER_NORMALIZED,
                              ((*value)->number & SAMPLER_ADDRESSING) >> 1,
                              (*value)->number & SAMPLER_LINEAR);
        }
        EACH (parameter, bundles[part].kernel->parameters)
            writes_volumes |= parameter->is_written && strcmp(parameter->type_name, "image3d_t") == 0;
    }
    if (float_bits & 16)
        fputs("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n", out);
    if (float_bits & 64)
        fputs("#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n", out);
    if (writes_volumes)
        fputs("#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable\n", out);
}

/* Neighbors keep the members that they stand in for, and so share what those read. */
static void write_ids(FILE *out, const struct bundle *bundle)
{
    struct family family = bundle->lanes.family;
    size_t bundles = family.count / bundle->width;
    for (size_t axis = 0; axis < 3; axis++)
        fprintf(out, "    ulong id%zu = get_global_id(%zu);\n", axis, axis);
    if (family.count == 1) {
        fputs("    long member = 0;\n", out);
        return;
    }
    fprintf(out, "    uint place = id%zu;\n", family.axis);
    if (family.is_interior) {
        fprintf(out, "    long member = place * %zu;\n    id%zu = %zu;\n", bundle->width, family.axis,
                family.start);
        return;
    }
    fprintf(out, "    long member = place / %zu %% %zu * %zu;\n", family.stride, bundles, bundle->width);
    fprintf(out, "    id%zu = place / %zu * %zu + place %% %zu;\n", family.axis, family.stride * bundles,
            family.stride * family.count, family.stride);
}

/* The border's work-items follow those that stand for the interior. */
static void write_border(struct bundle_writer *writer, struct signature *signature,
                         const struct bundle *interior)
{
    struct family family = interior->lanes.family;
    size_t bundles = family.count / interior->width;
    fprintf(writer->out,
            "    if (place >= %zu) {\n    place -= %zu;\n    member = 0;\n    id%zu = place < %zu ? place : "
            "place + %zu;\n",
            bundles, bundles, family.axis, family.start, family.count);
    write_bundle(writer, signature);
    fputs("    return;\n    }\n", writer->out);
}

struct generated regenerate(struct arena *arena, const thneed_model *model, const struct bundle *bundles,
                            size_t count, const size_t extent[3])
{
    struct signature signature = {.arena = arena, .model = model};
    struct text body, source;
    text_open(arena, &body);
    write_ids(body.out, bundles);
    if (bundles->border)
        write_border(&(struct bundle_writer){arena, body.out, bundles->border, .part = count}, &signature,
                     bundles);
    for (size_t part = 0; part < count; part++)
        write_bundle(&(struct bundle_writer){arena, body.out, &bundles[part], .part = part}, &signature);
    struct launch launch =
        signature_launch(&signature, bundles->launch->kernel,
                         count > 1 ? "fused" : arena_format(arena, "by%zu", bundles->width));
    launch.dimensions = bundles->launch->dimensions;
    memcpy(launch.global, extent, launch.dimensions * sizeof *extent);
    struct family family = bundles->lanes.family;
    size_t bundled = family.is_interior ? family.count : extent[family.axis];
    launch.global[family.axis] -= bundled - bundled / bundles->width;
    text_open(arena, &source);
    write_preamble(arena, source.out, bundles, count);
    signature_write(&signature, source.out, launch.kernel, true);
    fprintf(source.out, "{\n%s}\n", text_close(arena, &body));
    return (struct generated){text_close(arena, &source), launch};
}
