/* The rules are those of `hllguard conform`. On an irregular value any answer will do, and a
 * saturated one may be refused or given any count. */
#include "fuzz/kit/judge.h"
#include "common/util/number.h"
#include "fuzz/kit/findings.h"
#include "fuzz/kit/reference.h"

#include <inttypes.h>
#include <unistd.h>

#define EXPECTED(...)                                                                              \
    snprintf(current_call()->expected, sizeof current_call()->expected, __VA_ARGS__)
#define GOT(...) snprintf(current_call()->got, sizeof current_call()->got, __VA_ARGS__)

void announce_hooks(void)
{
    if ((decoder_reads & (READS_REDIS | READS_ASCII | CRASHES_ONLY)) == 0) {
        fputs("hllguard-fuzz: set decoder_reads to READS_REDIS, READS_ASCII or CRASHES_ONLY\n",
              stderr);
        _exit(2);
    }
    fprintf(stderr, "hllguard-fuzz: testing decoder_decode%s%s%s\n",
            decoder_add != NULL ? ", decoder_add" : "",
            decoder_merge != NULL ? ", decoder_merge" : "",
            is_judged_at_all() ? "" : ", for crashes only");
}

void read_operand(struct operand *operand, hlg_bytes bytes)
{
    const uint8_t tag = bytes.size < 5 ? UINT8_MAX : ((const uint8_t *)bytes.data)[4];

    operand->bytes = bytes;
    operand->verdict = reference_decode(bytes.data, bytes.size, operand->registers);
    operand->form = tag == 'd' || tag == 's' ? READS_ASCII
                    : tag <= 1               ? READS_REDIS
                                             : READS_REDIS | READS_ASCII;
}

static bool is_judged(const struct operand *operand)
{
    return is_judged_at_all() && (operand->form & decoder_reads) != 0;
}

static bool is_valid(const struct operand *operand)
{
    return is_judged(operand) && operand->verdict == HLG_VERDICT_VALID;
}

static bool is_invalid(const struct operand *operand)
{
    return is_judged(operand) && operand->verdict >= HLG_VERDICT_INVALID;
}

static hlg_value_info info_of(const struct operand *operand)
{
    hlg_value_info info;

    hlg_value_inspect(operand->bytes.data, operand->bytes.size, &info);
    return info;
}

/* Wrong answers have one cause if they are wrong in the same way, about the same kind of value. */
static bool mismatch(const char *fault, const struct operand *operand)
{
    const hlg_value_info info = info_of(operand);

    report_mismatch(fault, info.verdict >= HLG_VERDICT_INVALID ? info.reason : info.format);
    return false;
}

static bool accepts_invalid(const struct operand *operand, const char *name)
{
    EXPECTED("REFUSED: %s is %s", name, describe_verdict(operand->bytes).text);
    return mismatch("accepts an invalid value", operand);
}

static bool has_registers(const uint8_t *given, const uint8_t *right, const struct operand *value)
{
    size_t first = 0, wrong = 0;

    if (memcmp(given, right, REGISTER_COUNT) == 0)
        return true;
    for (size_t i = REGISTER_COUNT; i-- > 0;)
        if (given[i] != right[i])
            first = i, wrong++;
    EXPECTED("rank %u in register %zu", right[first], first);
    GOT("rank %u, and wrong ranks in %s other registers", given[first], grouped(wrong - 1).text);
    return mismatch("gives wrong registers", value);
}

void judge_decode(const struct operand *value)
{
    static uint8_t *registers;
    uint64_t count = 0;

    if (!begin_call(HOOK_DECODE, value->bytes, (hlg_bytes){0}))
        return;
    if (registers == NULL)
        registers = exact_block(REGISTER_COUNT, "", 0);
    memset(registers, 0, REGISTER_COUNT);

    /* AFL++ hands over a larger buffer, in which a read past the end would go unseen. */
    uint8_t *copy = exact_block(value->bytes.size, value->bytes.data, value->bytes.size);
    const unsigned answer = decoder_decode(copy, value->bytes.size, registers, &count);

    end_call();
    free(copy);
    if (is_invalid(value) && answer != REFUSED) {
        GOT(answer & GAVE_COUNT ? "GAVE_COUNT, with the count %" PRIu64 : "GAVE_REGISTERS", count);
        accepts_invalid(value, "it");
    }
    if (!is_valid(value) ||
        (answer & GAVE_REGISTERS && !has_registers(registers, value->registers, value)) ||
        answer == GAVE_REGISTERS)
        return;

    /* Above 10^12, the last digits depend on the order in which doubles are summed. */
    const uint64_t right = reference_count(value->registers, HLG_REDIS_PRECISION);
    if (right == UINT64_MAX || (answer != REFUSED && larger(count, right) - smaller(count, right) <=
                                                         right / 1000000000000))
        return;
    EXPECTED("the count %" PRIu64, right);
    GOT(answer == REFUSED ? "REFUSED" : "the count %" PRIu64, count);
    mismatch(answer == REFUSED ? "refuses a valid value" : "miscounts", value);
}

