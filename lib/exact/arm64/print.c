/* Instructions as text. Capstone only prints: its older versions lack LSE, SVE and more. */
#include <capstone/capstone.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "base/dynlib.h"
#include "base/macros.h"
#include "exact/tally.h"

#define QUOTED(number) #number
#define SONAME(major) "libcapstone.so." QUOTED(major)
/* Version 6 renamed it, and kept its number. */
#define ARCH_ARM64 ((cs_arch)1)

#define FUNCTIONS(X) X(cs_open) X(cs_disasm) X(cs_free) X(cs_close)
#define SYMBOL(name) PMB_DYNLIB_SYMBOL(capstone, name)

static struct {
	FUNCTIONS(PMB_DYNLIB_MEMBER)
	bool loaded;
} capstone;

static void load(void)
{
	const struct dynlib_symbol symbols[] = { FUNCTIONS(SYMBOL) };

	capstone.loaded = pmb_dynlib_load(SONAME(CS_API_MAJOR), symbols, PMB_LENGTH(symbols)) == 0;
}

void pmb_instruction_text(const struct tally_instruction *instruction, uint64_t address, char *text,
			  size_t size)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	cs_insn *known;
	uint32_t word;
	csh handle;

	memcpy(&word, instruction->code, sizeof(word));
	snprintf(text, size, ".inst 0x%08" PRIx32, word);
	pthread_once(&once, load);
	if (!capstone.loaded || capstone.cs_open(ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &handle))
		return;
	if (capstone.cs_disasm(handle, instruction->code, sizeof(word), address, 1, &known)) {
		snprintf(text, size, "%s%s%s", known->mnemonic, known->op_str[0] ? " " : "",
			 known->op_str);
		capstone.cs_free(known, 1);
	}
	capstone.cs_close(&handle);
}
