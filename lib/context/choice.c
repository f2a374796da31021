#include "context/choice.h"

#include "base/error.h"

#include <strings.h>

const char *const slvi_transport_names[SLVI_TRANSPORTS] = {"self", "peer", "direct", "staged", "ccl"};

static bool is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && strncasecmp(text, word, length) == 0;
}

static slv_status allow(const char *name, size_t length, slvi_choice *choice)
{
    const bool tunes = is_word(name, length, "tune"), automatic = tunes || is_word(name, length, "auto");
    bool known = automatic;
    choice->tunes |= tunes;
    choice->automatic |= automatic;
    for (int id = 0; id < SLVI_TRANSPORTS; id++) {
        const bool named = is_word(name, length, slvi_transport_names[id]);
        known |= named;
        choice->names[id] |= named;
        /* `ccl` has a rule of its own, which a program that has not asked for it may not keep. */
        choice->allows[id] |= named || (automatic && id != SLVI_CCL);
    }
    if (known)
        return SLV_OK;
    return SLVI_FAIL(SLV_ERR_ARGUMENT,
                     "unknown transport '%.*s'; the choices are " SLVI_TRANSPORT_CHOICES
                     ", or several with commas",
                     (int)length, name);
}

slv_status slvi_choice_parse(const char *text, const char *why_not_direct, slvi_choice *choice)
{
    *choice = (slvi_choice){.allows[SLVI_SELF] = true};
    text += strspn(text, ", ");
    do {
        size_t length = strcspn(text, ", ");
        SLVI_TRY(allow(text, length, choice));
        text += length + strspn(text + length, ", ");
    } while (*text);

    const bool only_direct = choice->allows[SLVI_DIRECT] && !choice->allows[SLVI_PEER] &&
                             !choice->allows[SLVI_STAGED] && !choice->allows[SLVI_CCL];
    if (only_direct && why_not_direct)
        return SLVI_FAIL(
            SLV_ERR_UNSUPPORTED,
            "transport 'direct' needs a GPU-aware MPI, and %s; the other choices are auto, self, "
            "peer, staged, ccl, tune",
            why_not_direct);
    return SLV_OK;
}
