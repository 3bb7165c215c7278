/* The subcommands. Each gets the arguments from its own name on, and returns the exit status. */
#ifndef PMB_TOOLS_COMMANDS_H
#define PMB_TOOLS_COMMANDS_H

int pmb_command_compare(int argc, char **argv);
int pmb_command_doctor(int argc, char **argv);
int pmb_command_events(int argc, char **argv);
int pmb_command_explain(int argc, char **argv);
int pmb_command_lab(int argc, char **argv);
int pmb_command_report(int argc, char **argv);

#endif
