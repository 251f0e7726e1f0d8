/* Finds a launch's entries in the two logs, through a cache of their blocks. */
#include "host/reader/trace.h"

enum {
    CACHE_BYTES = 64 << 20,
    MAX_PAGE_ENTRIES = LOG_BYTES / 2,
    MIN_LAUNCH_BYTES = 16,
    MAX_BLOCK_LAUNCHES = LOG_BYTES / MIN_LAUNCH_BYTES,
};

struct page_entry {
    uint64_t launch;
    uint32_t offset, size;
};

/* A block of a log, with its entries in the order of their launches. */
struct log_page {
    uint8_t *contents;
    size_t count;
    struct page_entry *entries;
};

/* Keeps the blocks whose launches follow one another. A gap stands for launches that were lost, so
 * it can be no wider than the bytes that could have held them. */
static void number_launches(struct process *process)
{
    struct block_list *list = &process->lists[BLOCK_LAUNCHES];
    uint64_t end = 0, last_offset = 0;
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        const struct block *block = list->blocks[i];
        bool from_journal = block->offset >= process->file.size;
        if (block->first < end && from_journal)
            continue;
        uint64_t room = (block->offset - last_offset) / sizeof *block * MAX_BLOCK_LAUNCHES;
        if (block->first < end || block->first - end > room || !block->count ||
            block->count > MAX_BLOCK_LAUNCHES || block->count > block->size / MIN_LAUNCH_BYTES) {
            process_report_block(process, block);
            continue;
        }
        if (block->first > end)
            process_report_missing(process, "some of its launches");
        list->blocks[kept++] = block;
        end = block->first + block->count;
        last_offset = block->offset;
    }
    list->count = kept;
    process->info.launch_count = end;
}

static uint64_t last_launch(const struct block *block)
{
    return block->first + block->count - 1;
}

bool logs_index(struct process *process)
{
    number_launches(process);
    const struct block_list *list = &process->lists[BLOCK_RESULTS];
    process->pages = calloc(process->file.block_count + 1, sizeof *process->pages);
    process->highest_so_far = calloc(list->count + 1, sizeof(uint64_t));
    process->lowest_from_here = calloc(list->count + 1, sizeof(uint64_t));
    if (!process->pages || !process->highest_so_far || !process->lowest_from_here)
        return false;
    uint64_t highest = 0, lowest = UINT64_MAX;
    for (size_t i = 0, back = list->count; back-- > 0; i++) {
        if (last_launch(list->blocks[i]) > highest)
            highest = last_launch(list->blocks[i]);
        if (list->blocks[back]->first < lowest)
            lowest = list->blocks[back]->first;
        process->highest_so_far[i] = highest;
        process->lowest_from_here[back] = lowest;
    }
    return true;
}

static void free_page(struct log_page *page)
{
    if (page) {
        free(page->contents);
        free(page->entries);
    }
    free(page);
}

void logs_forget(struct cltrail_trace *trace)
{
    for (uint32_t i = 0; i < trace->process_count; i++) {
        struct process *process = &trace->processes[i];
        for (size_t block = 0; block < process->file.block_count; block++) {
            free_page(process->pages[block]);
            process->pages[block] = nullptr;
        }
    }
    trace->page_bytes = 0;
}

static int compare_entries(const void *left, const void *right)
{
    const struct page_entry *a = left, *b = right;
    if (a->launch != b->launch)
        return a->launch < b->launch ? -1 : 1;
    return a->offset < b->offset ? -1 : 1;
}

static bool list_entries(struct log_page *page, const struct block *block)
{
    struct bytes entries = {};
    struct cursor in = cursor_over(page->contents, block->size);
    bool sorted = true;
    for (uint64_t launch = 0; cursor_left(&in); page->count++) {
        uint64_t previous = launch;
        struct cursor body = get_log_entry(&in, &launch);
        bool in_place = block->type == BLOCK_LAUNCHES ? launch - block->first == page->count
                                                      : launch - block->first < block->count;
        if (!in_place || page->count == MAX_PAGE_ENTRIES)
            cursor_fail(&in);
        sorted &= launch >= previous;
        struct page_entry entry = {launch, (uint32_t)(body.at - page->contents),
                                   (uint32_t)cursor_left(&body)};
        put_raw(&entries, &entry, sizeof entry);
    }
    page->entries = (struct page_entry *)entries.data;
    if (in.failed || entries.failed ||
        (block->type == BLOCK_LAUNCHES && page->count != block->count))
        return false;
    if (!sorted)
        qsort(page->entries, page->count, sizeof *page->entries, compare_entries);
    return true;
}

static const struct log_page *load_page(struct process *process, const struct block *block)
{
    struct cltrail_trace *trace = process->trace;
    struct log_page **slot = &process->pages[block - process->file.blocks];
    if (*slot)
        return *slot;
    uint8_t *contents = process_read(process, block, &trace->codec);
    if (!contents)
        return nullptr;
    struct log_page *page = calloc(1, sizeof *page);
    if (page)
        page->contents = contents;
    else
        free(contents);
    if (!page || !list_entries(page, block)) {
        free_page(page);
        process_report_block(process, block);
        return nullptr;
    }
    if (trace->page_bytes > CACHE_BYTES)
        logs_forget(trace);
    trace->page_bytes += block->size + page->count * sizeof *page->entries;
    return *slot = page;
}

static struct log_entry entry_of(const struct block *block, const struct log_page *page,
                                 size_t index)
{
    const struct page_entry *entry = &page->entries[index];
    return (struct log_entry){block, page->contents, entry->launch,
                              cursor_over(page->contents + entry->offset, entry->size)};
}

bool logs_find_launch(struct process *process, uint64_t launch, struct log_entry *entry)
{
    const struct block_list *list = &process->lists[BLOCK_LAUNCHES];
    size_t at;
    FIRST_WHERE(at, list->count, last_launch(list->blocks[at]) >= launch);
    if (at == list->count || list->blocks[at]->first > launch)
        return false;
    const struct log_page *page = load_page(process, list->blocks[at]);
    if (page)
        *entry = entry_of(list->blocks[at], page, launch - list->blocks[at]->first);
    return page;
}

void logs_visit_results(struct process *process, uint64_t launch, log_visit *visit, void *context)
{
    const struct block_list *list = &process->lists[BLOCK_RESULTS];
    size_t at, index;
    FIRST_WHERE(at, list->count, process->highest_so_far[at] >= launch);
    for (; at < list->count && process->lowest_from_here[at] <= launch; at++) {
        const struct block *block = list->blocks[at];
        const struct log_page *page =
            launch - block->first < block->count ? load_page(process, block) : nullptr;
        if (!page)
            continue;
        FIRST_WHERE(index, page->count, page->entries[index].launch >= launch);
        for (; index < page->count && page->entries[index].launch == launch; index++)
            visit(context, entry_of(block, page, index));
    }
}

void logs_visit_all_results(struct process *process, log_visit *visit, void *context)
{
    const struct block_list *list = &process->lists[BLOCK_RESULTS];
    for (size_t at = 0; at < list->count; at++) {
        const struct log_page *page = load_page(process, list->blocks[at]);
        for (size_t index = 0; page && index < page->count; index++)
            visit(context, entry_of(list->blocks[at], page, index));
    }
}
