#include "host/format/timeline/records.h"

#define FIELD_TEXT(id, text) " " text
#define FIXED_SCHEMA(id, name, fields) name " " name fields(FIELD_TEXT),
const char *const fixed_schemas[ROLE_CALL] = {FIXED_RECORDS(FIXED_SCHEMA)};

#define QUANTITY_UNIT(id, name, unit, scale) {name, unit, scale},
const struct quantity_unit quantity_units[QUANTITY_COUNT] = {QUANTITIES(QUANTITY_UNIT)};

const char *field_kind_name(enum field_kind kind)
{
#define FIELD_KIND_NAME(id, name) name,
    static const char *const names[] = {FIELD_KINDS(FIELD_KIND_NAME)};
    return names[kind];
}

const char *throttling_text(uint64_t reasons)
{
    static const char *const texts[] = {"none", "power", "heat", "power and heat"};
    uint64_t named = reasons & (THROTTLED_POWER | THROTTLED_HEAT);
    return reasons && !named ? "other" : texts[named];
}
