#include "analysis/shapes.h"
#include "base/progress.h"
#include "distill/job.h"
#include "replay/opencl/backend.h"

#define RETURN_IF_RECUT(call)                                                                                \
    do {                                                                                                     \
        if (recut_is_needed(*recut = (call)))                                                                \
            return THNEED_OK;                                                                                \
    } while (0)

/* Verifies a model, and if it gives the app's bytes, observes how it uses its memory. */
static thneed_status examine(struct arena *arena, const struct job *job, struct context *context,
                             const struct assembly *assembly, struct notes *notes,
                             struct verification *verification, struct usage *usage)
{
    struct subject subject = {assembly, .setup_context = context};
    progress_show_step("replaying the app's frames", 0, 0);
    TRY(model_validate(&assembly->model));
    TRY(session_create(context, &assembly->model, SUBMIT_PLAIN, &subject.session));
    thneed_status status = verify_frames(arena, subject, NULL, notes, verification);
    if (status == THNEED_OK && verification->mismatch.frame == NONE) {
        progress_show_step("finding the weights and the state", 0, 0);
        bool may_poison = risk_begin(job, RISK_POISON, &assembly->model, verification->frame_seconds);
        status = risk_end(job, observe_usage(arena, subject, verification, may_poison, notes, usage));
    }
    thneed_session_destroy(subject.session);
    return status;
}

static struct proof prove(struct arena *arena, const struct job *job, struct context *context,
                          struct kernel_cache *kernels, const struct assembly *first, double frame_seconds,
                          struct notes *notes)
{
    progress_show_step("tracing the kernels", 0, 0);
    bool may_trace = risk_begin(job, RISK_TRACERS, &first->model, frame_seconds);
    struct proof proof = prove_from_code(arena, context, may_trace ? kernels : NULL, first, notes);
    risk_end(job, THNEED_OK);
    return proof;
}

/* What the steps have found, once the frames are cut for good. */
struct findings {
    struct port_plan plan;
    struct port_types types;
    struct initial_bytes *initial;
    const struct allocation *observed;
    struct usage usage;
    struct proof proof;
    struct verification verified;
};

static bool keeps_earlier_uploads(const struct port_plan *plan)
{
    for (size_t i = 0; i < plan->candidates->inputs.count; i++)
        EACH (part, plan->inputs[i].parts)
            if (part->kind == FROM_LAST_TIME)
                return true;
    return false;
}

static thneed_status finish(struct arena *arena, const struct job *job, struct context *context,
                            struct kernel_cache *kernels, struct findings found, struct notes *notes,
                            struct refusal *refusal)
{
    const struct layout *layout = found.plan.candidates->layout;
    struct leftovers *leftovers;
    TRY(check_first_input(arena, context, &found.plan, &found.proof, found.initial, notes, &leftovers));
    struct assembly assembly = assemble_model(
        arena, found.plan, found.types,
        confirm_roles(arena, layout, found.observed, &found.usage, &found.proof, leftovers, found.initial));
    TRY(audit_model(arena, &assembly, found.observed, notes));
    if (!found.usage.has_state && !layout->frames->timeline && !keeps_earlier_uploads(&found.plan))
        found.verified.frame_count = layout->frames->count;
    check_other_work(arena, &found.plan, found.observed, found.verified.frame_count, notes);
    check_read_backs(arena, context, &found.plan, notes);
    TRY(take_programs(arena, context, layout->frames->trace, &assembly.model, notes));

    TRY(refuse_differences(job, layout->frames, notes, refusal));
    progress_show_step("finding the ports' shapes", 0, 0);
    apply_marks(arena, &assembly, notes);
    give_ports_shapes(arena, kernels, &assembly.model);
    progress_show_step("checking the model's file", 0, 0);
    return publish(arena, job, context, assembly, found.verified, notes, refusal);
}

