/* Sorts, scans, filters and reduces with Boost.Compute. */
#define CL_TARGET_OPENCL_VERSION 120
#include <boost/compute/algorithm.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/lambda.hpp>

#include <cstdio>
#include <random>

namespace compute = boost::compute;

int main()
{
    std::vector<unsigned> keys(100000);
    std::generate(keys.begin(), keys.end(), std::mt19937(1));
    compute::vector<unsigned> values(keys.begin(), keys.end()), other(keys.size());

    compute::sort(values.begin(), values.end());
    std::printf("sorted %d\n", compute::is_sorted(values.begin(), values.end()));
    auto end = compute::copy_if(values.begin(), values.end(), other.begin(),
                                compute::lambda::_1 < 1000000000U);
    std::printf("kept %td\n", end - other.begin());
    compute::inclusive_scan(values.begin(), values.end(), other.begin());
    std::printf("largest %u\n", unsigned(*compute::max_element(other.begin(), other.end())));
    std::printf("sum %u\n", compute::accumulate(other.begin(), other.end(), 0U));
}
