/* Runs copy programs on the CPU, a row at a time. */
#include "base/util.h"
#include "device/cpu.h"

/* Below this, waking the threads costs more than they save: see docs/performance.md. */
enum { WORDS_WORTH_THREADS = 1 << 15 };

/* Inlined for each operation and word size, so that memcpy becomes one move that is safe at any alignment. */
#define SPECIALISED static inline __attribute__((always_inline))

SPECIALISED void move(char *to, const char *from, size_t word, slvi_operation operation)
{
    double wide;
    float narrow;
    if (operation == SLVI_COPY) {
        memcpy(to, from, word);
        return;
    }
    if (operation == SLVI_WIDEN) {
        memcpy(&narrow, from, sizeof narrow);
    } else {
        memcpy(&wide, from, sizeof wide);
        narrow = (float)wide;
    }
    wide = narrow;
    if (operation == SLVI_NARROW)
        memcpy(to, &narrow, sizeof narrow);
    else
        memcpy(to, &wide, sizeof wide);
}

/* Copies `count` words of one field, starting at its word `first`. */
SPECIALISED void copy_words(const slvi_segment *segment, int64_t to, int64_t from, uint32_t first,
                            uint32_t count, size_t word, slvi_operation operation)
{
    const int64_t to_step = segment->to.stride[0], from_step = segment->from.stride[0];
    const uint32_t row = segment->extent[0].value, end = first + count;
    if (segment->ndims == 1 && (segment->from.list || segment->to.list)) {
        const slvi_end source = segment->from, target = segment->to;
        for (uint32_t i = first; i < end; i++)
            move((char *)to + slvi_look_up(&target, i) * to_step,
                 (const char *)from + slvi_look_up(&source, i) * from_step, word, operation);
        return;
    }
    for (uint32_t left_in_row = row - first % row; first < end; left_in_row = row) {
        uint32_t length = (uint32_t)slvi_min(left_in_row, end - first);
        int64_t source = from, target = to;
        slvi_locate(segment, first, &source, &target);
        first += length;
        if (operation == SLVI_COPY && to_step == (int64_t)word && from_step == (int64_t)word) {
            memcpy((void *)target, (const void *)source, length * word);
            continue;
        }
#pragma GCC unroll 4
        for (int64_t i = 0; i < length; i++)
            move((char *)target + i * to_step, (const char *)source + i * from_step, word, operation);
    }
}

static void copy_field(const slvi_segment *segment, int64_t to, int64_t from, uint32_t first, uint32_t count)
{
    if (segment->operation == SLVI_NARROW)
        copy_words(segment, to, from, first, count, 0, SLVI_NARROW);
    else if (segment->operation == SLVI_WIDEN)
        copy_words(segment, to, from, first, count, 0, SLVI_WIDEN);
    else if (segment->operation == SLVI_ROUND)
        copy_words(segment, to, from, first, count, 0, SLVI_ROUND);
    else if (segment->word_bytes == 16)
        copy_words(segment, to, from, first, count, 16, SLVI_COPY);
    else if (segment->word_bytes == 8)
        copy_words(segment, to, from, first, count, 8, SLVI_COPY);
    else if (segment->word_bytes == 4)
        copy_words(segment, to, from, first, count, 4, SLVI_COPY);
    else if (segment->word_bytes == 2)
        copy_words(segment, to, from, first, count, 2, SLVI_COPY);
    else
        copy_words(segment, to, from, first, count, 1, SLVI_COPY);
}

static void copy_tile(const slvi_launch *launch, uint32_t index_of_tile, int64_t parity)
{
    const slvi_tile tile = launch->program.tiles[index_of_tile];
    const slvi_segment *segment = &launch->program.segments[tile.segment];
    const slvi_end *from = &segment->from, *to = &segment->to;
    uint32_t word = tile.first_word;
    uint32_t end = (uint32_t)slvi_min(word + launch->program.tile_words, segment->words);
    while (word < end) {
        uint32_t index = slvi_divide(word, segment->field_words);
        uint32_t first = word - index * segment->field_words.value;
        uint32_t count = (uint32_t)slvi_min(segment->field_words.value - first, end - word);
        int64_t field = segment->first_field + index;
        copy_field(segment, slvi_field_address(to, launch->slots[to->slot], field, parity),
                   slvi_field_address(from, launch->slots[from->slot], field, parity), first, count);
        word += count;
    }
}

static void copy_tiles(const slvi_launch *launch, uint32_t first, uint32_t end, int64_t parity, int threads)
{
    if (threads > 1 && (int64_t)(end - first) * launch->program.tile_words >= WORDS_WORTH_THREADS) {
        /* Dealt out in turn, since strided faces cost many times what contiguous ones do. */
#pragma omp parallel for schedule(static, 1) num_threads(threads)
        for (uint32_t tile = first; tile < end; tile++)
            copy_tile(launch, tile, parity);
        return;
    }
    for (uint32_t tile = first; tile < end; tile++)
        copy_tile(launch, tile, parity);
}

static void raise_flags(const slvi_signals *signals)
{
    uint64_t step = ++signals->progress->step;
    for (int party = 0; party < signals->npeers; party++)
        __atomic_store_n(signals->raise[party], step, __ATOMIC_RELEASE);
}

static uint64_t read_flag(const slvi_signals *signals, int party)
{
    return __atomic_load_n(slvi_flag_from(signals, party), __ATOMIC_ACQUIRE);
}

bool slvi_cpu_arrived(const slvi_signals *signals, int party)
{
    return read_flag(signals, party) >= signals->progress->step;
}

static void await_flags(const slvi_signals *signals)
{
    slvi_patience patience = {0};
    double waited = 0;
    for (int party = 0; party < slvi_parties(signals); party++) {
        while (!slvi_cpu_arrived(signals, party) && waited <= signals->timeout)
            waited = slvi_idle(&patience);
        if (!slvi_cpu_arrived(signals, party) || read_flag(signals, party) == SLVI_ABANDONED)
            signals->missing[party] = signals->progress->failed = 1;
    }
    signals->progress->seconds_waited += waited;
}

void slvi_cpu_run(const slvi_launch *launch, int threads)
{
    const slvi_progress *progress = launch->signals.progress;
    if (progress && progress->failed)
        return;
    int64_t parity = progress ? slvi_parity(progress->step, launch->actions) : 0;
    copy_tiles(launch, 0, launch->program.npeer_tiles, parity, threads);
    if (progress && launch->actions & SLVI_RAISE)
        raise_flags(&launch->signals);
    if (progress && launch->actions & SLVI_TELL)
        __atomic_store_n(launch->signals.relay, progress->step, __ATOMIC_RELEASE);
    copy_tiles(launch, launch->program.npeer_tiles, launch->program.ntiles, parity, threads);
    if (progress && launch->actions & SLVI_AWAIT)
        await_flags(&launch->signals);
}
