#include "habit.h"

static const struct {
    const char *name;
    const Habit *habits;
} families[] = {
    {"memory", memory_habits},
    {"images", image_habits},
    {"image_views", image_view_habits},
    {"transfers", transfer_habits},
    {"host_memory", host_memory_habits},
    {"decoys", decoy_habits},
    {"commands", command_habits},
    {"ordering", ordering_habits},
    {"fine_print", fine_print_habits},
    {"arguments", argument_habits},
    {"programs", program_habits},
    {"state", state_habits},
    {"rings", ring_habits},
    {"late_uploads", late_upload_habits},
    {"workloads", workload_habits},
    {"startup", startup_habits},
    {"feedback", feedback_habits},
    {"host_steps", host_step_habits},
    {"unrecordable", unrecordable_habits},
    {"irregular", irregular_habits},
    {"misleading", misleading_habits},
    {"late_changes", late_change_habits},
    {"conditional", conditional_habits},
    {"entries", entry_habits},
    {"numbers", number_habits},
    {"pointers", pointer_habits},
    {"embedded", embedded_habits},
};

static void list_habits(void)
{
    for (size_t i = 0; i < COUNT(families); i++) {
        for (const Habit *habit = families[i].habits; habit->name; habit++) {
            printf("{\"name\": \"%s\", \"family\": \"%s\", ", habit->name, families[i].name);
            print_layout(&habit->layout);
            printf("}\n");
        }
    }
}

static const Habit *find_habit(const char *name)
{
    for (size_t i = 0; i < COUNT(families); i++)
        for (const Habit *habit = families[i].habits; habit->name; habit++)
            if (!strcmp(habit->name, name))
                return habit;
    fail("no such habit; --list names them");
}

int main(int argc, char **argv)
{
    if (argc == 2 && !strcmp(argv[1], "--list")) {
        list_habits();
        return 0;
    }
    if (argc != 4)
        fail("usage: habits NAME INPUT OUTPUT | habits --list");
    const Habit *habit = find_habit(argv[1]);
    load_frames(&habit->layout, argv[2]);
    open_device(1);
    habit->run();
    close_device();
    save_frames(argv[3]);
    return 0;
}
