#include "kernel/emit_cl/tracer.h"

#include "base/embed.h"
#include "kernel/emit_cl/writer.h"
#include "kernel/text.h"

EMBED_TEXT(tracer_prelude, "kernels/tracer.cl");

enum { MAX_GRANULE = 4, MAX_INLINED_SITES = 12 };

struct writer {
    struct arena *arena;
    FILE *out;
    const struct kernel *kernel;
    struct dependence dependence;
};

#define TEXT(...) arena_format(writer->arena, __VA_ARGS__)

static bool is_fixed(const struct writer *writer, const struct value *value)
{
    return writer->dependence.is_fixed[value->index];
}

static const char *text_of(const struct writer *writer, const struct value *value)
{
    return value->opcode == IR_CONSTANT ? literal(writer->arena, value->type, value->numbers.items)
                                        : TEXT("v%zu", value->index);
}

static const char *type_of(const struct writer *writer, const struct value *value)
{
    return value->type.kind == TYPE_POINTER ? "long" : type_name(writer->arena, value->type, false);
}

static const char *computation(const struct writer *writer, const struct value *value)
{
    size_t number = value->number;
    if (value->opcode == IR_PARAMETER && value->roots)
        return TEXT("shape->parameters[%zu].size ? POINTER_TO(%zu) : 0", number, number);
    if (value->opcode == IR_PARAMETER)
        return TEXT("*(__global const %s *)shape->parameters[%zu].value", type_of(writer, value), number);
    if (value->opcode == IR_QUERY)
        return query_expression(
            writer->arena, value->name,
            (struct query_texts){TEXT("id%zu", number), TEXT("shape->offset[%zu]", number),
                                 TEXT("shape->global_size[%zu]", number),
                                 TEXT("shape->local_size[%zu]", number), "shape->dimensions"});
    if (value->opcode == IR_CALL && value->call == CALL_IMAGE_SIZE)
        return TEXT("shape->parameters[%zu].extent[%d]", (size_t)OPERAND(value, 0)->number,
                    is_named(value, "get_image_width") ? 0 : 1 + is_named(value, "get_image_depth"));
    const char **operands = NEW(writer->arena, const char *, value->operands.count);
    EACH (operand, value->operands)
        operands[INDEX_IN(value->operands, operand)] = text_of(writer, *operand);
    return expression(writer->arena, value, operands, true);
}

static void write_pixel_mark(const struct writer *writer, const struct access_site *site, const char *place,
                             bool is_certain)
{
    const char *pixel = text_of(writer, site->pixel), *axes[3] = {pixel, "0", "0"};
    for (size_t axis = 0; site->pixel->type.length > 1 && axis < min_size(site->pixel->type.length, 3);
         axis++)
        axes[axis] = component_of(writer->arena, pixel, axis);
    fprintf(writer->out, "    mark_pixel(HERE, %s, %s, %s, %s, %d);\n", place, axes[0], axes[1], axes[2],
            is_certain);
}

static void write_mark(const struct writer *writer, const struct access_site *site, bool is_certain)
{
    uint64_t roots = site->pointer->roots;
    const struct value *extent = site->pixel ? site->pixel : site->size_operand;
    if (site->writes && roots)
        fputs("    has_written = true;\n", writer->out);
    if (!roots || !is_fixed(writer, site->pointer) || (extent ? !is_fixed(writer, extent) : !site->size)) {
        for (int place = 0; place < MAX_PARAMETERS; place++)
            if (roots >> place & 1)
                fprintf(writer->out, "    raise_flag(HERE, %d, %s_ANYWHERE);\n", place,
                        site->writes ? "WRITES" : "READS");
        return;
    }
    const char *pointer = text_of(writer, site->pointer);
    const char *place =
        roots & (roots - 1) ? TEXT("PLACE_OF(%s)", pointer) : TEXT("%d", __builtin_ctzll(roots));
    if (site->pixel)
        write_pixel_mark(writer, site, place, is_certain);
    else
        fprintf(writer->out, "    mark_%s(HERE, %s, %s, %s, %d);\n", site->writes ? "write" : "read", place,
                pointer, extent ? text_of(writer, extent) : TEXT("%zu", site->size), is_certain);
}

static void write_values(const struct writer *writer, size_t block)
{
    EACH (item, writer->kernel->blocks.items[block].values) {
        const struct value *value = *item;
        struct access_site sites[MAX_SITES];
        if (is_fixed(writer, value))
            fprintf(writer->out, "    v%zu = %s;\n", value->index,
                    value->opcode == IR_PHI ? TEXT("next%zu", value->index) : computation(writer, value));
        for (size_t i = 0, count = value_access_sites(value, sites); i < count; i++)
            write_mark(writer, &sites[i], !writer->dependence.is_uncertain[block]);
    }
}

