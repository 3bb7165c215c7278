#include <dlfcn.h>
#include <string.h>

#include "base/dynlib.h"
#include "base/error.h"

int pmb_dynlib_load(const char *soname, const struct dynlib_symbol *symbols, size_t count)
{
	void *library = dlopen(soname, RTLD_LAZY | RTLD_LOCAL);

	if (!library)
		return pmb_fail(-ELIBACC, "%s; install the package that holds it", dlerror());
	PMB_EACH(symbol, symbols, count) {
		void *address = dlsym(library, symbol->name);

		if (!address)
			return pmb_fail(-ELIBBAD, "%s has no %s; install a newer version", soname,
					symbol->name);
		memcpy(symbol->pointer, &address, sizeof(address));
	}
	return 0;
}
