#include "fuzz/kit/findings.h"
#include "common/util/array.h"

#include <sys/mman.h>
#include <unistd.h>

static ARRAY(uint64_t) known;
static bool is_supervised;

struct hook_call *current_call(void)
{
    static struct hook_call *call;

    if (call == NULL) {
        call = mmap(NULL, sizeof *call, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        REQUIRE(call != MAP_FAILED);
    }
    return call;
}

const char *hook_name(enum hook hook)
{
    static const char *const names[HOOKS] = {"decoder_decode", "decoder_add", "decoder_merge"};

    return names[hook];
}

void become_supervised(void)
{
    is_supervised = true;
}

static bool is_known(uint64_t key)
{
    for (size_t i = 0; i < known.count; i++)
        if (known.items[i] == key)
            return true;
    return false;
}

bool mark_known(uint64_t key)
{
    if (is_known(key))
        return false;
    REQUIRE(array_push(&known, key));
    return true;
}

uint64_t key_of_hook(enum hook hook)
{
    return current_call()->input_hash + hook;
}

static void store(struct kept_bytes *kept, hlg_bytes bytes)
{
    kept->size = bytes.size;
    if (bytes.size > 0)
        memcpy(kept->bytes, bytes.data, bytes.size);
}

bool begin_input(hlg_bytes input)
{
    struct hook_call *call = current_call();
    const uint64_t hash = hlg_murmur64a(input.data, input.size, HLG_REDIS_SEED);

    if (input.size > INPUT_MAX) {
        fputs("hllguard-fuzz: an input is over 16 MB; take it out of the corpus\n", stderr);
        _exit(2);
    }
    if (call->skips_finished && call->finished[hash % INPUTS_REMEMBERED] == hash)
        return false;
    call->inputs++;
    call->input_hash = hash;
    store(&call->input, input);
    return true;
}

void end_input(void)
{
    struct hook_call *call = current_call();

    call->finished[call->input_hash % INPUTS_REMEMBERED] = call->input_hash;
}

bool begin_call(enum hook hook, hlg_bytes value, hlg_bytes argument)
{
    struct hook_call *call = current_call();

    if (is_known(key_of_hook(hook)))
        return false;
    call->hook = hook;
    store(&call->value, value);
    store(&call->argument, argument);
    return call->is_running = true;
}

void end_call(void)
{
    current_call()->is_running = false;
}

void print_call(FILE *out)
{
    const struct hook_call *call = current_call();
    const hlg_bytes argument = {call->argument.bytes, call->argument.size};

    fprintf(out, "  value:    %s\n",
            describe_value((hlg_bytes){call->value.bytes, call->value.size}).text);
    if (call->hook == HOOK_MERGE)
        fprintf(out, "  other:    %s\n", describe_value(argument).text);
    if (call->hook == HOOK_ADD) {
        const uint64_t hash = hlg_murmur64a(argument.data, argument.size, HLG_REDIS_SEED);

        fprintf(out, "  element:  %s; it gives register %zu the rank %u\n",
                describe_value(argument).text, hlg_hash_index(hash, HLG_REDIS_PRECISION),
                hlg_hash_rank(hash, HLG_REDIS_PRECISION));
    }
    if (call->cause != 0)
        fprintf(out, "  expected: %s\n  got:      %s\n", call->expected, call->got);
}

void report_mismatch(const char *fault, unsigned kind)
{
    struct hook_call *call = current_call();
    const uint64_t cause = hlg_murmur64a(fault, strlen(fault), (uint64_t)kind * HOOKS + call->hook);

    if (is_known(cause))
        return;
    call->cause = cause;
    snprintf(call->fault, sizeof call->fault, "%s", fault);
    if (is_supervised)
        _exit(EXIT_FAILURE);
    fprintf(stderr, "hllguard-fuzz: %s %s\n", hook_name(call->hook), fault);
    print_call(stderr);
    abort();
}
