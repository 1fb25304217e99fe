/* Answers questions with the C code. compare.py describes them, and holds the packages to these. */
#include "hardened/policy/policy.h"

#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static hlg_key *key;
static struct policy policy;

/* Decodes the next word of the question where it stands. */
static hlg_bytes next_word(char **question)
{
    char *word = strsep(question, " \n");
    size_t size = 0;

    if (word == NULL ||
        sodium_hex2bin((uint8_t *)word, strlen(word), word, strlen(word), NULL, &size, NULL) != 0)
        abort();
    word[size] = '\0';
    return (hlg_bytes){word, size};
}

static void answer_key(hlg_bytes text)
{
    size_t line = 0;

    hlg_key_free(key);

    const hlg_status status = hlg_key_parse(&key, text.data, text.size, &line);
    if (status == HLG_OK)
        puts("ok");
    else
        printf("%s %zu\n", status == HLG_ERR_VERSION ? "later" : "refused", line);
}

static void answer_token(char *question)
{
    _Alignas(HLG_SCOPE_ALIGNMENT) uint8_t memory[HLG_SCOPE_SIZE];
    const hlg_bytes form = next_word(&question), name = next_word(&question);
    const hlg_bytes element = next_word(&question);
    char token[HLG_TOKEN_LENGTH + 1];
    hlg_canon canon = 0;
    hlg_scope *scope;

    while (hlg_canon_name(canon) != NULL && strcmp(hlg_canon_name(canon), form.data) != 0)
        canon++;
    if (hlg_scope_init(&scope, memory, sizeof memory, key, canon, name.data, name.size) != HLG_OK)
        abort();
    printf("%s %s\n", hlg_scope_key_id(scope),
           hlg_token(scope, element.data, element.size, token) == HLG_OK ? token : "invalid");
}

static void answer_policy(hlg_bytes text)
{
    struct problem problem;

    policy_free(&policy);
    if (!policy_from_text(&policy, text.data, text.size, "policy.json", &problem)) {
        puts(problem.text);
        return;
    }
    printf("ok");
    for (const struct policy_counter *at = policy.counters; at < policy.counters + policy.count;
         at++)
        printf(" %s,%d,%ld,%ld,%ld", hlg_canon_name(at->canon), at->fresh, at->window,
               at->roles[POLICY_ARCHIVE].expire, at->roles[POLICY_WITNESS].expire);
    puts("");
}

static void answer_match(hlg_bytes name)
{
    struct policy_match match;
    uint8_t bytes[4096];
    char hex[2 * sizeof bytes + 1];

    printf("%s", policy_kind_name(policy_match(&policy, name.data, name.size, &match)));
    printf(" %td", match.counter != NULL ? match.counter - policy.counters : -1);
    for (enum policy_kind role = 0; role < POLICY_ROLES; role++) {
        size_t size = policy_name(&match, role, bytes, sizeof bytes);

        printf(" %s", sodium_bin2hex(hex, sizeof hex, bytes, size));
        size = policy_scope(&match, role, bytes, sizeof bytes);
        printf(",%s", sodium_bin2hex(hex, sizeof hex, bytes, size));
    }
    puts("");
}

int main(void)
{
    char *line = NULL;
    size_t capacity = 0;

    while (getline(&line, &capacity, stdin) > 0) {
        char *question = line;
        const char *verb = strsep(&question, " ");

        if (strcmp(verb, "key") == 0)
            answer_key(next_word(&question));
        else if (strcmp(verb, "token") == 0)
            answer_token(question);
        else if (strcmp(verb, "policy") == 0)
            answer_policy(next_word(&question));
        else
            answer_match(next_word(&question));
    }
    hlg_key_free(key);
    policy_free(&policy);
    free(line);
    return 0;
}
