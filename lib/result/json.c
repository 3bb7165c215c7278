#include <math.h>
#include <stdlib.h>

#include "base/macros.h"
#include "result/json.h"

/* Any 15 digits survive being read and written again. Escapes keep names from a terminal. */
#define DIGITS 15
#define DUMP_FLAGS (JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(DIGITS))

/* What is whole once it has been cut to DIGITS is written as an integer. */
json_t *pmb_json_number(double number)
{
	char digits[32];

	if (!isfinite(number))
		return json_null();
	if (number != round(number) && fabs(number - round(number)) < 1e-13 * fabs(number)) {
		snprintf(digits, sizeof(digits), "%.*g", DIGITS, number);
		number = strtod(digits, NULL);
	}
	if (number == round(number) && fabs(number) < 0x1p63)
		return json_integer((json_int_t)number);
	return json_real(PMB_MAX(PMB_MIN(number, 1e308), -1e308));
}

bool pmb_json_put(FILE *file, const json_t *value)
{
	return json_dumpf(value, file, DUMP_FLAGS) == 0 || ferror(file);
}
