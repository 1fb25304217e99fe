/* Any file is read safely in every mode; and its lines are the same as a list and as a column. */
#include "common/util/table.h"
#include "fuzz/logs.h"

#include <sys/mman.h>
#include <unistd.h>

static uint64_t chain(uint64_t digest, const void *element, size_t size)
{
    return hlg_murmur64a(element, size, digest + 1);
}

static bool take_batch(void *digest, struct batch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        *(uint64_t *)digest =
            chain(*(uint64_t *)digest, batch->elements[i].data, batch->elements[i].size);
    return true;
}

/* Returns a digest of the elements, in order; UINT64_MAX if the file is refused. */
static uint64_t read_file(struct input_format format, const void *bytes, size_t size)
{
    const int file = memfd_create("list", 0);
    char path[32];
    uint64_t digest = 0;

    REQUIRE(file >= 0 && write(file, bytes, size) == (ssize_t)size);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);

    struct input_job job = {&format, (char *[]){path}, 1, .handle = take_batch,
                            .contexts = (void *[]){&digest}};
    struct problem problem;
    const bool read = read_input(&job, &problem);
    close(file);
    REQUIRE(read || problem.cause == CAUSE_INPUT);
    return read ? digest : UINT64_MAX;
}

/* The same, without the cost of a new reader. */
static uint64_t read_as(struct input_format format, const void *bytes, size_t size)
{
    static const struct input_job job = {.handle = take_batch};
    struct reader *reader = open_log(&format);
    const struct row_kind *kind = reader->settings->kind;
    uint64_t digest = 0;

    reader->input = &job;
    reader->context = &digest;
    memcpy(reader->block.bytes, bytes, reader->block.size = size);

    const bool read = take_block(reader) &&
                      (kind == NULL || kind->finish == NULL || kind->finish(reader)) &&
                      judge_tally(reader);
    if (kind != NULL && kind->close != NULL)
        kind->close(reader);
    reader->context = NULL;
    return read ? digest : UINT64_MAX;
}

static void check_lines(const uint8_t *data, size_t size)
{
    char *table = (char *)exact_block(8 * size + 16, "n,id\r\n", 6), *out = table + 6;
    uint64_t digest = 0;

    for (size_t at = 0, end; at < size; at = end + 1) {
        at += has_start((hlg_bytes){data + at, size - at}, "\xef\xbb\xbf") ? 3 : 0;
        for (end = at; end < size && data[end] != '\n';)
            end++;

        const size_t length = end - at - (end > at && data[end - 1] == '\r');
        if (length == 0)
            continue;
        digest = chain(digest, data + at, length);
        out = stpcpy(out, "1,\"");
        for (size_t i = at; i < at + length; i++)
            out = data[i] == '"' ? stpcpy(out, "\"\"") : mempcpy(out, data + i, 1);
        out = stpcpy(out, "\"\r\n");
    }
    REQUIRE(read_as((struct input_format){.verbatim = true}, data, size) == digest);
    REQUIRE(read_as((struct input_format){.column = "ID", .verbatim = true}, table,
                    (size_t)(out - table)) == digest);
    if (digest % 64 == 0)
        REQUIRE(read_file((struct input_format){.verbatim = true}, data, size) == digest);
    free(table);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct input_format others[] = {
        {0},
        {.nul = true},
        {.hex = true, .skip_invalid = true},
        {.column = "2", .header_line = "1", .separator = ";", .skip_invalid = true},
        {.column = "1", .no_header = true, .ragged = true, .strip_port = true, .forwarded = "2"},
        {.column = "id",
         .time = "t",
         .since = "2026-12-25",
         .no_quotes = true,
         .skip_invalid = true},
        {.column = "id", .log = "w3c", .skip_invalid = true}};

    if (size > 1 << 16)
        return 0;
    read_as((struct input_format){.column = "id"}, data, size);
    read_as(others[size % LENGTH(others)], data, size);

    /* After a plain first line, the file cannot be taken for gzip, UTF-16 or the like. Only tar has
     * its magic further on. */
    uint8_t *list = exact_block(size + 2, "x\n", 2);
    memcpy(list + 2, data, size);

    const bool is_tar = size + 2 >= 262 && memcmp(list + 256, "\0ustar", 6) == 0;
    REQUIRE((read_as((struct input_format){.nul = true, .verbatim = true}, list, size + 2) ==
             UINT64_MAX) == is_tar);
    if (memchr(data, '\0', size) != NULL)
        REQUIRE(read_as((struct input_format){0}, list, size + 2) == UINT64_MAX);
    else
        check_lines(list, size + 2);
    free(list);
    return 0;
}