/* Returns false if the hook refused, or was left out. */
static bool call_write(enum hook hook, hlg_bytes value, hlg_bytes argument, struct operand *result,
                       bool *refused)
{
    static uint8_t *bytes;

    *refused = false;
    if (!begin_call(hook, value, argument))
        return false;
    if (bytes == NULL)
        bytes = exact_block(INPUT_MAX, "", 0);

    uint8_t *first = exact_block(value.size, value.data, value.size);
    uint8_t *second = exact_block(argument.size, argument.data, argument.size);
    const size_t size = (hook == HOOK_ADD ? decoder_add : decoder_merge)(
        first, value.size, second, argument.size, bytes, INPUT_MAX);

    end_call();
    free(first);
    free(second);
    if (size > INPUT_MAX) {
        EXPECTED("REFUSED, or a size of at most %d", INPUT_MAX);
        GOT("%zu", size);
        report_mismatch("returns a size above its capacity", 0);
        return false;
    }
    read_operand(result, (hlg_bytes){bytes, size});
    *refused = size == REFUSED;
    return !*refused;
}

/* The operands are valid, and the result must have the `right` registers. */
static bool judge_result(const struct operand *value, const struct operand *other,
                         const uint8_t *right, const struct operand *result)
{
    if (result->verdict >= HLG_VERDICT_INVALID) {
        const bool refused = result->bytes.size == REFUSED;

        if (refused && reference_count(right, HLG_REDIS_PRECISION) == UINT64_MAX)
            return false;
        EXPECTED("a valid value");
        GOT("%s", refused ? "REFUSED" : describe_value(result->bytes).text);
        return mismatch(refused ? "refuses a valid value" : "gives an invalid value", value);
    }
    if (!has_registers(result->registers, right, value))
        return false;
    if (result->form != READS_REDIS || ((const uint8_t *)result->bytes.data)[15] >= 0x80 ||
        !info_of(result).cache_forged || info_of(value).cache_forged || info_of(other).cache_forged)
        return true;
    EXPECTED("a stale cache, or the count %" PRIu64, reference_count(right, HLG_REDIS_PRECISION));
    GOT("%s", describe_value(result->bytes).text);
    return mismatch("leaves a wrong cached count", value);
}

/* Redis reads a value only as far as the element's register. So an add may accept an invalid value,
 * but must not make it look valid. */
bool judge_add(const struct operand *value, hlg_bytes element, struct operand *result)
{
    const uint64_t hash = hlg_murmur64a(element.data, element.size, HLG_REDIS_SEED);
    const size_t index = hlg_hash_index(hash, HLG_REDIS_PRECISION);
    uint8_t right[REGISTER_COUNT];
    bool refused;
    const bool wrote = call_write(HOOK_ADD, value->bytes, element, result, &refused);

    if (wrote && is_invalid(value) && result->verdict < HLG_VERDICT_INVALID) {
        GOT("%s", describe_value(result->bytes).text);
        return accepts_invalid(value, "it");
    }
    if (!is_valid(value) || !(wrote || refused))
        return wrote;
    memcpy(right, value->registers, REGISTER_COUNT);
    right[index] = (uint8_t)larger(right[index], hlg_hash_rank(hash, HLG_REDIS_PRECISION));
    return judge_result(value, value, right, result);
}

bool judge_merge(const struct operand *value, const struct operand *other, struct operand *result)
{
    uint8_t right[REGISTER_COUNT];
    bool refused;
    const bool wrote = call_write(HOOK_MERGE, value->bytes, other->bytes, result, &refused);

    if (wrote && (is_invalid(value) || is_invalid(other))) {
        GOT("%s", describe_value(result->bytes).text);
        return is_invalid(value) ? accepts_invalid(value, "the value")
                                 : accepts_invalid(other, "the other");
    }
    if (!is_valid(value) || !is_valid(other) || value->form != other->form || !(wrote || refused))
        return wrote;
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        right[i] =
            value->registers[i] > other->registers[i] ? value->registers[i] : other->registers[i];
    return judge_result(value, other, right, result);
}
