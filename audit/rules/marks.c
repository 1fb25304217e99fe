/* Keys on which the server module does not add the tokens that the policy asks for. */
#include "audit/rule.h"

static bool is_unmarked(const struct inspection *inspection)
{
    return inspection->standing.needs_mark && inspection->mark == MARK_NONE;
}

static void describe_unmarked(struct finding *finding, const struct inspection *inspection,
                              const struct evidence *evidence)
{
    (void)inspection, (void)evidence;
    SAY("It lacks the module's mark, so the module does not key what is added to it");
}

const struct rule unmarked_rule = {
    .id = "unmarked",
    .summary = "The key lacks the module's mark",
    .attack = "a key from before the module, or one made on a server that lacks it",
    .advice = "if it holds plain identifiers, delete it and replay the log with hllguard add "
              "--policy. If that command or a package filled it, send HLLGUARD.ADOPT KEY KEY_ID; "
              "hllguard policy FILE KEY gives the id",
    .fires = is_unmarked,
    .about_set_up = true,
    .describe = describe_unmarked,
};

static bool has_wrong_mark(const struct inspection *inspection)
{
    return inspection->standing.foreign;
}

static void describe_wrong_mark(struct finding *finding, const struct inspection *inspection,
                                const struct evidence *evidence)
{
    (void)evidence;
    SAY("Its mark, " MARK_FORMAT ", is not one that the policy accepts, so adds to it are refused",
        inspection->mark);
}

const struct rule wrong_mark_rule = {
    .id = "wrong-mark",
    .summary = "The key is marked for another scope",
    .attack = "a key that was renamed or copied, or another master key, scope or canonical form",
    .advice =
        "if every key has this finding, give the audit the server's own policy and master key. "
        "Otherwise delete it and replay the log with hllguard add --policy",
    .fires = has_wrong_mark,
    .about_set_up = true,
    .describe = describe_wrong_mark,
};
