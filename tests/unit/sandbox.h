/* Running a check in a child to which some system calls are refused, as in a container. */
#ifndef PMB_TESTS_SANDBOX_H
#define PMB_TESTS_SANDBOX_H

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "unit.h"

#define SANDBOX_UNAVAILABLE 77

static inline bool refuse_call(unsigned int call, unsigned int error)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { PMB_LENGTH(rules), rules };

	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
	       prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

/* `calls` ends with 0. */
static inline void run_sandboxed(bool (*check)(void), unsigned int error, const unsigned int *calls)
{
	pid_t child = fork();
	int status;

	if (child == 0) {
		for (; *calls; calls++) {
			if (!refuse_call(*calls, error))
				_exit(SANDBOX_UNAVAILABLE);
		}
		_exit(!check());
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	if (WIFEXITED(status) && WEXITSTATUS(status) == SANDBOX_UNAVAILABLE)
		skip();
	assert_int_equal(status, 0);
}

#define assert_sandboxed(check, error, ...)                                                        \
	run_sandboxed(check, error, (const unsigned int[]){ __VA_ARGS__, 0 })

#endif
