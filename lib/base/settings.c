#include "base/settings.h"

#include "base/util.h"

#include <errno.h>
#include <limits.h>
#include <strings.h>

typedef enum kind { TEXT, SWITCH, INTEGER, SECONDS } kind;

typedef struct setting {
    const char *name;
    kind kind;
    size_t offset;
    int64_t least, most;
} setting;

#define AT(member) offsetof(slvi_settings, member)

static const setting table[] = {
    {"SELVAGE_BACKEND", TEXT, AT(backend), 0, 0},
    {"SELVAGE_TRANSPORT", TEXT, AT(transport), 0, 0},
    {"SELVAGE_DEVICE", INTEGER, AT(device), 0, INT_MAX},
    {"SELVAGE_GPU_AWARE", SWITCH, AT(gpu_aware), 0, 0},
    {"SELVAGE_TIMEOUT", SECONDS, AT(timeout), 0, 0},
    {"SELVAGE_CCL_TIMEOUT", SECONDS, AT(ccl_timeout), 0, 0},
    {"SELVAGE_VERIFY", SWITCH, AT(verify), 0, 0},
    {"SELVAGE_PROGRESS_THREAD", SWITCH, AT(progress_thread), 0, 0},
    {"SELVAGE_QUEUE_DIRECT", SWITCH, AT(queue_direct), 0, 0},
    {"SELVAGE_STATS", SWITCH, AT(stats), 0, 0},
    {"SELVAGE_STRICT_SEED", INTEGER, AT(strict_seed), 0, INT64_MAX},
    {"SELVAGE_TEST_NODE_SIZE", INTEGER, AT(node_size), 1, INT_MAX},
    {"SELVAGE_TEST_MESSAGE_BYTES", INTEGER, AT(message_bytes), 1, 1 << 30},
    {"SELVAGE_TEST_BOUNCE_BYTES", INTEGER, AT(bounce_bytes), 1, INT64_MAX},
    {"SELVAGE_TEST_PLANS", INTEGER, AT(max_plans), 1, SLVI_MAX_PLANS},
};

static const slvi_settings defaults = {
    .backend = "auto",
    .transport = "auto",
    .device = -1,
    .gpu_aware = -1,
    .timeout = SLVI_DEFAULT_TIMEOUT,
    .ccl_timeout = 60,
    .node_size = INT_MAX,
    .message_bytes = 1 << 30,
    .bounce_bytes = 1 << 19,
    .max_plans = SLVI_MAX_PLANS,
};

static slv_status parse_switch(const setting *entry, const char *text, int64_t *value)
{
    static const char *const words[] = {"0", "1", "no", "yes", "off", "on", "false", "true"};
    for (int i = 0; i < SLVI_COUNT(words); i++)
        if (strcasecmp(text, words[i]) == 0) {
            *value = i % 2;
            return SLV_OK;
        }
    return SLVI_FAIL(SLV_ERR_ARGUMENT, "%s is '%s'; the choices are 0 and 1", entry->name, text);
}

static slv_status parse_integer(const setting *entry, const char *text, int64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    if (*end || errno || *value < entry->least || *value > entry->most)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "%s is '%s'; give a whole number from %" PRId64 " to %" PRId64,
                         entry->name, text, entry->least, entry->most);
    return SLV_OK;
}

static slv_status parse_seconds(const setting *entry, const char *text, double *value)
{
    char *end;
    *value = strtod(text, &end);
    if (*end || !(*value > 0 && *value <= SLVI_MAX_TIMEOUT))
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "%s is '%s'; give a number of seconds above 0 and up to %.0f",
                         entry->name, text, SLVI_MAX_TIMEOUT);
    return SLV_OK;
}

slv_status slvi_settings_read(slvi_settings *settings)
{
    *settings = defaults;
    for (const setting *entry = table; entry < table + SLVI_COUNT(table); entry++) {
        const char *text = getenv(entry->name);
        void *member = (char *)settings + entry->offset;
        if (!text || !*text)
            continue;
        if (entry->kind == TEXT)
            *(const char **)member = text;
        else if (entry->kind == SWITCH)
            SLVI_TRY(parse_switch(entry, text, member));
        else if (entry->kind == INTEGER)
            SLVI_TRY(parse_integer(entry, text, member));
        else
            SLVI_TRY(parse_seconds(entry, text, member));
    }
    return SLV_OK;
}
