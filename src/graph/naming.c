#include "graph/naming.h"

#include <string.h>

/* They separate things on a command line. */
static bool is_forbidden(char character)
{
    return (unsigned char)character < ' ' || strchr("=/:\x7f", character);
}

const char *fault_of_name(const char *name)
{
    for (const char *at = name; *at; at++)
        if (is_forbidden(*at))
            return "a name cannot hold =, /, : or a control character";
    return *name ? NULL : "the name is empty";
}

const char *usable_name(struct arena *arena, const char *name)
{
    char *copy = repair_encoding(arena_format(arena, "%s", *name ? name : "_"));
    for (char *at = copy; *at; at++)
        if (is_forbidden(*at) || *at == ',')
            *at = '_';
    return copy;
}

void rename_port(thneed_port *port, const char *name)
{
    const char *first = port->alias ? port->alias : port->name;
    port->alias = strcmp(first, name) == 0 ? NULL : first;
    port->name = name;
}

void rename_entry(struct arena *arena, thneed_model *model, size_t entry, const char *name)
{
    if (!model->entry_aliases.count)
        model->entry_aliases = model->entries;
    DETACH(arena, model->entries);
    model->entries.items[entry] = name;
}

static bool is_coarser(const size_t *coarse, size_t coarse_rank, const size_t *fine, size_t fine_rank)
{
    for (size_t axis = 0, taken = 0; axis < coarse_rank; axis++) {
        size_t size = 1;
        while (size < coarse[axis] && taken < fine_rank)
            size = multiply_sizes(size, fine[taken++]);
        if (size != coarse[axis])
            return false;
    }
    return true;
}

bool shapes_agree(const size_t *one, size_t one_rank, const size_t *other, size_t other_rank)
{
    return is_coarser(one, one_rank, other, other_rank) || is_coarser(other, other_rank, one, one_rank);
}

const char *port_type_text(struct arena *arena, const thneed_port *port)
{
    const char *sizes =
        arena_format(arena, "%zu", port->rank ? *port->shape : port->size / thneed_type_size(port->type));
    for (size_t axis = 1; axis < port->rank; axis++)
        sizes = arena_format(arena, "%sx%zu", sizes, port->shape[axis]);
    return arena_format(arena, "%s[%s]", thneed_type_name(port->type), sizes);
}
