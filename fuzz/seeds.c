/* Writes each target's seed corpus under the current folder. */
#include "common/util/random.h"
#include "fuzz/conform/suite.h"
#include "fuzz/fuzz.h"

#include <sodium.h>
#include <sys/stat.h>

#define HEX_KEY "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f"
#define LOGIN "+OK\r\n"
#define LAST_PAGE "*2\r\n$1\r\n0\r\n*1\r\n$1\r\nk\r\n"
#define SKETCH "$6\r\nHYLL01\r\n"
#define VIEW_A                                                                                     \
    "$105\r\na a.invalid:7000@1 myself,master - 0 0 1 connected 0-16383\nb b.invalid:7001@1,b "    \
    "master - 0 0 0 connected\n\r\n"
#define VIEW_B "$61\r\nb :7001@1 myself,master,nofailover - 0 0 0 connected [7-<-a]\n\r\n"
#define NODE "*2\r\n$9\r\na.invalid\r\n:7000\r\n"

static const struct {
    const char *target;
    const char *texts[12];
} written[] = {
    {"key_file",
     {"hllguard-key-v1 siphash24 " HEX_KEY "\n",
      "\xef\xbb\xbf# a comment\r\nhllguard-key-v1 hmac-sha256 " HEX_KEY " \r\n"}},
    {"canon",
     {"198.51.100.9", "::ffff:198.51.100.9", "2001:db8::1", "64:ff9b::192.0.2.1",
      " Name@Example.org\t", "{123E4567-e89b-42d3-a456-426614174000}",
      "urn:uuid:123e4567e89b42d3a456426614174000"}},
    {"shape",
     {"ipv4:10.0.0.0/8", "ipv6:2001:db8::/32", "port", "ipport:192.0.2.0/24", "uuid4",
      "int:99-10001", "u32le:0-1048574", "bytes:17", "mask:user-?d?h?l?b??x"}},
    {"uri",
     {"redis://user:pass%2F@localhost:6380/2", "rediss://[::1]", "unix://u@/run/r.sock?db=1",
      "127.0.0.1:7000"}},
    {"replies",
     {"0" LOGIN
      "-ERR unknown command\r\n$19\r\n#\ncluster_enabled:0\r\n*2\r\n$1\r\n7\r\n*0\r\n" LAST_PAGE
      "+string\r\n:6\r\n" SKETCH SKETCH,
      "0" LOGIN "*1\r\n*3\r\n:0\r\n:16383\r\n" NODE VIEW_A "\f" LOGIN VIEW_A LAST_PAGE
      "+string\r\n:99\r\n" SKETCH "\f" LOGIN VIEW_B LAST_PAGE "+none\r\n"
      "\f" LOGIN VIEW_A "\f" LOGIN VIEW_B,
      "1" LOGIN "-MOVED 1 a.invalid:7000\r\n\f" LOGIN ":1\r\n",
      "2" LOGIN "-ASK 1 :7000\r\n\f" LOGIN "+OK\r\n" SKETCH "$22\r\n#\nredis_version:7.0.15\r\n"}},
    {"escaping", {"<b a=\"'&\">", "\033[2J\\x41\n", "caf\xc3\xa9 \xff", "it's $(true)"}},
    {"list",
     {"a\r\nb\n\nc", "\xef\xbb\xbftitle\n\nn,ID\n1,\"a \"\"b\"\"\n\"\n2,\n", "a;b\n1;2\n3\n",
      "00ff\nzz\n"}},
    {"saved", {"\"HYLL\\x01\\n\\\\\"\n", "REDIS0011", "HYLLsDGnC\r\n", "HYLL\x01\x80\x7f\xff"}},
};

static void save(const char *target, const char *name, const void *bytes, size_t size)
{
    char path[128];

    mkdir(target, 0777);
    snprintf(path, sizeof path, "%s/%s", target, name);

    FILE *file = fopen(path, "wb");
    REQUIRE(file != NULL && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

static void save_forms(const char *name, hlg_bytes value)
{
    char text[1024], label[96];

    save("saved", name, value.data, value.size);
    snprintf(label, sizeof label, "%s-hex", name);
    sodium_bin2hex(text, sizeof text, value.data, value.size);
    save("saved", label, text, strlen(text));
    snprintf(label, sizeof label, "%s-base64", name);
    sodium_bin2base64(text, sizeof text, value.data, value.size, sodium_base64_VARIANT_ORIGINAL);
    save("saved", label, text, strlen(text));
}

static void save_suite(hlg_encoding encoding)
{
    struct suite suite = {0};

    REQUIRE(suite_generate(&suite, encoding, 1));
    for (size_t i = 0; i < list_count(&suite.values); i++) {
        const hlg_bytes value = list_at(&suite.values, i);
        const bool honest = strncmp(suite_name(&suite, i), "honest-", 7) == 0;
        hlg_value_info info;
        char name[80];

        if (strncmp(suite_name(&suite, i), "mutation-", 9) == 0)
            continue;
        snprintf(name, sizeof name, "%s-%s", hlg_encoding_name(encoding), suite_name(&suite, i));
        hlg_value_inspect(value.data, value.size, &info);
        save(encoding == HLG_ENCODING_ASCII          ? "ascii"
             : info.format == HLG_FORMAT_REDIS_DENSE ? "dense"
                                                     : "sparse",
             name, value.data, value.size);
        if (info.verdict <= HLG_VERDICT_IRREGULAR)
            save("round_trip", name, value.data, value.size);
        if (honest && value.size < 500)
            save_forms(name, value);
    }
    suite_free(&suite);
}

static void save_keyed_files(void)
{
    hlg_scope *scope = fuzzing_scope();
    hlg_keyed *keyed;
    uint8_t file[HLG_KEYED_FILE_MAX];
    size_t size;

    REQUIRE(hlg_keyed_new(&keyed, scope) == HLG_OK);
    for (uint64_t i = 1; i <= 3000; i++) {
        hlg_store64(file, i);
        REQUIRE(hlg_keyed_add(keyed, file, 8) == HLG_OK);
        if (i != 5 && i != 3000)
            continue;
        REQUIRE(hlg_keyed_save(keyed, file, sizeof file, &size) == HLG_OK);
        save("keyed_file", i == 5 ? "sparse" : "dense", file, size);
    }
    hlg_keyed_free(keyed);
    hlg_scope_free(scope);
}

int main(void)
{
    uint64_t random = 1;
    uint8_t bytes[1200];
    char name[16];

    save_suite(HLG_ENCODING_REDIS);
    save_suite(HLG_ENCODING_ASCII);
    save_keyed_files();
    for (int i = 0; i < 12; i++) {
        snprintf(name, sizeof name, "seed-%d", i);
        for (size_t j = 0; j < sizeof written / sizeof *written; j++)
            if (written[j].texts[i] != NULL)
                save(written[j].target, name, written[j].texts[i], strlen(written[j].texts[i]));
        random_fill(&random, bytes, sizeof bytes);
        bytes[0] = (uint8_t)(i % 2 * i);
        save("operations", name, bytes, 200);
        save("kernels", name, bytes, 99 * (size_t)(i + 1));
    }
    return 0;
}
