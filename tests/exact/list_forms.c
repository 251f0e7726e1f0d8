/* list-forms TRACE: prints `launch site form` for each site that has a form, which `dump` omits. */
#include "cltrail/reader.h"

#include <inttypes.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    struct cltrail_trace *trace = argc == 2 ? cltrail_open(argv[1], nullptr, nullptr) : nullptr;
    if (!trace)
        return 2;
    for (uint64_t number = 0; number < cltrail_launch_count(trace); number++) {
        const struct cltrail_launch *launch = cltrail_launch_open(trace, number);
        if (!launch || !launch->kernel)
            return 2;
        for (uint32_t site = 0; site < launch->kernel->site_count; site++) {
            enum cltrail_form form = launch->kernel->sites[site].form;
            if (form != CLTRAIL_FORM_PLAIN)
                printf("%" PRIu64 " %" PRIu32 " %s\n", number, site, cltrail_form_name(form));
        }
        cltrail_launch_close(launch);
    }
    cltrail_close(trace);
    return 0;
}
