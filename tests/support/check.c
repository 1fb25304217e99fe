#include "tests/support/check.h"

#include "attack/models/model.h"

#include <inttypes.h>

void check_between(double value, double low, double high, const char *text, const char *file,
                   int line)
{
    char message[512];

    snprintf(message, sizeof message, "%s is %.10g, not from %.10g to %.10g", text, value, low,
             high);
    _assert_true(value >= low && value <= high, message, file, line);
}

void *present(void *pointer)
{
    assert_non_null(pointer);
    if (pointer == NULL)
        abort();
    return pointer;
}

hlg_sketch *new_sketch(unsigned precision)
{
    hlg_sketch *sketch;

    assert_ok(hlg_sketch_new(&sketch, precision));
    return sketch;
}

uint64_t count_of(const hlg_sketch *sketch)
{
    uint64_t count;

    assert_ok(hlg_sketch_count(sketch, &count));
    return count;
}

void set_register(hlg_sketch *sketch, size_t index, unsigned rank)
{
    hlg_sketch_add_hash(sketch, hash_for(hlg_sketch_precision(sketch), index, rank, 0));
}

void add_elements(hlg_sketch *sketch, uint64_t first, uint64_t end)
{
    char element[32];

    for (uint64_t i = first; i < end; i++)
        hlg_sketch_add(sketch, element,
                       (size_t)snprintf(element, sizeof element, "elem:%" PRIu64, i));
}

hlg_scope *new_scope(hlg_prf prf, hlg_canon canon, const char *name)
{
    uint8_t master[HLG_KEY_BYTES];
    hlg_key *key;
    hlg_scope *scope;

    for (size_t i = 0; i < sizeof master; i++)
        master[i] = (uint8_t)i;
    assert_ok(hlg_key_import(&key, prf, master));
    assert_ok(hlg_scope_new(&scope, key, canon, name));
    hlg_key_free(key);
    return scope;
}

uint8_t *exact_copy(const void *bytes, size_t size)
{
    return memcpy(present(malloc(size > 0 ? size : 1)), bytes, size);
}

static FILE *open_fixture(const char *folder, const char *name)
{
    char path[256];

    snprintf(path, sizeof path, "tests/data/%s/%s", folder, name);
    return present(fopen(path, "rb"));
}

uint8_t *read_fixture(const char *folder, const char *name, size_t *size)
{
    static uint8_t bytes[HLG_VALUE_MAX];
    FILE *file = open_fixture(folder, name);

    *size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    return exact_copy(bytes, *size);
}

bool next_row(struct tsv *tsv, const char *name)
{
    if (tsv->file == NULL) {
        tsv->file = open_fixture("vectors", name);
        while (fgets(tsv->line, sizeof tsv->line, tsv->file) != NULL && tsv->line[0] == '#')
            continue;
    }
    char *rest = fgets(tsv->line, sizeof tsv->line, tsv->file);

    if (rest == NULL) {
        fclose(tsv->file);
        assert_true(tsv->rows > 0);
        return false;
    }
    for (size_t i = 0; i < LENGTH(tsv->fields); i++)
        tsv->fields[i] = strsep(&rest, "\t\n");
    tsv->rows++;
    return true;
}

uint64_t field_number(const struct tsv *tsv, size_t index)
{
    return strtoull(tsv->fields[index], NULL, 10);
}
