#include "base/number.h"
#include "serialize/model/format.h"
#include "tools/edit/edit.h"
#include "tools/edit/like.h"

#include <string.h>

enum { MAX_LISTED = 20 };

size_t parse_type(const char *text)
{
    for (size_t type = THNEED_TYPE_UNKNOWN; type <= THNEED_TYPE_FLOAT64; type++)
        if (strcmp(text, thneed_type_name(type)) == 0 || strcmp(text, opencl_type_names[type]) == 0)
            return type;
    return NONE;
}

size_t *parse_shape(struct arena *arena, const char *text, size_t *rank)
{
    size_t *shape = NEW(arena, size_t, MAX_RANK);
    char *rest = arena_format(arena, "%s", text);
    *rank = 0;
    for (const char *size; (size = strsep(&rest, "x,()[] ")) != NULL;)
        if (*size && (*rank == MAX_RANK || !parse_count(size, &shape[(*rank)++])))
            return NULL;
    return *rank ? shape : NULL;
}

/* Inputs, then outputs. */
struct ports {
    thneed_model *model;
    LIST(thneed_port *) all;
    word_list old_names;
};

static size_t find_word(word_list words, const char *wanted)
{
    EACH (word, words)
        if (strcmp(*word, wanted) == 0)
            return INDEX_IN(words, word);
    return NONE;
}

static thneed_status find_port(const struct ports *ports, const char *name, thneed_port **found)
{
    word_list names = {0};
    EACH (port, ports->all)
        *APPEND(&ports->model->arena, names) = (*port)->name;
    size_t index = find_word(names, name);
    index = index == NONE ? find_word(ports->old_names, name) : index;
    ENUMERATE (place, port, ports->all)
        if (index == NONE && (*port)->alias && strcmp((*port)->alias, name) == 0)
            index = place;
    if (index == NONE)
        return FAIL(THNEED_ERROR_USAGE, "there is no input or output %s, expected one of: %s", name,
                    list_text(&ports->model->arena, names, MAX_LISTED));
    *found = ports->all.items[index];
    return THNEED_OK;
}

static thneed_status rename_ports(const struct ports *ports, assignment_list names)
{
    thneed_port **renamed = NEW(&ports->model->arena, thneed_port *, names.count);
    for (size_t i = 0; i < names.count; i++)
        TRY(find_port(ports, names.items[i].target, &renamed[i]));
    for (size_t i = 0; i < names.count; i++)
        rename_port(renamed[i], names.items[i].value);
    for (size_t i = 0; i < names.count; i++)
        EACH (other, ports->all)
            if (*other != renamed[i] && strcmp((*other)->name, renamed[i]->name) == 0)
                return FAIL(THNEED_ERROR_USAGE, "the name %s is taken", renamed[i]->name);
    return THNEED_OK;
}

/* Gives the names that are left for the ports. */
static assignment_list rename_entries(thneed_model *model, assignment_list names)
{
    word_list old = model->entries;
    assignment_list others = {0};
    EACH (name, names) {
        size_t entry = find_word(old, name->target);
        entry = entry == NONE ? find_word(model->entry_aliases, name->target) : entry;
        if (entry != NONE)
            rename_entry(&model->arena, model, entry, name->value);
        else
            *APPEND(&model->arena, others) = *name;
    }
    return others;
}

static thneed_status check_port(struct arena *arena, const thneed_port *port)
{
    size_t size = thneed_type_size(port->type);
    if (port->size % size)
        return FAIL(THNEED_ERROR_USAGE, "%s has %zu bytes, which is no whole number of %s", port->name,
                    port->size, thneed_type_name(port->type));
    for (size_t axis = 0; axis < port->rank; axis++)
        size = multiply_sizes(size, port->shape[axis]);
    if (port->rank && size != port->size)
        return FAIL(THNEED_ERROR_USAGE,
                    "%s has %zu elements of type %s, expected a --shape with as many, not %s", port->name,
                    port->size / thneed_type_size(port->type), thneed_type_name(port->type),
                    sizes_text(arena, port->shape, port->rank));
    return THNEED_OK;
}

static bool names_argument(const thneed_model *model, const char *target)
{
    return strchr(target, ':') && port_find(&model->inputs, target) == NONE &&
           port_find(&model->outputs, target) == NONE;
}

thneed_status edit_ports(thneed_model *model, const struct edits *edits)
{
    struct ports ports = {.model = model};
    port_list *sides[] = {&model->inputs, &model->outputs};
    for (size_t side = 0; side < COUNT_OF(sides); side++)
        EACH (port, *sides[side]) {
            *APPEND(&model->arena, ports.all) = &port->info;
            *APPEND(&model->arena, ports.old_names) = port->info.name;
        }
    thneed_model before = *model;
    DETACH(&model->arena, before.inputs);
    DETACH(&model->arena, before.outputs);
    TRY(rename_ports(&ports, rename_entries(model, edits->names)));
    if (edits->like)
        TRY(describe_ports_like(model, edits->like));
    thneed_port *port;
    EACH (type, edits->types)
        if (!names_argument(&before, type->target)) {
            TRY(find_port(&ports, type->target, &port));
            if (thneed_type_size(port->type) != thneed_type_size(parse_type(type->value)))
                port->rank = 0;
            port->type = parse_type(type->value);
        }
    EACH (shape, edits->shapes) {
        TRY(find_port(&ports, shape->target, &port));
        port->shape = parse_shape(&model->arena, shape->value, &port->rank);
    }
    EACH (edited, ports.all)
        TRY(check_port(&model->arena, *edited));
    return THNEED_OK;
}

thneed_status edit_argument_types(thneed_model *model, assignment_list types)
{
    EACH (type, types) {
        struct launch_place place;
        if (!names_argument(model, type->target))
            continue;
        TRY_WITHIN(find_place(&model->arena, model, type->target, &place), "--type %s", type->target);
        EACH (command, place.commands) {
            struct launch *launch = &model->commands.items[*command].launch;
            /* A tensor is a view, whichever of its arguments the user names. */
            EACH (argument, launch->arguments)
                if (argument->kind == ARGUMENT_VIEW &&
                    argument->view == launch->arguments.items[place.argument].view)
                    argument->type = parse_type(type->value);
        }
    }
    return THNEED_OK;
}
