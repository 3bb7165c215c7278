/* Every kind of value through the barriers. Compiles as C and as C++; `free_` bodies cost 0. */
#include <pmbench.h>

typedef float vector __attribute__((vector_size(16)));
typedef int wide_vector __attribute__((vector_size(128)));

struct pair {
	int first, second;
	unsigned int flag : 3;
};

struct large {
	char bytes[4096];
};

enum colour {
	RED,
	GREEN,
};

#define FREE(name, type, ...)                                                                      \
	PMBENCH(free_##name, b)                                                                    \
	{                                                                                          \
		type value = __VA_ARGS__;                                                          \
                                                                                                   \
		PMBENCH_LOOP(b) {                                                                  \
			pmbench_opaque(value);                                                     \
			pmbench_keep(value);                                                       \
		}                                                                                  \
	}

FREE(char, char, 1)
FREE(int, int, 1)
FREE(size, size_t, 1)
FREE(enum, enum colour, GREEN)
FREE(pointer, struct pmbench *, b)
FREE(float, float, 1)
FREE(double, double, 1)
FREE(vector, vector, { 1, 2, 3, 4 })
FREE(large, struct large, { { 0 } })

static struct pair make_pair(int first)
{
	struct pair pair = { first, first + 1, 1 };

	return pair;
}

PMBENCH(other_types, b)
{
	static int array[100];
	struct pair pair = make_pair(1);
	const volatile int fixed = 1;
	long double precise = 1;
	wide_vector wide = { 1 };
	int number = 1;

	PMBENCH_LOOP_WITH(b, number++, pair.first++) {
		pmbench_opaque(precise);
		pmbench_opaque(wide);
		pmbench_opaque(pair.second);
		pmbench_keep(precise * precise);
		pmbench_keep(wide + wide);
		pmbench_keep(make_pair(number));
		pmbench_keep(pair);
		pmbench_keep(pair.flag);
		pmbench_keep(number < 3);
		pmbench_keep(fixed);
		pmbench_keep(array);
		pmbench_keep("text");
		pmbench_keep(make_pair);
		pmbench_clobber();
	}
}
