#include "host/cli/help.h"

#include "host/format/options.h"

#define SUMMARY "trace every branch and memory access of an unmodified OpenCL program"

enum { OPTION_COLUMN = 22 };

#define COMMAND_ENTRY(name) {#name, &help_##name, command_##name},
static const struct command commands[] = {COMMANDS(COMMAND_ENTRY){}};

const struct command *command_find(const char *name)
{
    for (const struct command *command = commands; command->name; command++)
        if (!strcmp(command->name, name))
            return command;
    return nullptr;
}

/* The first option from here on that is not hidden, or null. */
static const GOptionEntry *shown(const GOptionEntry *option)
{
    while (option && option->flags & G_OPTION_FLAG_HIDDEN)
        option++;
    return option && option->long_name ? option : nullptr;
}

static char *option_usage(const GOptionEntry *option)
{
    GString *usage = g_string_new(nullptr);
    if (option->short_name)
        g_string_printf(usage, "-%c, ", option->short_name);
    g_string_append_printf(usage, "--%s", option->long_name);
    if (option->arg_description)
        g_string_append_printf(usage, " %s", option->arg_description);
    return g_string_free(usage, FALSE);
}

static GStrv lines_of(const char *text)
{
    g_autofree char *trimmed = g_strchomp(g_strdup(text));
    return g_strsplit(trimmed, "\n", -1);
}

static void print_indented(const char *text, const char *indent)
{
    g_auto(GStrv) lines = lines_of(text);
    for (char **line = lines; *line; line++)
        printf("%s%s\n", indent, *line);
}

void help_print_overview(FILE *out)
{
    fputs("Usage: cltrail COMMAND [OPTION...]\n\ncltrail: " SUMMARY ".\n\nCommands:\n", out);
    for (const struct command *command = commands; command->name; command++)
        fprintf(out, "  %-9s %s\n", command->name, command->help->summary);
    fputs("\nExample:\n  cltrail record -- ./app\n  cltrail report\n\n"
          "`cltrail COMMAND --help` describes a command, and `cltrail --version` gives the "
          "version.\n",
          out);
}

void help_print_command(const char *name, const struct command_help *help)
{
    printf("Usage: cltrail %s %s%s\n\n", name, shown(help->options) ? "[OPTION...] " : "",
           help->operands);
    print_indented(help->description, "");
    if (shown(help->options))
        puts("\nOptions:");
    for (const GOptionEntry *option = shown(help->options); option; option = shown(option + 1)) {
        g_autofree char *usage = option_usage(option);
        if (strlen(usage) > OPTION_COLUMN)
            printf("  %s\n  %*s  %s\n", usage, OPTION_COLUMN, "", option->description);
        else
            printf("  %-*s  %s\n", OPTION_COLUMN, usage, option->description);
    }
    puts("\nExample:");
    print_indented(help->example, "  ");
}

/* Prints a macro's line, if any, and then text as roff will show it unchanged. */
static void print_roff(const char *macro, const char *text)
{
    if (macro)
        puts(macro);
    g_auto(GStrv) lines = lines_of(text);
    for (char **line = lines; *line; line++) {
        g_autoptr(GString) escaped = g_string_new(*line);
        g_string_replace(escaped, "\\", "\\e", 0);
        g_string_replace(escaped, "-", "\\-", 0);
        g_string_replace(escaped, "`", "\\(ga", 0);
        g_string_replace(escaped, "'", "\\(aq", 0);
        printf("%s%s\n", **line == '.' ? "\\&" : "", **line ? escaped->str : ".PP");
    }
}

static void print_manual_section(const struct command *command)
{
    const struct command_help *help = command->help;
    g_autofree char *usage =
        g_strdup_printf("cltrail %s %s%s", command->name,
                        shown(help->options) ? "[OPTION...] " : "", help->operands);
    print_roff(".SS", usage);
    print_roff(nullptr, help->description);
    for (const GOptionEntry *option = shown(help->options); option; option = shown(option + 1)) {
        g_autofree char *flag = option_usage(option);
        print_roff(".TP\n.B", flag);
        print_roff(nullptr, option->description);
    }
    print_roff(".PP\nExample:\n.RS\n.EX", help->example);
    puts(".EE\n.RE");
}

void help_print_manual(void)
{
    puts(".TH CLTRAIL 1 \"\" \"cltrail " CLTRAIL_VERSION "\"\n"
         ".SH NAME\ncltrail \\- " SUMMARY "\n"
         ".SH SYNOPSIS\n.B cltrail\n.I COMMAND\n.RI [ OPTION ...]");
    print_roff(".SH DESCRIPTION",
               "`cltrail record` runs a program and writes a trace; the other commands read one.\n"
               "TRACE is a trace's directory, " OPTIONS_DEFAULT_OUTPUT " by default,\n"
               "or one process's file in it.");
    puts(".SH COMMANDS");
    for (const struct command *command = commands; command->name; command++)
        print_manual_section(command);
    print_roff(".SH ENVIRONMENT",
               "With OPENCL_LAYERS set to the path of libcltrail-layer.so, a program is recorded\n"
               "without `cltrail record`, whose options are then these variables.");
#define OPTION_VARIABLE(member, flag, variable, value_name, help)                                  \
    print_roff(".TP\n.B " variable, "--" flag);
    OPTIONS(OPTION_VARIABLE)
    print_roff(".PP", "These have no option.");
    print_roff(".TP\n.B CLTRAIL_LOADER",
               "the ICD loader to put in place of one that ignores layers");
    print_roff(".TP\n.B CLTRAIL_REPLAY_STEPS",
               "the most instructions to replay for one work-group");
    print_roff(".SH EXIT STATUS",
               "`record` exits as the program did. The others exit with 0 on success, 1 for\n"
               "findings or a passed threshold, and 2 for wrong usage or unreadable input.");
}

static void print_command_completion(const struct command *command)
{
    printf("    %s)\n        flags='--help", command->name);
    for (const GOptionEntry *option = shown(command->help->options); option;
         option = shown(option + 1))
        printf(" --%s", option->long_name);
    puts("'\n        case $previous in");
    for (const GOptionEntry *option = shown(command->help->options); option;
         option = shown(option + 1)) {
        if (!option->arg_description || !strchr(option->arg_description, '|'))
            continue;
        g_autofree char *choices = g_strdelimit(g_strdup(option->arg_description), "|", ' ');
        printf("        --%s) choices='%s' ;;\n", option->long_name, choices);
    }
    puts("        esac ;;");
}

void help_print_completion(void)
{
    puts("_cltrail() {\n"
         "    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
         "    local flags= choices=\n"
         "    COMPREPLY=()\n"
         "    [[ \" ${COMP_WORDS[*]:0:COMP_CWORD} \" == *' -- '* ]] && return\n"
         "    case ${COMP_WORDS[1]} in");
    for (const struct command *command = commands; command->name; command++)
        print_command_completion(command);
    fputs("    esac\n    ((COMP_CWORD == 1)) && choices='--help --version", stdout);
    for (const struct command *command = commands; command->name; command++)
        printf(" %s", command->name);
    puts("'\n"
         "    [[ -z $choices && $current == -* ]] && choices=$flags\n"
         "    mapfile -t COMPREPLY < <(compgen -W \"$choices\" -- \"$current\")\n"
         "}\n"
         "complete -o default -F _cltrail cltrail");
}
