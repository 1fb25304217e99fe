#include <hllguard/base.h>

const char *hlg_version(void)
{
    return HLG_VERSION;
}

const char *hlg_status_text(hlg_status status)
{
    static const char *const texts[] = {
        [HLG_OK] = "success",
        [HLG_ERR_ARGUMENT] = "an argument is out of range",
        [HLG_ERR_MEMORY] = "out of memory",
        [HLG_ERR_BUFFER] = "the output buffer is too small",
        [HLG_ERR_PRECISION] = "the sketch's precision does not suit this operation",
        [HLG_ERR_SATURATED] = "the sketch is saturated",
        [HLG_ERR_VALUE] = "the stored value is invalid or unsupported",
        [HLG_ERR_UNREPRESENTABLE] = "the format cannot hold a rank above 51",
        [HLG_ERR_KEY_SYNTAX] = "not an hllguard key",
        [HLG_ERR_ELEMENT] = "the element does not parse in the canonical form",
        [HLG_ERR_KEY_MISMATCH] = "the key ids differ",
        [HLG_ERR_NOT_KEYED] = "not a keyed sketch file",
        [HLG_ERR_VERSION] = "the format version is unknown to this release",
        [HLG_ERR_AUTHENTICATION] = "the keyed sketch file was altered or cut short",
        [HLG_ERR_SODIUM] = "libsodium could not start",
    };

    return (size_t)status < sizeof texts / sizeof *texts ? texts[status] : "unknown status";
}
