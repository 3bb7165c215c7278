// A meter inside a GoogleTest test.
#include <gtest/gtest.h>
#include <pmbench.h>

#include "join.hh"

TEST(Join, AllocatesOnce)
{
	const std::vector<std::string> parts(100, "part");
	pmbench_meter *meter;
	uint64_t allocations = 0;

	ASSERT_EQ(pmbench_meter_open(&meter, "allocations"), 0) << pmbench_last_error();

	// Assertions would be counted too, so they come afterwards: the read tells of any failure.
	pmbench_meter_start(meter);
	std::string whole = join(parts);
	pmbench_meter_stop(meter);

	EXPECT_EQ(pmbench_meter_read(meter, "allocations", &allocations), 0)
		<< pmbench_last_error();
	pmbench_meter_close(meter);
	EXPECT_EQ(whole.size(), 400U);
	EXPECT_EQ(allocations, 1U);
}
