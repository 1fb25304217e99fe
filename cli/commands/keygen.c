#include "cli/command.h"
#include "cli/options/options.h"
#include "cli/output/files.h"
#include "common/util/table.h"
#include "hardened/policy/master.h"
#include "hardened/policy/policy.h"

#include <sodium.h>
#include <string.h>
#include <unistd.h>

static struct {
    const char *output, *next;
    struct choice prf;
    bool json;
} options;

static const char *prf_name(int prf)
{
    return hlg_prf_name((hlg_prf)prf);
}

/* Sets a bit for the colour of each master key that the policy lists. `next` may already name the
 * file that is to be made. */
static int find_colours(const char *path, unsigned *colours)
{
    struct policy policy;
    struct problem problem;

    if (!policy_read(&policy, path, &problem))
        return fail(EXIT_USAGE, "%s: %s", path, problem.text);

    const char *files[2 + POLICY_PREVIOUS_MAX] = {policy.key_file, policy.next};
    int code = policy.key_file != NULL
                   ? EXIT_DONE
                   : fail(EXIT_USAGE, "%s names no \"key_file\"; add the one that is in use", path);

    memcpy(files + 2, policy.previous, sizeof policy.previous);
    for (size_t i = 0; i < LENGTH(files) && code == EXIT_DONE; i++) {
        struct master master;

        if (files[i] == NULL || master_is_plain(files[i]) ||
            (files[i] == policy.next && access(files[i], F_OK) != 0))
            continue;
        if (!master_read(&master, files[i], FROM_FILE_OR_PIPE, &problem))
            code = report_problem(&problem);
        *colours |= 1U << master.colour;
        hlg_key_free(master.key);
    }
    policy_free(&policy);
    if (code == EXIT_DONE && *colours == (1U << COLOURS) - 1)
        return fail(EXIT_USAGE,
                    "%s lists %d master keys, which is the most that marks can tell apart; drop "
                    "the oldest from \"previous\" first",
                    path, COLOURS);
    return code;
}

static int write_key(hlg_prf prf, unsigned taken_colours)
{
    char *text = sodium_malloc(HLG_KEY_TEXT_MAX);
    struct master master = {0};

    do {
        hlg_key_free(master.key);
        if (hlg_key_generate(&master.key, prf) == HLG_OK)
            master_describe(&master);
    } while (master.key != NULL && (taken_colours >> master.colour & 1) != 0);

    const int code = text != NULL && master.key != NULL
                         ? write_file(options.output, PRIVACY_SECRET,
                                      (hlg_bytes){text, hlg_key_format(master.key, text)})
                         : out_of_memory();
    hlg_key_free(master.key);
    sodium_free(text);
    return code;
}

static int run(const struct arguments *arguments)
{
    const int prf = options.prf.index;
    unsigned colours = 0;

    (void)arguments;
    if (options.output == NULL || strcmp(options.output, "-") == 0)
        return fail(EXIT_USAGE, "name the key's file with -o FILE; a key is never printed");

    int code = options.next != NULL ? find_colours(options.next, &colours) : EXIT_DONE;
    if (code == EXIT_DONE)
        code = write_key((hlg_prf)prf, colours);
    if (code != EXIT_DONE)
        return code;
    note("wrote %s. Keep it secret, and keep a copy: no sketch can be moved to another key",
         options.output);
    return options.json ? print_json(json_pack("{s:i, s:s}", "schema", 1, "prf", prf_name(prf)))
                        : EXIT_DONE;
}

static const struct option_row rows[] = {
    TEXT("output", 'o', options.output, "FILE", "the new key's file"),
    TEXT("next", 0, options.next, "POLICY",
         "make a key that can stand beside this policy's others"),
    CHOICE("prf", options.prf, "NAME", "PRF", prf_name,
           "siphash24 (default), or hmac-sha256 where there is no SipHash"),
    JSON_OPTION(options.json),
    {0},
};

const struct command keygen_command = {
    .name = "keygen",
    .summary = "make a master key",
    .usage = "-o KEY [--next POLICY] [--prf siphash24|hmac-sha256]",
    .description =
        "Writes a random master key, with mode 0600. It never replaces a file.\n"
        "To change the key of a running service, use --next: marks must be able to tell\n"
        "the new key from the old ones.",
    .example = "hllguard keygen -o master.key\n"
               "  hllguard keygen -o second.key --next policy.json",
    .options = rows,
    .run = run,
};
