/* The linker sends the library's allocations through the wrappers here (mk/test.mk). */
#include "tests/support/check.h"

static long allowed = -1; /* allocations before the one that fails; -1 for no failure */
static long live, made;
static size_t last_size, watched_size;
static const void *watched; /* a block that must be all zeros when it is freed */
static bool wiped;

static bool may_allocate(void)
{
    if (allowed-- == 0)
        return false;
    live++;
    made++;
    return true;
}

void *__real_malloc(size_t size), *__wrap_malloc(size_t size);
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_aligned_alloc(size_t alignment, size_t size);
void *__wrap_aligned_alloc(size_t alignment, size_t size);
void *__real_sodium_malloc(size_t size), *__wrap_sodium_malloc(size_t size);
void __real_free(void *memory), __wrap_free(void *memory);
void __real_sodium_free(void *memory), __wrap_sodium_free(void *memory);

void *__wrap_malloc(size_t size)
{
    last_size = size;
    return may_allocate() ? __real_malloc(size) : NULL;
}

void *__wrap_calloc(size_t count, size_t size)
{
    return may_allocate() ? __real_calloc(count, size) : NULL;
}

void *__wrap_aligned_alloc(size_t alignment, size_t size)
{
    return may_allocate() ? __real_aligned_alloc(alignment, size) : NULL;
}

void *__wrap_sodium_malloc(size_t size)
{
    return may_allocate() ? __real_sodium_malloc(size) : NULL;
}

void __wrap_free(void *memory)
{
    if (memory != NULL && memory == watched)
        wiped = sodium_is_zero(memory, watched_size);
    live -= memory != NULL;
    __real_free(memory);
}

void __wrap_sodium_free(void *memory)
{
    live -= memory != NULL;
    __real_sodium_free(memory);
}

static hlg_status use_everything_that_allocates(void)
{
    static const uint8_t long_element[300];
    char text[HLG_KEY_TEXT_MAX];
    hlg_key *keys[3] = {0};
    hlg_scope *scope = NULL;
    hlg_keyed *keyed = NULL;
    hlg_sketch *sketch;
    size_t added;
    hlg_status status = hlg_sketch_new(&sketch, 14);

    status = status ? status : hlg_key_generate(&keys[0], HLG_PRF_SIPHASH24);
    status = status ? status : hlg_key_import(&keys[1], HLG_PRF_SIPHASH24, long_element);
    status = status ? status : hlg_key_parse(&keys[2], text, hlg_key_format(keys[0], text), NULL);
    status = status ? status : hlg_scope_new(&scope, keys[2], HLG_CANON_FOLD, "scope");
    status = status ? status : hlg_keyed_new(&keyed, scope);
    status = status ? status : hlg_token(scope, long_element, 300, text);
    status = status ? status : hlg_keyed_add(keyed, long_element, 300);
    status =
        status ? status : hlg_keyed_add_many(keyed, &(hlg_bytes){long_element, 300}, 1, &added);
    hlg_keyed_free(keyed);
    hlg_scope_free(scope);
    for (size_t i = 0; i < 3; i++)
        hlg_key_free(keys[i]);
    hlg_sketch_free(sketch);
    return status;
}

TEST(each_failed_allocation_is_an_error_and_leaks_nothing)
{
    made = live = 0;
    assert_ok(use_everything_that_allocates());

    const long total = made;
    assert_int_equal(total, 10);
    for (long failing = 0; failing < total; failing++) {
        allowed = failing;
        assert_int_equal(use_everything_that_allocates(), HLG_ERR_MEMORY);
        assert_int_equal(live, 0);
    }
}

TEST(stored_values_are_read_without_allocating)
{
    hlg_sketch *sketch = new_sketch(14);
    uint8_t value[HLG_ENCODED_MAX];
    hlg_value_info info;
    uint64_t count;
    size_t size;

    made = 0;
    for (unsigned format = 0; format < 4; format++) {
        add_elements(sketch, 0, format < 2 ? 10 : 5000);
        assert_ok(hlg_sketch_encode(sketch, format % 2, value, sizeof value, &size));
        hlg_value_inspect(value, size, &info);
        assert_ok(hlg_value_count(value, size, &count));
        assert_ok(hlg_value_count_union(&(hlg_bytes){value, size}, 1, &count));
        assert_ok(hlg_sketch_merge_value(sketch, value, size));
        assert_ok(hlg_sketch_decode(sketch, value, size));
    }
    assert_int_equal(made, 0);
    hlg_sketch_free(sketch);
}

TEST(a_scope_is_wiped_before_it_is_freed)
{
    for (hlg_prf prf = 0; prf < 2; prf++) {
        hlg_scope *scope = new_scope(prf, HLG_CANON_NONE, "scope");

        watched = scope;
        watched_size = last_size;
        wiped = false;
        hlg_scope_free(scope);
        watched = NULL;
        assert_true(wiped);
    }
}

TEST(a_scope_in_the_callers_memory_allocates_nothing)
{
    _Alignas(HLG_SCOPE_ALIGNMENT) uint8_t memory[HLG_SCOPE_SIZE];
    char token[HLG_TOKEN_LENGTH + 1];
    hlg_scope *scope;
    hlg_key *key;

    assert_ok(hlg_key_generate(&key, HLG_PRF_HMAC_SHA256));
    made = live = 0;
    assert_ok(hlg_scope_init(&scope, memory, sizeof memory, key, HLG_CANON_IP, "a", 1));
    assert_ok(hlg_token(scope, "::1", 3, token));
    hlg_scope_free(scope);
    assert_int_equal(made, 0);
    assert_int_equal(live, 0);
    hlg_key_free(key);
}

TEST_MAIN(CASE(a_scope_is_wiped_before_it_is_freed),
          CASE(a_scope_in_the_callers_memory_allocates_nothing),
          CASE(each_failed_allocation_is_an_error_and_leaks_nothing),
          CASE(stored_values_are_read_without_allocating))
