#ifndef JOIN_HH
#define JOIN_HH

#include <string>
#include <vector>

// All the parts, one after the other.
inline std::string join(const std::vector<std::string> &parts)
{
	std::string whole;
	size_t length = 0;

	for (const auto &part : parts)
		length += part.size();
	whole.reserve(length);
	for (const auto &part : parts)
		whole += part;
	return whole;
}

#endif
