/* A cache of messages on disk: private to its user, bounded in size, and safe to share between
 * processes. Whatever is wrong with it is a miss. */
#ifndef CLTRAIL_LAYER_CACHE_H
#define CLTRAIL_LAYER_CACHE_H

#include "layer/instrumenter/message.h"

#include <xxhash.h>

typedef XXH128_hash_t cache_key;

/* Keys also depend on the instrumenter's build. */
cache_key cache_key_new(const char *kind);
cache_key cache_key_add(cache_key key, struct field part);
cache_key cache_key_add_text(cache_key key, const char *text);

bool cache_is_writable(void);

struct message cache_get(cache_key key);
void cache_put(cache_key key, struct field value);

#endif
