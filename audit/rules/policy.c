/* Keys that may not get the tokens that the policy asks for. None of this shows tampering. */
#include "audit/rule.h"

#define LOAD_MODULE "load the module on every primary and replica"

static bool near_miss(const struct inspection *key, struct finding *finding)
{
    const enum policy_kind kind = key->standing.kind;

    return (kind == POLICY_NEAR_MISS || kind == POLICY_BLOCKED) &&
           found(finding, OUTCOME_NOT_PROTECTED,
                 "an outsider's text in a key's name, or a pattern that is too narrow",
                 "have the application refuse such names. If a part may hold any text, write its "
                 "placeholder with a star",
                 "A part of its name is empty or holds a separator, so %s",
                 kind == POLICY_NEAR_MISS
                     ? "it has no companions"
                     : "the policy, which finds a scope of that name, adds nothing to it");
}

static bool unmarked(const struct inspection *key, struct finding *finding)
{
    if (key->standing.keying == KEYING_UNKNOWN)
        return found(finding, OUTCOME_UNCHECKED,
                     "either plain identifiers, or the tokens that the packages wrote under a "
                     "version 1 policy",
                     "if only the packages or hllguard add have written these keys, mark them with "
                     "hllguard adopt. Otherwise they are not protected, as --marks require reports",
                     "It has no mark, and counts %s", grouped(key->count).text);
    return key->standing.keying == KEYING_PLAIN &&
           found(finding, OUTCOME_NOT_PROTECTED,
                 "a plain key from before the switch or from a rollback, or one that an "
                 "unprotected writer made",
                 "if the key is newer than the switch, find its writer. hllguard adopt marks the "
                 "tokens that packages wrote under a version 1 policy, and hllguard adopt "
                 "--recount --pattern GLOB protects a plain key that never ends. " ACCEPT_OLD_KEYS,
                 "It has no mark, and counts %s", grouped(key->count).text);
}

static bool wrong_mark(const struct inspection *key, struct finding *finding)
{
    return key->standing.keying == KEYING_FOREIGN &&
           found(finding, OUTCOME_NOT_PROTECTED,
                 "a master key that the policy does not list, a change of scope or canonical form, "
                 "or a key that was renamed or copied",
                 "give the audit the writers' own policy. If it has that, list the key file that "
                 "made the key in \"previous\", or restore the key's name or its counter. If "
                 "nothing adds to the key any more, accept it with --baseline",
                 "Its mark is " MARK_FORMAT ", so adds to it are refused", key->mark);
}

static bool no_module(const struct inspection *key, struct finding *finding)
{
    static const char seen[] = "It is marked, but a PFADD on its server would add plain "
                               "identifiers, and count people twice";

    if (key->standing.writer == WRITER_UNKNOWN)
        return found(
            finding, OUTCOME_UNCHECKED,
            "either a server that was promoted or restarted without the module, or one "
            "that only the packages or hllguard add write",
            LOAD_MODULE
            ". If the packages or hllguard add do all the writing, say so with --no-module",
            seen);
    return key->standing.writer == WRITER_MISSING &&
           found(finding, OUTCOME_NOT_PROTECTED,
                 "a server that was promoted or restarted without the module", LOAD_MODULE, seen);
}

static bool not_a_sketch(const struct inspection *key, struct finding *finding)
{
    return key->standing.not_a_sketch &&
           found(finding, OUTCOME_NOT_PROTECTED,
                 "a sketch that was overwritten, or a pattern that also matches the application's "
                 "other keys",
                 "if it was a sketch, find who overwrote it. Otherwise narrow the counter's "
                 "pattern, or accept the key with --baseline",
                 "It has no count, and PFADD and PFCOUNT fail on it");
}

const struct rule near_miss_rule = {
    "near-miss", "The key's name almost matches a counter of the policy", near_miss};
const struct rule unmarked_rule = {
    "unmarked", "The key has no mark, so nothing shows that it is keyed", unmarked};
const struct rule wrong_mark_rule = {"wrong-mark", "The policy does not accept the key's mark",
                                     wrong_mark};
const struct rule no_module_rule = {
    "no-module", "The key is marked, but its server does not have the module", no_module};
const struct rule not_a_sketch_rule = {
    "not-a-sketch", "The key has a counter's name, but holds text or another type", not_a_sketch};
