#include "base/temporary.h"
#include "replay/core/session.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static uint64_t resident_pages(void)
{
    char text[128];
    FILE *statm = fopen("/proc/self/statm", "re");
    const char *second = statm && fgets(text, sizeof text, statm) ? strchr(text, ' ') : NULL;
    if (statm)
        fclose(statm);
    return second ? strtoull(second, NULL, 10) : 0;
}

thneed_status report_with_host(const thneed_model *model, struct device_facts *device,
                               thneed_report_format format, char **report)
{
    if (device) {
        uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
        device->host_total = page * (uint64_t)sysconf(_SC_PHYS_PAGES);
        device->host_free = page * (uint64_t)sysconf(_SC_AVPHYS_PAGES);
        device->process_resident = page * resident_pages();
    }
    return memory_report(model, device, format, report);
}

/* A key, unlike a thread-local variable, frees the text when its thread ends. */
static pthread_key_t last_report;
static bool has_key;

static void create_key(void)
{
    has_key = pthread_key_create(&last_report, free) == 0;
}

static bool find_key(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_key);
    return has_key;
}

const char *thneed_last_memory_report(void)
{
    return find_key() ? pthread_getspecific(last_report) : NULL;
}

static void keep_report(char *report)
{
    char *old = find_key() ? pthread_getspecific(last_report) : NULL;
    free(has_key && pthread_setspecific(last_report, report) == 0 ? old : report);
}

static const char *dump_folder(const thneed_session_options *options)
{
    const char *wanted = getenv("THNEED_DUMP");
    const char *folders[] = {options->dump_folder, getenv("THNEED_DUMP_DIR"), temporary_root()};
    if (options->no_dump || (wanted && strcmp(wanted, "0") == 0))
        return NULL;
    size_t first = 0;
    while (!folders[first] || !*folders[first])
        first++;
    return folders[first];
}

static bool write_dump(const char *folder, const char *error, const char *report, char *path, size_t size)
{
    char stamp[32];
    struct tm now;
    strftime(stamp, sizeof stamp, "%Y%m%dT%H%M%SZ", gmtime_r(&(time_t){time(NULL)}, &now));
    snprintf(path, size, "%s/thneed-memory-%s-XXXXXX.txt", folder, stamp);
    int descriptor = mkostemps(path, (int)strlen(".txt"), O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool written = dprintf(descriptor, "%s\n\n%s", error, report) >= 0;
    return close(descriptor) == 0 && written;
}

void explain_memory_failure(const thneed_model *model, struct device_facts *device,
                            const thneed_session_options *options)
{
    char error[1024], path[PATH_MAX], *report = NULL;
    snprintf(error, sizeof error, "%s; the model has %zu bytes of weights, %zu of state and %zu of scratch",
             thneed_last_error(), model_role_size(model, ROLE_WEIGHTS), model_role_size(model, ROLE_STATE),
             model_role_size(model, ROLE_SCRATCH));
    const char *folder = report_with_host(model, device, THNEED_REPORT_TEXT, &report) == THNEED_OK
                             ? dump_folder(options)
                             : NULL;
    if (!folder)
        error_set("%s", error);
    else if (write_dump(folder, error, report, path, sizeof path))
        error_set("%s; the memory report is in %s", error, path);
    else
        error_set("%s; the memory report cannot be written to %s: %s", error, folder, strerror(errno));
    keep_report(report);
}
