#include "layer/timeline/objects.h"

#include "layer/timeline/log.h"
#include "layer/timeline/sensors.h"

#include <stdio.h>
#include <utlist.h>

/* From cl_khr_pci_bus_info, cl_amd_device_attribute_query and cl_nv_device_attribute_query. */
enum {
    PCI_BUS_INFO_KHR = 0x410F,
    TOPOLOGY_AMD = 0x4037,
    TOPOLOGY_PCIE_AMD = 1,
    PCI_BUS_NV = 0x4008,
    PCI_SLOT_NV = 0x4009,
    PCI_DOMAIN_NV = 0x400A,
};

struct pci_address {
    cl_uint domain, bus, device, function;
};

struct name {
    UT_hash_handle hh;
    char text[];
};

struct named_kernel {
    cl_kernel handle;
    const char *name;
    UT_hash_handle hh;
};

const cl_icd_dispatch *below;
pthread_mutex_t objects_lock;

static struct objects {
    struct device *devices;
    struct queue *queues;
    struct named_kernel *kernels;
    struct name *names;
    uint32_t device_count, queue_count;
} objects;

static bool ask_device(cl_device_id device, cl_uint query, void *answer, size_t size)
{
    return below->clGetDeviceInfo(device, query, size, answer, nullptr) == CL_SUCCESS;
}

/* Asks only for what the device advertises: an unknown query would reach the app's error callback
 * on some drivers. */
static bool find_pci_address(cl_device_id device, struct pci_address *pci)
{
    size_t size = 0;
    below->clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, 0, nullptr, &size);
    char *extensions = calloc(size + 1, 1);
    if (!extensions)
        return false;
    ask_device(device, CL_DEVICE_EXTENSIONS, extensions, size);
    struct {
        cl_uint type;
        cl_uchar unused[17], bus, device, function;
    } amd;
    cl_uint slot;
    bool found = true;
    if (strstr(extensions, "cl_khr_pci_bus_info") &&
        ask_device(device, PCI_BUS_INFO_KHR, pci, sizeof *pci)) {
    } else if (strstr(extensions, "cl_amd_device_attribute_query") &&
               ask_device(device, TOPOLOGY_AMD, &amd, sizeof amd) &&
               amd.type == TOPOLOGY_PCIE_AMD) {
        *pci = (struct pci_address){0, amd.bus, amd.device, amd.function};
    } else if (strstr(extensions, "cl_nv_device_attribute_query") &&
               ask_device(device, PCI_BUS_NV, &pci->bus, sizeof pci->bus) &&
               ask_device(device, PCI_SLOT_NV, &slot, sizeof slot)) {
        ask_device(device, PCI_DOMAIN_NV, &pci->domain, sizeof pci->domain);
        pci->device = slot >> 3;
        pci->function = slot & 7;
    } else {
        found = false;
    }
    free(extensions);
    return found;
}

static void describe_device(struct device *device)
{
    cl_device_type type = 0;
    cl_platform_id platform = nullptr;
    char platform_name[256] = "";
    struct pci_address pci = {};
    ask_device(device->handle, CL_DEVICE_TYPE, &type, sizeof type);
    ask_device(device->handle, CL_DEVICE_NAME, device->name, sizeof device->name - 1);
    if (ask_device(device->handle, CL_DEVICE_PLATFORM, &platform, sizeof platform))
        below->clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof platform_name - 1,
                                 platform_name, nullptr);
    device->is_cpu = type & CL_DEVICE_TYPE_CPU;
    if (find_pci_address(device->handle, &pci))
        snprintf(device->pci_address, sizeof device->pci_address, "%04x:%02x:%02x.%x",
                 pci.domain & 0xffffff, pci.bus & 0xff, pci.device & 0x1f, pci.function & 7);

    uint64_t now = process_now();
    struct encoder *note = log_record(ROLE_DEVICE, now, now);
    if (note) {
        encode_number(note, device->number);
        encode_text(note, device->name);
        encode_text(note, platform_name);
        encode_text(note, device->pci_address);
        log_end(note);
    }
    sensors_watch(device);
}

