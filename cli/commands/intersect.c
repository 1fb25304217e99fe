#include "cli/command.h"
#include "cli/sketches/pair.h"

#include <hllguard/overlap.h>

#include <inttypes.h>
#include <limits.h>
#include <math.h>

static struct {
    struct choice method;
    struct union_options pair;
    bool json;
} options;

enum {
    DEVIATIONS = 3
};

static const char *method_name(int method)
{
    return hlg_overlap_method_name((hlg_overlap_method)method);
}

static int print_overlap(const struct sketch_pair *pair, hlg_overlap_method method)
{
    hlg_overlap overlap;

    if (hlg_sketch_intersect(pair->sides[0].sketch, pair->sides[1].sketch, method, DEVIATIONS,
                             &overlap) != HLG_OK)
        return fail(EXIT_FINDINGS, "together they are saturated, and have no count; honest traffic "
                                   "does not do that");

    const uint64_t both = (uint64_t)round(overlap.both);
    const uint64_t low = (uint64_t)ceil(overlap.low), high = (uint64_t)overlap.high;

    if (options.json)
        return print_json(json_pack("{s:i, s:s, s:o, s:{s:i, s:o, s:o}, s:o, s:o}", "schema", 1,
                                    "method", hlg_overlap_method_name(method), "count",
                                    json_count(both), "bounds", "deviations", DEVIATIONS, "low",
                                    json_count(low), "high", json_count(high), "only_first",
                                    json_count((uint64_t)round(overlap.only_first)), "only_second",
                                    json_count((uint64_t)round(overlap.only_second))));
    printf("%" PRIu64 "\n", both);
    note("for honest input the truth is from %s to %s (%d standard errors)%s", grouped(low).text,
         grouped(high).text, DEVIATIONS, low == 0 ? ", so they may share nothing" : "");
    return EXIT_DONE;
}

static int run(const struct arguments *arguments)
{
    struct sketch_pair pair = {0};
    int code =
        load_pair(&options.pair, PAIR_TO_INTERSECT, arguments->operands, arguments->count, &pair);

    if (code == EXIT_DONE)
        code = print_overlap(&pair, (hlg_overlap_method)options.method.index);
    pair_free(&pair);
    return code;
}

static const struct option_row rows[] = {
    CHOICE("method", options.method, "M", "method", method_name,
           "ml (default) or inclusion-exclusion"),
    PAIR_OPTIONS(options.pair),
    JSON_OPTION(options.json),
    {0},
};

const struct command intersect_command = {
    .name = "intersect",
    .summary = "estimate how many elements two sketches share",
    .usage = "A B [-u URI] [--method M]\n"
             "       hllguard intersect A... vs B... [-u URI [--policy FILE]]",
    .description =
        "Prints the count alone, and its bounds on stderr. The error follows the size of\n"
        "the sets, so a small overlap is lost in it. A and B are files; with -u they are\n"
        "keys, and file:PATH is a file. Both must come from one hash, or one scope.\n"
        "With vs, each side is the union of its sketches.",
    .example = "hllguard intersect monday.hll tuesday.hll",
    .options = rows,
    .fewest_operands = 2,
    .most_operands = INT_MAX,
    .run = run,
};
