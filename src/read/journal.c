/* Takes the segments of a recording's journal, as far as they are intact. */
#include "read/format.h"
#include "read/perf/recording.h"

#include <zstd.h>

static bool detect(Text head)
{
    return text_starts_with(head, TEXT(JOURNAL_MAGIC));
}

static bool unwrap(Unwrapping *job, GError **error)
{
    g_auto(Bulk) packed_buffer = {}, buffer = {};
    SegmentHeader header;
    uint64_t offset = strlen(JOURNAL_MAGIC);
    for (unsigned count = 0; job->inner->size < job->enough; count++, offset += header.size) {
        Text packed;
        if ((job->is_cut = job->outer->size - offset < sizeof header))
            return true;
        if (!source_read(job->outer, offset, sizeof header, &header, error) ||
            !source_read_text(job->outer, offset += sizeof header, MIN(header.size, MAX_SEGMENT_SIZE),
                              &packed_buffer, &packed, error))
            return false;
        uint64_t size = ZSTD_getFrameContentSize(packed.start, text_length(packed));
        if ((job->is_cut = size > MAX_SEGMENT_SIZE || text_length(packed) != header.size))
            return true;
        if (!bulk_reserve(&buffer, size + 1, error))
            return false;
        if ((job->is_cut = ZSTD_decompress(buffer.data, size, packed.start, header.size) != size))
            return true;
        /* The first segment describes the recording. A checkpoint right after it stands for dropped ones. */
        if ((header.kind != SEGMENT_CHECKPOINT || count == 1) &&
            !unwrapping_add(job, text_sized(buffer.data, size), error))
            return false;
        if (header.kind == SEGMENT_END)
            break;
    }
    return true;
}

const Wrapper journal_wrapper = {detect, unwrap};