/* Called without the lock. */
static struct device *device_find_or_add(cl_device_id handle)
{
    cl_device_id parent = nullptr;
    while (ask_device(handle, CL_DEVICE_PARENT_DEVICE, &parent, sizeof parent) && parent &&
           parent != handle)
        handle = parent;

    struct device *device;
    pthread_mutex_lock(&objects_lock);
    LL_SEARCH_SCALAR(objects.devices, device, handle, handle);
    bool is_new = !device && (device = calloc(1, sizeof *device));
    if (is_new) {
        device->handle = handle;
        device->number = objects.device_count++;
        LL_PREPEND(objects.devices, device);
    }
    pthread_mutex_unlock(&objects_lock);
    if (is_new)
        describe_device(device);
    return device;
}

struct queue *queue_find(cl_command_queue handle)
{
    struct queue *queue;
    HASH_FIND_PTR(objects.queues, &handle, queue);
    return queue;
}

void queue_unreference(struct queue *queue)
{
    if (--queue->references)
        return;
    free(queue->app_properties);
    free(queue);
}

static void note_queue(const struct queue *queue)
{
    uint64_t now = process_now();
    struct encoder *note = log_record(ROLE_QUEUE, now, now);
    if (note) {
        encode_number(note, queue->number);
        encode_number(note, queue->device->number);
        encode_number(note, queue->out_of_order);
        log_end(note);
    }
}

struct queue *queue_add(cl_command_queue handle)
{
    pthread_mutex_unlock(&objects_lock);
    cl_device_id device_handle = nullptr;
    cl_command_queue_properties properties = 0;
    below->clGetCommandQueueInfo(handle, CL_QUEUE_DEVICE, sizeof device_handle, &device_handle,
                                 nullptr);
    below->clGetCommandQueueInfo(handle, CL_QUEUE_PROPERTIES, sizeof properties, &properties,
                                 nullptr);
    struct device *device = device_find_or_add(device_handle);
    pthread_mutex_lock(&objects_lock);

    struct queue *queue = queue_find(handle);
    if (queue) {
        HASH_DEL(objects.queues, queue);
        queue_unreference(queue);
    }
    if (!device || !(queue = calloc(1, sizeof *queue)))
        return nullptr;
    queue->handle = handle;
    queue->number = objects.queue_count++;
    queue->device = device;
    queue->out_of_order = properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    queue->references = 1;
    HASH_ADD_PTR(objects.queues, handle, queue);
    note_queue(queue);
    return queue;
}

struct queue *queue_find_or_add(cl_command_queue handle)
{
    struct queue *queue = queue_find(handle);
    return queue ? queue : queue_add(handle);
}

static struct name *ask_name(cl_kernel handle)
{
    size_t size = 0;
    below->clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, 0, nullptr, &size);
    struct name *name = calloc(1, sizeof *name + size + 1);
    if (name)
        below->clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, size, name->text, nullptr);
    return name;
}

/* One copy of each name, which lasts. Takes over `asked`. */
static struct name *intern(struct name *asked)
{
    struct name *name;
    HASH_FIND_STR(objects.names, asked->text, name);
    if (name) {
        free(asked);
        return name;
    }
    HASH_ADD_STR(objects.names, text, asked);
    return asked;
}

const char *kernel_name(cl_kernel handle)
{
    struct named_kernel *kernel;
    HASH_FIND_PTR(objects.kernels, &handle, kernel);
    if (kernel)
        return kernel->name;

    pthread_mutex_unlock(&objects_lock);
    struct name *asked = ask_name(handle);
    pthread_mutex_lock(&objects_lock);
    if (!asked)
        return nullptr;
    struct name *name = intern(asked);
    kernel_forget(handle); /* another thread may have named it meanwhile */
    if ((kernel = calloc(1, sizeof *kernel))) {
        kernel->handle = handle;
        kernel->name = name->text;
        HASH_ADD_PTR(objects.kernels, handle, kernel);
    }
    return name->text;
}

void kernel_forget(cl_kernel handle)
{
    struct named_kernel *kernel;
    HASH_FIND_PTR(objects.kernels, &handle, kernel);
    if (kernel) {
        HASH_DEL(objects.kernels, kernel);
        free(kernel);
    }
}

void objects_reset(void)
{
    pthread_mutex_init(&objects_lock, nullptr);
    objects = (struct objects){};
}