static thneed_status lay_out(struct arena *arena, struct kernel_cache *kernels, const struct frames *frames,
                             struct notes *notes, struct recut *recut, struct layout *layout)
{
    frame_command_list commands =
        find_frame_commands(arena, frames, find_written_roots(arena, kernels, frames), notes);
    if (recut)
        RETURN_IF_RECUT(recut_by_uploads(frames, &commands));
    TRY(lay_out_memory(arena, frames, &commands, layout));
    *layout = move_late_writes(arena, layout);
    return THNEED_OK;
}

static thneed_status lay_out_entries(struct arena *arena, struct kernel_cache *kernels,
                                     const struct frames *frames, struct notes *notes, struct layout *layout)
{
    struct layout *parts = NEW(arena, struct layout, frames->timeline->entries.count);
    ENUMERATE (index, entry, frames->timeline->entries)
        TRY(lay_out(arena, kernels, &entry->runs, notes, NULL, &parts[index]));
    return merge_layouts(arena, frames, parts, layout);
}

static thneed_status follow_numbers(struct arena *arena, const struct job *job, struct context *context,
                                    struct kernel_cache *kernels, struct findings *found, struct notes *notes)
{
    TRY(find_formulas(arena, &found->plan, found->types));
    bool may_trace =
        risk_begin(job, RISK_LIMITS, &found->plan.candidates->layout->objects, found->verified.frame_seconds);
    find_limits(arena, context, may_trace ? kernels : NULL, &found->plan, found->types, notes);
    return risk_end(job, THNEED_OK);
}

thneed_status attempt_model(struct arena *arena, const struct job *job, struct context *context,
                            struct kernel_cache *kernels, const struct frames *frames, struct recut *recut,
                            struct refusal *refusal)
{
    struct notes notes = {.arena = arena};
    struct layout layout;
    struct initial_bytes *initial;
    progress_show_step("reading the kernels", 0, 0);
    TRY(frames->timeline ? lay_out_entries(arena, kernels, frames, &notes, &layout)
                         : lay_out(arena, kernels, frames, &notes, recut, &layout));
    if (recut_is_needed(*recut))
        return THNEED_OK;
    progress_show_step("running the app's set-up", 0, 0);
    TRY(find_initial_bytes(arena, context, &layout, 0, &initial));

    /* The first model has a port for every candidate, and all its memory is state. */
    struct candidates candidates;
    TRY(find_candidates(arena, &layout, initial, &candidates));
    struct port_types types = find_types(arena, context, kernels, &candidates);
    struct assembly first =
        assemble_model(arena, require_all(arena, &candidates), types, assign_state(arena, &layout, initial));
    struct verification verified;
    struct usage usage;
    TRY(examine(arena, job, context, &first, &notes, &verified, &usage));
    if (verified.mismatch.frame != NONE) {
        *recut = frames->timeline || frames->trace->sizes_vary
                     ? *recut
                     : recut_by_mismatch(&candidates, verified.mismatch.frame);
        return fail_mismatch(&verified);
    }

    if (!frames->timeline) {
        RETURN_IF_RECUT(recut_by_alike_layers(arena, &layout, &usage, initial, &notes));
        RETURN_IF_RECUT(recut_by_warm_up(&candidates, &usage));
    }
    const struct allocation *observed = assign_roles(arena, &layout, &usage);
    struct proof proof = prove(arena, job, context, kernels, &first, verified.frame_seconds, &notes);
    struct port_evidence evidence = {usage.effects, proof.uploads, verified.is_passed_on, observed};
    struct port_plan plan = decide_ports(arena, &verified.candidates, evidence, &notes);
    RETURN_IF_RECUT(recut_by_repeated_steps(arena, &plan, &notes));
    struct findings found = {plan, types, initial, observed, usage, proof, verified};
    TRY(follow_numbers(arena, job, context, kernels, &found, &notes));
    found.plan = split_into_stages(arena, &found.plan);
    return finish(arena, job, context, kernels, found, &notes, refusal);
}
