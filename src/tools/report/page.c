#include "base/embed.h"
#include "tools/report/report.h"

#include <string.h>

EMBED_TEXT(page_markup, "src/tools/report/page/page.html");
EMBED_TEXT(page_style, "src/tools/report/page/page.css");
EMBED_TEXT(page_elements, "src/tools/report/page/elements.js");
EMBED_TEXT(page_model, "src/tools/report/page/model.js");
EMBED_TEXT(page_layout, "src/tools/report/page/layout.js");
EMBED_TEXT(page_graph, "src/tools/report/page/graph.js");
EMBED_TEXT(page_time, "src/tools/report/page/time.js");
EMBED_TEXT(page_memory, "src/tools/report/page/memory.js");
EMBED_TEXT(page_sources, "src/tools/report/page/sources.js");
EMBED_TEXT(page_details, "src/tools/report/page/details.js");
EMBED_TEXT(page_main, "src/tools/report/page/main.js");

static thneed_status write_text(struct pending_file *file, const char *text)
{
    return pending_file_write(file, text, strlen(text));
}

/* Copies the markup up to the slot, and moves past that. */
static thneed_status write_until(struct pending_file *file, const char **markup, const char *slot)
{
    const char *start = *markup, *end = strstr(start, slot);
    *markup = end + strlen(slot);
    return pending_file_write(file, start, (size_t)(end - start));
}

/* Only a < can end a script element or change how it is parsed, and JSON has those only in strings. */
static thneed_status write_json(struct pending_file *file, const char *json)
{
    for (const char *bracket; (bracket = strchr(json, '<')); json = bracket + 1) {
        TRY(pending_file_write(file, json, (size_t)(bracket - json)));
        TRY(write_text(file, "\\u003c"));
    }
    return write_text(file, json);
}

static thneed_status write_parts(struct pending_file *file, const char *json)
{
    const char *const scripts[] = {page_elements, page_model,   page_layout,  page_graph, page_time,
                                   page_memory,   page_sources, page_details, page_main};
    const char *markup = page_markup;
    TRY(write_until(file, &markup, "{{style}}"));
    TRY(write_text(file, page_style));
    TRY(write_until(file, &markup, "{{data}}"));
    TRY(write_json(file, json));
    TRY(write_until(file, &markup, "{{scripts}}"));
    for (size_t i = 0; i < COUNT_OF(scripts); i++)
        TRY(write_text(file, scripts[i]));
    return write_text(file, markup);
}

thneed_status page_write(const cJSON *data, struct pending_file *file)
{
    char *json = cJSON_PrintUnformatted(data);
    if (!json)
        return FAIL_MEMORY();
    thneed_status status = write_parts(file, json);
    cJSON_free(json);
    return status;
}
