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
    TRY(model_validate(&assembly->model));
    TRY(session_create(context, &assembly->model, SUBMIT_PLAIN, &subject.session));
    thneed_status status = verify_frames(arena, subject, NULL, notes, verification);
    if (status == THNEED_OK && verification->mismatch.frame == NONE)
        status = job->may_poison ? observe_usage_guarded(arena, subject, verification,
                                                         &job->state->is_poisoning, notes, usage)
                                 : observe_usage(arena, subject, verification, false, notes, usage);
    thneed_session_destroy(subject.session);
    return status;
}

static thneed_status finish(struct arena *arena, const struct job *job, struct context *context,
                            struct assembly assembly, const struct verification *verification,
                            struct notes *notes)
{
    TRY(audit_model(arena, &assembly, notes));
    TRY(check_first_input(arena, context, &assembly, notes));
    TRY(take_programs(arena, context, verification->candidates.layout->frames->trace, &assembly.model,
                      notes));
    if (!job->may_poison)
        add_remark(notes, "the kernels do not bear poisoned memory, so all that changes counts as state");
    return publish(arena, job, context, assembly, *verification, notes);
}

thneed_status attempt_model(struct arena *arena, const struct job *job, struct context *context,
                            const struct frames *frames, struct recut *recut)
{
    struct notes notes = {.arena = arena};
    frame_command_list commands = find_frame_commands(arena, frames, &notes);
    RETURN_IF_RECUT(recut_by_uploads(frames, &commands));

    struct layout layout;
    struct initial_bytes *initial;
    TRY(lay_out_memory(arena, frames, &commands, &layout));
    layout = move_late_writes(arena, &layout);
    TRY(find_initial_bytes(arena, context, &layout, 0, &initial));

    /* The first model has a port for every candidate, and all its memory is state. */
    struct candidates candidates;
    TRY(find_candidates(arena, &layout, initial, &candidates));
    struct port_types types = find_types(arena, context, &candidates);
    struct assembly first =
        assemble_model(arena, require_all(arena, &candidates), types, assign_state(arena, &layout, initial));
    struct verification verified;
    struct usage usage;
    TRY(examine(arena, job, context, &first, &notes, &verified, &usage));
    if (verified.mismatch.frame != NONE) {
        *recut = recut_by_mismatch(&candidates, verified.mismatch.frame);
        return fail_mismatch(&verified);
    }

    RETURN_IF_RECUT(recut_by_alike_layers(arena, &layout, &usage, initial, &notes));
    const struct allocation *allocations = assign_roles(arena, &layout, &usage, initial);
    RETURN_IF_RECUT(recut_by_warm_up(&candidates, allocations));

    struct port_evidence evidence = {usage.effects, verified.is_passed_on, allocations};
    struct port_plan plan = decide_ports(arena, &verified.candidates, evidence, &notes);
    RETURN_IF_RECUT(recut_by_repeated_steps(arena, &plan, &notes));
    plan = split_into_stages(arena, &plan, &notes);
    return finish(arena, job, context, assemble_model(arena, plan, types, allocations), &verified, &notes);
}