/* From block `from`, or with NONE from wherever data has led. */
static void write_jump(const struct writer *writer, size_t from, size_t to)
{
    if (to == NONE) {
        fputs("    goto end;\n", writer->out);
        return;
    }
    EACH (item, writer->kernel->blocks.items[to].values) {
        const struct value *phi = *item;
        if (phi->opcode != IR_PHI || !is_fixed(writer, phi))
            continue;
        ENUMERATE (index, source, phi->targets)
            if (from == NONE ? leaves_by_data(writer->kernel, &writer->dependence, *source) : *source == from)
                fprintf(writer->out, "    next%zu = %s;\n", phi->index, text_of(writer, OPERAND(phi, index)));
    }
    fprintf(writer->out, "    goto block%zu;\n", to);
}

/* Marks all that the uncertain blocks from these on may touch, and goes on where their paths meet again. */
static void write_detour(const struct writer *writer, size_t from, const size_t *entries, size_t entry_count)
{
    const struct dependence *dependence = &writer->dependence;
    bool *is_reached = NEW(writer->arena, bool, writer->kernel->blocks.count);
    for (size_t i = 0; i < entry_count; i++)
        reach_blocks(writer->kernel, entries[i], dependence->is_uncertain, is_reached);
    for (size_t block = 0; block < writer->kernel->blocks.count; block++)
        if (is_reached[block])
            write_values(writer, block);
    while (from != NONE && dependence->is_uncertain[from])
        from = dependence->postdominator[from];
    write_jump(writer, NONE, from);
}

static void write_branch(const struct writer *writer, const struct value *branch)
{
    const struct dependence *dependence = &writer->dependence;
    if (branch->opcode == IR_RETURN) {
        write_jump(writer, NONE, NONE);
        return;
    }
    if (leaves_by_data(writer->kernel, dependence, branch->block)) {
        write_detour(writer, dependence->postdominator[branch->block], branch->targets.items,
                     branch->targets.count);
        return;
    }
    for (size_t i = branch->targets.count; i-- > 0;) {
        size_t target = branch->targets.items[i];
        if (i)
            fprintf(writer->out, "    if (%s == %s)\n", text_of(writer, OPERAND(branch, 0)),
                    text_of(writer, OPERAND(branch, i)));
        fputs("    {\n", writer->out);
        if (dependence->is_uncertain[target])
            write_detour(writer, target, &target, 1);
        else
            write_jump(writer, branch->block, target);
        fputs("    }\n", writer->out);
    }
}

static void write_kernel(const struct writer *writer)
{
    fputs("__kernel void " TRACER_NAME
          "(__global const launch *restrict shape, volatile __global uint *restrict cells,\n"
          "                    volatile __global findings *restrict found)\n"
          "{\n"
          "    if (get_global_id(0) >= shape->items)\n"
          "        return;\n"
          "    uint item = get_global_id(0) + 1, width = shape->global_size[0], height = "
          "shape->global_size[1];\n"
          "    ulong id0 = (item - 1) % width, id1 = (item - 1) / width % height, id2 = (item - 1) / width / "
          "height;\n"
          "    bool has_written = false;\n",
          writer->out);
    EACH (item, writer->kernel->values) {
        const struct value *value = *item;
        if (!is_fixed(writer, value) || value->opcode == IR_CONSTANT)
            continue;
        fprintf(writer->out, "    %s v%zu = %s;\n", type_of(writer, value), value->index,
                value->opcode == IR_PARAMETER ? computation(writer, value) : "0");
        if (value->opcode == IR_PHI)
            fprintf(writer->out, "    %s next%zu = 0;\n", type_of(writer, value), value->index);
    }
    for (size_t block = 0; block < writer->kernel->blocks.count; block++) {
        if (writer->dependence.is_uncertain[block])
            continue;
        fprintf(writer->out, "block%zu:;\n", block);
        write_values(writer, block);
        write_branch(writer, terminator(writer->kernel, block));
    }
    fputs("end:\n"
          "    if (has_written) {\n"
          "        mark_active(HERE, 0, id0);\n"
          "        mark_active(HERE, 1, id1);\n"
          "        mark_active(HERE, 2, id2);\n"
          "    }\n"
          "}\n",
          writer->out);
}

/* A coarser granule than the accesses only makes the result less exact. Gives the number of accesses. */
static size_t find_granule(const struct kernel *kernel, size_t *granule)
{
    size_t count = 0, sizes = MAX_GRANULE;
    EACH (value, kernel->values) {
        struct access_site sites[MAX_SITES];
        for (size_t i = value_access_sites(*value, sites); i-- > 0;)
            if (sites[i].pointer->roots) {
                sizes |= sites[i].size | (*value)->alignment;
                count++;
            }
    }
    *granule = min_size(*granule, sizes & -sizes);
    return count;
}

thneed_status write_tracer(struct arena *arena, const struct kernel *kernel, const struct launch *launch,
                           struct tracer *tracer)
{
    struct writer writer = {arena, .kernel = kernel};
    TRY(find_dependence(arena, kernel, launch, &writer.dependence));
    size_t site_count = find_granule(kernel, &tracer->granule);
    struct text source;
    text_open(arena, &source);
    writer.out = source.out;
    fprintf(source.out, "#define GRANULE %zu\n#define INLINING %s\n%s\n", tracer->granule,
            site_count > MAX_INLINED_SITES ? "__attribute__((noinline))" : "", tracer_prelude);
    write_kernel(&writer);
    tracer->source = text_close(arena, &source);
    return THNEED_OK;
}
