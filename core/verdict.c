/* The names and meanings of what a decoder reports. */
#include "core/codecs.h"

#define HAS(table, index) ((size_t)(index) < sizeof(table) / sizeof *(table))

static const struct {
    hlg_verdict verdict;
    const char *name;
    const char *text;
} reasons[] = {
    [HLG_REASON_NONE] = {HLG_VERDICT_VALID, "none", "nothing is wrong with the encoding"},
    [HLG_REASON_OVERSIZED] = {HLG_VERDICT_INVALID, "oversized",
                              "it is longer than any sketch (65,541 bytes)"},
    [HLG_REASON_MAGIC] = {HLG_VERDICT_INVALID, "bad-magic", "it does not start with HYLL"},
    [HLG_REASON_SHORT_HEADER] = {HLG_VERDICT_INVALID, "short-header", "it ends inside the header"},
    [HLG_REASON_ENCODING] = {HLG_VERDICT_UNSUPPORTED, "unknown-encoding",
                             "the encoding byte is not one of 0, 1, d and s"},
    [HLG_REASON_LENGTH] = {HLG_VERDICT_INVALID, "bad-length", "the length is wrong for its format"},
    [HLG_REASON_RUNS_SHORT] = {HLG_VERDICT_INVALID, "runs-short",
                               "the runs cover fewer than 16,384 registers"},
    [HLG_REASON_RUNS_LONG] = {HLG_VERDICT_INVALID, "runs-long",
                              "the runs cover more than 16,384 registers"},
    [HLG_REASON_CHARACTER] = {HLG_VERDICT_INVALID, "bad-character",
                              "a character is not a base64url digit"},
    [HLG_REASON_INDEX_RANGE] = {HLG_VERDICT_INVALID, "index-range",
                                "a register index is above 16,383"},
    [HLG_REASON_INDEX_ORDER] = {HLG_VERDICT_INVALID, "index-order",
                                "a register index is repeated or out of order"},
    [HLG_REASON_RANK_RANGE] = {HLG_VERDICT_INVALID, "rank-range", "a rank is out of range"},
    [HLG_REASON_RESERVED_BYTES] = {HLG_VERDICT_IRREGULAR, "reserved-bytes",
                                   "a reserved header byte is not zero"},
    [HLG_REASON_FORGED_CACHE] = {HLG_VERDICT_IRREGULAR, "forged-cache",
                                 "no Redis release gives the cached count for these registers"},
    [HLG_REASON_IMPOSSIBLE_RANK] = {HLG_VERDICT_IRREGULAR, "impossible-rank",
                                    "a register is above 51, which no element can give"},
    [HLG_REASON_SPLIT_ZERO_RUN] = {HLG_VERDICT_IRREGULAR, "split-zero-run",
                                   "a run of empty registers is not in its shortest form"},
    [HLG_REASON_HALF_OPCODE] = {HLG_VERDICT_IRREGULAR, "half-opcode",
                                "the last opcode lacks its second byte"},
    [HLG_REASON_SPARSE_TOO_LONG] = {HLG_VERDICT_IRREGULAR, "sparse-too-long",
                                    "the sparse form has more than 750 entries"},
};

hlg_verdict hlg_reason_verdict(hlg_reason reason)
{
    return reasons[reason].verdict;
}

const char *hlg_reason_name(hlg_reason reason)
{
    return HAS(reasons, reason) ? reasons[reason].name : NULL;
}

const char *hlg_reason_text(hlg_reason reason)
{
    return HAS(reasons, reason) ? reasons[reason].text : NULL;
}

const char *hlg_encoding_name(hlg_encoding encoding)
{
    static const char *const names[] = {"redis", "ascii"};

    return HAS(names, encoding) ? names[encoding] : NULL;
}

const char *hlg_format_name(hlg_format format)
{
    static const char *const names[] = {"unknown", "redis-dense", "redis-sparse", "ascii-dense",
                                        "ascii-sparse"};

    return HAS(names, format) ? names[format] : NULL;
}

const char *hlg_verdict_name(hlg_verdict verdict)
{
    static const char *const names[] = {"valid", "irregular", "invalid", "unsupported"};

    return HAS(names, verdict) ? names[verdict] : NULL;
}
