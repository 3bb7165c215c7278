/* How pmbench spells JSON, in a result and in other programs' formats. */
#ifndef PMB_RESULT_JSON_H
#define PMB_RESULT_JSON_H

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

/* An integer if it is whole, and null if it was not counted. */
json_t *pmb_json_number(double number);

/* On one line, in ASCII. False if memory ran out; a failed write shows in ferror(). */
bool pmb_json_put(FILE *file, const json_t *value);

#endif
