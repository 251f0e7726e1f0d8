#include "layer/objects/object.h"

#include <pthread.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct object *table;

void *object_new(const struct object_type *type)
{
    struct object *object = calloc(1, type->size);
    if (object) {
        object->type = type;
        object->references = 1;
    }
    return object;
}

void *object_ref(void *object)
{
    if (object)
        atomic_fetch_add_explicit(&((struct object *)object)->references, 1, memory_order_relaxed);
    return object;
}

void object_unref(void *counted)
{
    struct object *object = counted;
    if (!object || atomic_fetch_sub(&object->references, 1) != 1)
        return;
    if (object->type->destroy)
        object->type->destroy(object);
    free(object);
}

static void abandon(struct object *object)
{
    if (!object)
        return;
    object->holders = 0;
    if (object->type->abandon)
        object->type->abandon(object);
    object_unref(object);
}

void object_register(void *counted, void *handle)
{
    struct object *object = counted, *stale = nullptr;
    object->handle = handle;
    object->holders = 1;
    pthread_mutex_lock(&lock);
    HASH_REPLACE_PTR(table, handle, object, stale);
    bool added = object->hh.tbl;
    pthread_mutex_unlock(&lock);
    abandon(stale);
    if (!added)
        abandon(object);
}

static struct object *look_up(const struct object_type *type, const void *handle)
{
    struct object *object;
    HASH_FIND_PTR(table, &handle, object);
    return object && object->type == type ? object : nullptr;
}

void *object_find(const struct object_type *type, const void *handle)
{
    pthread_mutex_lock(&lock);
    struct object *object = object_ref(look_up(type, handle));
    pthread_mutex_unlock(&lock);
    return object;
}

void object_hold(const struct object_type *type, const void *handle)
{
    pthread_mutex_lock(&lock);
    struct object *object = look_up(type, handle);
    if (object)
        object->holders++;
    pthread_mutex_unlock(&lock);
}

void object_drop(const struct object_type *type, const void *handle)
{
    pthread_mutex_lock(&lock);
    struct object *object = look_up(type, handle);
    if (object && --object->holders == 0)
        HASH_DEL(table, object);
    else
        object = nullptr;
    pthread_mutex_unlock(&lock);
    abandon(object);
}

void objects_forked(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    table = nullptr;
}
