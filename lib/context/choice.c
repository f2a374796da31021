#include "context/choice.h"

#include "base/error.h"

#include <strings.h>

const char *const slvi_transport_names[SLVI_TRANSPORTS] = {"self", "peer", "direct", "staged"};

static bool is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && strncasecmp(text, word, length) == 0;
}

static slv_status allow(const char *name, size_t length, slvi_choice *choice)
{
    bool automatic = is_word(name, length, "auto"), known = automatic;
    choice->automatic |= automatic;
    for (int id = 0; id < SLVI_TRANSPORTS; id++)
        if (automatic || is_word(name, length, slvi_transport_names[id]))
            known = choice->allows[id] = true;
    if (known)
        return SLV_OK;
    return SLVI_FAIL(SLV_ERR_ARGUMENT,
                     "unknown transport '%.*s'; the choices are auto, self, peer, direct, staged, or several "
                     "with commas",
                     (int)length, name);
}

slv_status slvi_choice_parse(const char *text, const char *why_not_direct, slvi_choice *choice)
{
    *choice = (slvi_choice){.allows[SLVI_SELF] = true};
    do {
        size_t length = strcspn(text, ", ");
        SLVI_TRY(allow(text, length, choice));
        text += length + strspn(text + length, ", ");
    } while (*text);

    bool only_direct =
        choice->allows[SLVI_DIRECT] && !choice->allows[SLVI_PEER] && !choice->allows[SLVI_STAGED];
    if (only_direct && why_not_direct)
        return SLVI_FAIL(
            SLV_ERR_UNSUPPORTED,
            "transport 'direct' needs a GPU-aware MPI, and %s; the other choices are auto, self, "
            "peer, staged",
            why_not_direct);
    return SLV_OK;
}
