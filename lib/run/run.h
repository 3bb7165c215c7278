/* Running a suite and presenting its result: what the subcommands and pmbench_main are made of. */
#ifndef PMB_RUN_RUN_H
#define PMB_RUN_RUN_H

#include "run/options.h"

/*
 * Run the cases that `options` selects from its operands, and judge each by itself. `baseline`,
 * which may be NULL, supplies the windows and the geometry to count with. The caller frees the
 * result. Failure means bad input: a case that breaks gets a verdict instead.
 */
int pmb_run(const struct options *options, const struct result *baseline, struct result **result);

/*
 * Check that the output can be written, and load --baseline, or set NULL without one. The caller
 * frees it.
 */
int pmb_prepare(const struct options *options, struct result **baseline);

/* Judge against `baseline` unless it is NULL, save, print the notes and the report. */
enum exit_status pmb_present(const struct options *options, struct result *result,
			     const struct result *baseline);

/* Prepare, run and present, or list. */
enum exit_status pmb_run_and_present(struct options *options);

/* Print the last error on standard error, and return STATUS_USAGE. */
enum exit_status pmb_refuse(void);

/* Parse the arguments and pass them to `act`, or answer --help, after `usage`, or --version. */
enum exit_status pmb_command(int argc, char **argv, const char *usage,
			     enum exit_status (*act)(struct options *options));

#endif
