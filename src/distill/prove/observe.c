#include "distill/prove/poisoning.h"

static thneed_status try_whole_allocations(struct poisoner *poisoner, bool *is_scratch)
{
    const struct layout *layout = poisoner->baseline->layout;
    memory_part_list parts = {0};
    for (size_t i = 0; i < layout->objects.allocations.count; i++)
        if (poisoner->baseline->changed[i] || layout->rotates[i])
            *APPEND(poisoner->arena, parts) =
                (struct memory_part){i, .span = {0, allocation_size(layout, i)}};
    TRY(poison_parts(poisoner, parts.items, parts.count));
    EACH (part, parts)
        is_scratch[part->allocation] = part->is_scratch;
    return THNEED_OK;
}

/* What is not scratch as a whole may still be in part: a large buffer that also holds weights, or a padded
 * tensor. */
static memory_part_list list_changed_parts(struct arena *arena, const struct layout *layout,
                                           const struct usage *usage)
{
    const index_list *view_offsets = list_view_offsets(arena, &layout->objects);
    memory_part_list parts = {0};
    for (size_t i = 0; i < layout->objects.allocations.count; i++) {
        if (!usage->changed[i] || usage->is_scratch[i] || layout->rotates[i])
            continue;
        span_list runs =
            find_runs(arena, &layout->objects.allocations.items[i], &view_offsets[i], usage->changed[i], 1);
        EACH (run, runs)
            *APPEND(arena, parts) = (struct memory_part){i, *run, .only_changed = true};
    }
    return parts;
}

static thneed_status try_inputs(struct poisoner *poisoner, enum input_effect *effects)
{
    const struct candidates *candidates = poisoner->baseline->assembly->plan.candidates;
    EACH (input, candidates->inputs) {
        if (is_scalar(input))
            continue;
        size_t index = INDEX_IN(candidates->inputs, input);
        const struct allocation *allocation =
            &candidates->layout->objects.allocations.items[input->view.allocation];
        bool is_preserved = input_is_preserved(poisoner->baseline, input), is_unused = false;
        if (!is_preserved && allocation->access != ACCESS_READ)
            TRY(poison_input(poisoner, index, &is_unused));
        effects[index] = is_preserved ? INPUT_PRESERVED : is_unused ? INPUT_UNUSED : INPUT_OVERWRITTEN;
    }
    return THNEED_OK;
}

static bool is_scratch_piece(const struct usage *usage, const struct piece *piece)
{
    EACH (part, usage->parts)
        if (part->allocation == piece->allocation && !part->is_scratch &&
            spans_overlap(part->span, piece->span))
            return false;
    return true;
}

static void find_state(const struct baseline *baseline, struct usage *usage)
{
    const struct baseline_frame *first = &baseline->frames.items[0];
    ENUMERATE (index, piece, baseline->pieces) {
        bool rotates = baseline->layout->rotates[piece->allocation];
        if (usage->is_scratch[piece->allocation] ||
            (!rotates && (!usage->changed[piece->allocation] || is_scratch_piece(usage, piece))))
            continue;
        usage->has_state = true;
        usage->first_frame_changes_state |= rotates || first->before[index] != first->after[index];
    }
}

thneed_status observe_usage(struct arena *arena, struct subject subject,
                            const struct verification *verification, bool may_poison, struct notes *notes,
                            struct usage *usage)
{
    const struct layout *layout = verification->candidates.layout;
    struct baseline baseline;
    TRY(record_baseline(arena, subject.assembly, subject.session, verification->frame_seconds, &baseline));
    struct poisoner poisoner = poisoner_create(arena, &baseline, subject.session);
    *usage =
        (struct usage){baseline.changed, poisoner.intact, NEW(arena, bool, layout->objects.allocations.count),
                       .effects = NEW(arena, enum input_effect, verification->candidates.inputs.count)};
    may_poison &= verification->is_deterministic;
    if (may_poison)
        TRY(try_whole_allocations(&poisoner, usage->is_scratch));
    usage->parts = list_changed_parts(arena, layout, usage);
    if (may_poison) {
        TRY(poison_parts(&poisoner, usage->parts.items, usage->parts.count));
        TRY(try_inputs(&poisoner, usage->effects));
    }
    usage->was_poisoned = may_poison && poisoner.trials_left > 0;
    find_state(&baseline, usage);
    if (poisoner.trials_left == 0)
        add_remark(notes, "the frame has too much state or too many uploads to try each, so an unused upload "
                          "may count as an input");
    return THNEED_OK;
}
