/* Keys that may not get the tokens that the policy asks for. */
#include "audit/rule.h"

static bool is_unmarked(const struct inspection *inspection)
{
    return inspection->standing.keying == KEYING_PLAIN ||
           inspection->standing.keying == KEYING_UNKNOWN;
}

static enum finding_outcome unmarked_outcome(const struct inspection *inspection)
{
    return inspection->standing.keying == KEYING_PLAIN ? OUTCOME_NOT_PROTECTED : OUTCOME_UNCHECKED;
}

static void describe_unmarked(struct finding *finding, const struct inspection *inspection,
                              const struct evidence *evidence)
{
    (void)evidence;
    SAY("It has no mark, and counts %s", grouped(inspection->count).text);
    if (finding->outcome == OUTCOME_UNCHECKED) {
        finding->attack = "plain identifiers, and just as well the tokens that the packages wrote "
                          "under a version 1 policy";
        finding->advice = "if only the packages or hllguard add have written these keys, mark them "
                          "with hllguard adopt. Otherwise they are not protected, as --marks "
                          "require reports";
    }
}

const struct rule unmarked_rule = {
    .id = "unmarked",
    .summary = "The key has no mark, so nothing shows that it is keyed",
    .attack = "a plain key from before the switch, or one that an unprotected writer made",
    .advice = "if the key is newer than the switch, find its writer. hllguard adopt marks the "
              "tokens that packages wrote under a version 1 policy, and hllguard adopt --recount "
              "protects a plain key that never ends. " ACCEPT_OLD_KEYS,
    .fires = is_unmarked,
    .outcome = unmarked_outcome,
    .describe = describe_unmarked,
};

static bool has_wrong_mark(const struct inspection *inspection)
{
    return inspection->standing.keying == KEYING_FOREIGN;
}

static void describe_wrong_mark(struct finding *finding, const struct inspection *inspection,
                                const struct evidence *evidence)
{
    (void)evidence;
    SAY("Its mark is " MARK_FORMAT ", so adds to it are refused", inspection->mark);
}

const struct rule wrong_mark_rule = {
    .id = "wrong-mark",
    .summary = "The policy does not accept the key's mark",
    .attack = "a master key that the policy does not list, a change of scope or canonical form, or "
              "a key that was renamed or copied",
    .advice = "give the audit the writers' own policy. If it has that, list the key file that made "
              "the key in \"previous\", or restore the key's name or its counter",
    .fires = has_wrong_mark,
    .outcome = not_protected,
    .describe = describe_wrong_mark,
};

static bool lacks_writer(const struct inspection *inspection)
{
    return inspection->standing.writer != WRITER_NOT_IN_DOUBT;
}

static enum finding_outcome no_module_outcome(const struct inspection *inspection)
{
    return inspection->standing.writer == WRITER_MISSING ? OUTCOME_NOT_PROTECTED
                                                         : OUTCOME_UNCHECKED;
}

static void describe_no_module(struct finding *finding, const struct inspection *inspection,
                               const struct evidence *evidence)
{
    (void)inspection, (void)evidence;
    SAY("It is marked, but a PFADD on its server would add plain identifiers, and count people "
        "twice");
    if (finding->outcome == OUTCOME_UNCHECKED) {
        finding->attack = "a server that was promoted or restarted without the module, and just as "
                          "well one that the packages write, if SCRIPT EXISTS does not show their "
                          "script";
        finding->advice = "load the module on every primary and replica. If the packages or the "
                          "scripts do all the writing, say so with --no-module";
    }
}

const struct rule no_module_rule = {
    .id = "no-module",
    .summary = "The key is marked, but its server does not have the module",
    .attack = "a server that was promoted or restarted without the module",
    .advice = "load the module on every primary and replica",
    .fires = lacks_writer,
    .outcome = no_module_outcome,
    .describe = describe_no_module,
};
